//! The draft: a cluster counts as visible if some path through portals reaches it without leaving one octant.

use glam::{DVec2, Vec3A};
use rayon::prelude::*;

use super::frame::Frame;
use super::octant::Octant;
use super::pvs::Pvs;
use super::queue::Queue;
use crate::bsp::PortalGraph;
use crate::support::{Cancelled, Monitor};

/// A bit for each of the sources that are flooded from together.
type Stripe = [u64; 4];
const STRIPE: usize = 8 * size_of::<Stripe>();

pub fn flood(graph: &PortalGraph, monitor: &Monitor) -> Result<Pvs, Cancelled> {
    let stripes = graph.clusters.div_ceil(STRIPE);
    monitor.begin(stripes);
    let frame = Frame::new(graph, DVec2::X);
    let signs = |octant: u8| Vec3A::from([1, 2, 4].map(|axis| if octant & axis == 0 { 1.0 } else { -1.0 }));
    let octants: Vec<_> = (0..8).into_par_iter().map(|octant| Octant::new(&frame, signs(octant))).collect();
    let flood_stripe = |stripe| {
        let mut by_cluster = vec![Stripe::default(); graph.clusters];
        for octant in &octants {
            monitor.check()?;
            let by_cell = spread(octant, stripe);
            for (sources, &cell) in by_cluster.iter_mut().zip(&octant.cells) {
                *sources = union(*sources, by_cell[cell as usize]);
            }
        }
        monitor.advance(1);
        Ok(by_cluster)
    };
    let columns: Vec<_> = (0..stripes).into_par_iter().map(flood_stripe).collect::<Result<_, _>>()?;

    // A path back lies in the opposite octant, so the sources that reach a cluster are its row.
    let mut pvs = Pvs::blind(graph.clusters);
    pvs.rows.par_chunks_mut(pvs.row_bytes.max(1)).with_min_len(STRIPE).enumerate().for_each(
        |(cluster, row)| {
            let words = columns.iter().flat_map(|column| column[cluster]);
            row.as_chunks_mut().0.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
        },
    );
    Ok(pvs)
}

/// For each cell, the sources of this stripe that reach it.
fn spread(octant: &Octant, stripe: usize) -> Vec<Stripe> {
    let mut reached = vec![Stripe::default(); octant.cells.len()];
    let mut queue = Queue::new(reached.len());
    for (source, &cell) in octant.cells[stripe * STRIPE..].iter().take(STRIPE).enumerate() {
        reached[cell as usize][source / 64] = 1 << (source % 64);
        queue.push(cell);
    }
    while let Some(cell) = queue.pop() {
        for exit in &octant.crossings[octant.exits(cell)] {
            let sources = union(reached[cell], reached[exit.to_cell as usize]);
            if std::mem::replace(&mut reached[exit.to_cell as usize], sources) != sources {
                queue.push(exit.to_cell);
            }
        }
    }
    reached
}

fn union(a: Stripe, b: Stripe) -> Stripe {
    std::array::from_fn(|word| a[word] | b[word])
}
