//! Carries the beams of one group of sources through one octant, cell by cell.
//!
//! All paths to a portal merge into one beam, so a sweep costs about one step for each portal that is seen.

use fearless_simd::{Level, Simd, dispatch};
use glam::Vec3A;

use super::beam::{Beam, Sources};
use super::frame::Window;
use super::octant::Octant;
use super::queue::Queue;
use super::tile::{GROUP, Lanes, Tile};
use crate::support::{Cancelled, Monitor};

/// A beam that has grown this often is creeping round a cycle, and becomes unbounded. That ends every sweep.
const MAX_GROWTHS: u8 = 32;
/// Unit normals this close in each component are the same.
const SAME_NORMAL: f32 = 1e-5;
const NONE: u32 = u32::MAX;

/// A crossing that some lines have made. Its beam has the same index.
#[derive(Clone, Copy)]
struct Arrival {
    crossing: u32,
    /// The next in its cell's list of those that have grown since the last visit.
    next: u32,
    lanes: Lanes,
    listed: bool,
    growths: u8,
}

/// Working memory, reused from sweep to sweep. A cancelled sweep leaves it unfit for another.
pub struct Sweeper {
    beams: Vec<Beam>,
    arrivals: Vec<Arrival>,
    /// By crossing.
    arrival_of: Vec<u32>,
    /// By cell: the head of its list.
    grown: Vec<u32>,
    queue: Queue,
    /// By cluster: the lanes that may see it, and those that do.
    allowed: Vec<[Lanes; GROUP]>,
    seen: Vec<[Lanes; GROUP]>,
}

impl Sweeper {
    pub fn new(clusters: usize) -> Self {
        let groups = vec![[0; GROUP]; clusters.div_ceil(GROUP)];
        Self {
            beams: Vec::new(),
            arrivals: Vec::new(),
            arrival_of: Vec::new(),
            grown: vec![NONE; clusters],
            queue: Queue::new(clusters),
            allowed: groups.clone(),
            seen: groups,
        }
    }

    /// What `group` sees in `octant`. Lines stop at any cluster that `bound`, if there is one, does not list.
    pub fn sweep<'a>(
        &mut self,
        level: Level,
        octant: &Octant,
        group: usize,
        bound: Option<impl Iterator<Item = &'a Tile>>,
        monitor: &Monitor,
    ) -> Result<Vec<Tile>, Cancelled> {
        monitor.check()?;
        self.allowed.fill([if bound.is_some() { 0 } else { Lanes::MAX }; GROUP]);
        for tile in bound.into_iter().flatten() {
            self.allowed[tile.other as usize]
                .iter_mut()
                .zip(tile.bits)
                .for_each(|(lanes, more)| *lanes |= more);
        }
        self.arrival_of.resize(octant.crossings.len(), NONE);
        dispatch!(level, simd => self.flow(simd, octant, group, monitor))?;

        self.beams.clear();
        for arrival in self.arrivals.drain(..) {
            self.arrival_of[arrival.crossing as usize] = NONE;
            let cluster = octant.crossings[arrival.crossing as usize].to_cluster;
            self.seen.as_flattened_mut()[cluster as usize] |= arrival.lanes;
        }
        let seen = (0..).zip(&mut self.seen).filter(|(_, bits)| **bits != [0; GROUP]);
        Ok(seen.map(|(other, bits)| Tile { other, bits: std::mem::take(bits) }).collect())
    }

    #[inline(always)]
    fn flow<S: Simd>(
        &mut self,
        simd: S,
        octant: &Octant,
        group: usize,
        monitor: &Monitor,
    ) -> Result<(), Cancelled> {
        // Only lines that leave a cluster matter, so its source is the box round its exits.
        let mut boxes = [(Vec3A::ZERO, Vec3A::ZERO); GROUP];
        for (lane, &cell) in octant.cells[group * GROUP..].iter().take(GROUP).enumerate() {
            let (exits, beam) = (octant.exits(cell as usize), Beam::unbounded(1 << lane));
            let windows =
                octant.crossings[exits.clone()].iter().map(|exit| (exit.window.min, exit.window.max));
            boxes[lane] = windows.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
            for exit in exits {
                self.arrive(simd, octant, exit, &beam, 1 << lane);
            }
        }
        let sources = Sources::new(simd, &boxes);

        let mut entries = Vec::new();
        while let Some(cell) = self.queue.pop() {
            monitor.check()?;
            entries.clear();
            let (mut index, mut present) = (std::mem::replace(&mut self.grown[cell], NONE), 0);
            while let Some(arrival) = self.arrivals.get_mut(index as usize) {
                entries.push((index as usize, &octant.crossings[arrival.crossing as usize].window));
                (index, arrival.listed) = (arrival.next, false);
                present |= arrival.lanes;
            }
            for exit in octant.exits(cell) {
                let crossing = &octant.crossings[exit];
                let allowed = present & self.allowed.as_flattened()[crossing.to_cluster as usize];
                if allowed == 0 {
                    continue;
                }
                let mut aperture = sources.aperture(&crossing.window, octant.corners(&crossing.window));
                for &(index, entry) in &entries {
                    if leads_to(entry, &crossing.window) {
                        aperture.gather(simd, &self.beams[index]);
                    }
                }
                let (beam, lanes) = sources.pass(&aperture, &crossing.window, allowed);
                if lanes != 0 {
                    self.arrive(simd, octant, exit, &beam, lanes);
                }
            }
        }
        Ok(())
    }

    /// Adds lines to a crossing, and queues the cell beyond it if any are new.
    #[inline(always)]
    fn arrive<S: Simd>(&mut self, simd: S, octant: &Octant, crossing: usize, beam: &Beam, lanes: Lanes) {
        let mut index = self.arrival_of[crossing] as usize;
        if let Some(arrival) = self.arrivals.get_mut(index) {
            if !self.beams[index].merge(simd, beam) {
                return;
            }
            arrival.lanes |= lanes;
            arrival.growths += 1;
            if arrival.growths >= MAX_GROWTHS {
                self.beams[index] = Beam::unbounded(arrival.lanes);
            }
        } else {
            index = self.arrivals.len();
            self.arrival_of[crossing] = index as u32;
            self.arrivals.push(Arrival {
                crossing: crossing as u32,
                next: NONE,
                lanes,
                listed: false,
                growths: 0,
            });
            self.beams.push(*beam);
        }
        let (arrival, cell) = (&mut self.arrivals[index], octant.crossings[crossing].to_cell);
        if !std::mem::replace(&mut arrival.listed, true) {
            arrival.next = std::mem::replace(&mut self.grown[cell as usize], index as u32);
            self.queue.push(cell);
        }
    }
}

/// Whether a rising line can enter a cell by one window and leave by the other. A cell is convex, so no line
/// leaves by the face that it came in by.
#[inline(always)]
fn leads_to(entry: &Window, exit: &Window) -> bool {
    exit.max.cmpge(entry.min).all()
        & (entry.normal + exit.normal).abs().cmpgt(Vec3A::splat(SAME_NORMAL)).any()
}
