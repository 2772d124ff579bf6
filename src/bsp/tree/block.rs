//! One block's subtree, and the openings between its leaves.

use glam::DVec3;

use super::splits::{Link, Splits};
use super::splitter::{self, ON_PLANE, Splitter};
use crate::geometry::{Bounds, Plane, Side, Winding};
use crate::support::Digest;

/// Cells and portals are cut this finely, in units: a coarser cut would open cracks between leaves.
const EXACT: f64 = 0.001;
/// An opening narrower than this, in units, is rounding between brushes that were meant to meet.
const HAIRLINE: f64 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    pub open: bool,
    pub bounds: Bounds,
}

/// Where two open leaves meet.
pub struct Opening {
    /// In front of the plane, then behind it.
    pub leaves: [u32; 2],
    pub plane: Plane,
    pub winding: Winding,
}

pub struct Block {
    pub id: Digest,
    pub bounds: Bounds,
    pub splits: Splits,
    pub leaves: Vec<Leaf>,
    pub openings: Vec<Opening>,
}

/// A convex volume, by its faces. Their planes face outward.
pub struct Cell(Vec<(Plane, Winding)>);

impl Cell {
    fn of_box(bounds: Bounds) -> Self {
        let planes = bounds.planes();
        Self(
            planes
                .iter()
                .filter_map(|plane| Some((*plane, Winding::covering(plane).inside(&planes, EXACT)?)))
                .collect(),
        )
    }

    pub fn corners(&self) -> impl Iterator<Item = DVec3> + '_ {
        self.0.iter().flat_map(|(_, winding)| winding.iter().copied())
    }

    pub fn centre(&self) -> DVec3 {
        self.corners().sum::<DVec3>() / self.corners().count() as f64
    }

    /// The polygon where `plane` passes through, if it does.
    fn section(&self, plane: &Plane) -> Option<Winding> {
        let reaches = |sign: f64| self.corners().any(|corner| plane.distance(corner) * sign > 10.0 * EXACT);
        (reaches(1.0) && reaches(-1.0))
            .then(|| Winding::covering(plane).inside(self.0.iter().map(|(wall, _)| wall), EXACT))?
    }

    fn split(self, plane: Plane, section: &Winding) -> [Self; 2] {
        let (mut front, mut back) = (vec![(-plane, section.reversed())], vec![(plane, section.clone())]);
        for (wall, winding) in self.0 {
            match winding.side(&plane, EXACT) {
                Side::Front => front.push((wall, winding)),
                Side::Back => back.push((wall, winding)),
                Side::On => {}
                Side::Both => {
                    let (ahead, behind) = winding.split(&plane, EXACT);
                    front.push((wall, ahead));
                    back.push((wall, behind));
                }
            }
        }
        [Self(front), Self(back)]
    }
}

impl Block {
    /// Cuts `bounds` until no face is left inside any leaf, then asks of each whether it is open.
    pub fn build(
        id: Digest,
        bounds: Bounds,
        mut faces: Vec<Splitter>,
        effort: usize,
        is_open: impl Fn(&Cell) -> bool,
    ) -> Self {
        let mut block =
            Self { id, bounds, splits: Splits::default(), leaves: Vec::new(), openings: Vec::new() };
        splitter::sort(&mut faces);
        block.splits.root = block.divide(Cell::of_box(bounds), faces, effort, &is_open);
        block
    }

    fn divide(
        &mut self,
        cell: Cell,
        mut faces: Vec<Splitter>,
        effort: usize,
        is_open: &impl Fn(&Cell) -> bool,
    ) -> Link {
        let (plane, section) = loop {
            let Some(plane) = splitter::choose(&faces, effort) else {
                self.leaves.push(Leaf { open: is_open(&cell), bounds: cell.corners().collect() });
                return Link::Leaf(self.leaves.len() as u32 - 1);
            };
            faces.retain(|face| face.node_plane() != plane);
            if let Some(section) = cell.section(&plane) {
                break (plane, section);
            }
        };
        let (mut ahead, mut behind) = (Vec::new(), Vec::new());
        for face in faces {
            match face.winding.side(&plane, ON_PLANE) {
                Side::Front => ahead.push(face),
                Side::Back => behind.push(face),
                Side::On => {}
                Side::Both => {
                    let (front, back) = face.winding.split(&plane, ON_PLANE);
                    ahead.push(face.with(front));
                    behind.push(face.with(back));
                }
            }
        }
        let [front, back] = cell.split(plane, &section);
        let children =
            [self.divide(front, ahead, effort, is_open), self.divide(back, behind, effort, is_open)];
        let openings = openings([(self, children[0]), (self, children[1])], plane, section);
        self.openings.extend(openings);
        self.splits.add(plane, children)
    }

    /// The openings in the wall between this block and the `next` one up `axis`. Their front leaves are `next`'s.
    pub fn seam(&self, next: &Self, axis: usize) -> Vec<Opening> {
        let walls = self.bounds.planes();
        let plane = walls[axis * 2 + 1];
        let wall = Winding::covering(&plane).inside(&walls, EXACT).unwrap_or_default();
        openings([(next, next.splits.root), (self, self.splits.root)], plane, wall)
    }
}

/// The parts of `winding` that have an open leaf on both sides: under `front` before it and under `back` behind.
fn openings([front, back]: [(&Block, Link); 2], plane: Plane, winding: Winding) -> Vec<Opening> {
    let mut found = Vec::new();
    front.0.splits.pour(front.1, winding, plane.normal, EXACT, &mut |ahead, piece| {
        if front.0.leaves[ahead as usize].open {
            back.0.splits.pour(back.1, piece, -plane.normal, EXACT, &mut |behind, winding| {
                if back.0.leaves[behind as usize].open && winding.width() > HAIRLINE {
                    found.push(Opening { leaves: [ahead, behind], plane, winding });
                }
            });
        }
    });
    found
}
