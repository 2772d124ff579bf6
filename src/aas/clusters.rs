//! Clusters, and the portal areas between them, which bound the size of the engine's routing tables.
//!
//! Areas are joined like rising water: open ground first, narrow places later, the mapper's portals last.
//! An area that would join two clusters stays between them, if the mapper marked it or both are large.
//! Every link then stays within a cluster or has a portal at one end, and every portal borders exactly two.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::Neighbours;

/// Routes through portals are only nearly the shortest, so unmarked ones must part this many areas on each side.
const MIN_CLUSTER: u32 = 200;
/// Each portal costs routing tables of its own, so clusters are joined if they meet at more than one unmarked
/// portal for this many areas of the smaller.
const AREAS_PER_PORTAL: u32 = 32;

/// What is known of an area's fitness to be a portal.
#[derive(Clone, Copy, Default)]
pub struct Candidate {
    pub is_marked: bool,
    /// How much room it has, in any unit.
    pub width: f32,
}

/// An area's place among the clusters, which are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Membership {
    /// It has no links.
    None,
    Member(u32),
    Portal([u32; 2]),
}

pub fn partition(areas: &[Candidate], neighbours: &Neighbours) -> Vec<Membership> {
    let mut order: Vec<u32> =
        (0..areas.len() as u32).filter(|&area| !neighbours.of(area).is_empty()).collect();
    order.sort_by_key(|&area| (areas[area as usize].is_marked, !areas[area as usize].width.to_bits()));
    let mut basins = Basins { neighbours, parents: vec![None; areas.len()], sizes: vec![1; areas.len()] };
    let mut portals = Vec::new();
    for area in order {
        let around = basins.around(area);
        let parts_large =
            around.len() == 2 && around.iter().all(|&root| basins.sizes[root as usize] >= MIN_CLUSTER);
        if parts_large || areas[area as usize].is_marked { portals.push(area) } else { basins.flood(area) }
    }
    loop {
        let before = portals.len();
        portals.retain(|&portal| {
            let holds = basins.holds(portal);
            if !holds {
                basins.flood(portal);
            }
            holds
        });
        if portals.len() == before {
            let mut widths = FxHashMap::<_, u32>::default();
            let mut unmarked = portals.iter().filter(|&&portal| !areas[portal as usize].is_marked);
            let Some(&breach) = unmarked.find(|&&portal| {
                let sides = basins.around(portal);
                let smaller = basins.sizes[sides[0] as usize].min(basins.sizes[sides[1] as usize]);
                let width = widths.entry(sides).or_default();
                *width += 1;
                *width * AREAS_PER_PORTAL > smaller
            }) else {
                break;
            };
            basins.flood(breach);
            portals.retain(|&portal| portal != breach);
        }
    }

    let mut numbers = FxHashMap::default();
    let mut number = |root: u32| {
        let next = numbers.len() as u32;
        *numbers.entry(root).or_insert(next)
    };
    let membership = |area: u32| match (basins.root(area), neighbours.of(area)) {
        (Some(root), _) => Membership::Member(number(root)),
        (None, []) => Membership::None,
        (None, _) => Membership::Portal([0, 1].map(|side| number(basins.around(area)[side]))),
    };
    (0..areas.len() as u32).map(membership).collect()
}

/// Disjoint sets of the areas flooded so far.
struct Basins<'a> {
    neighbours: &'a Neighbours,
    /// `None` while an area is dry; a root is its own parent.
    parents: Vec<Option<u32>>,
    sizes: Vec<u32>,
}

impl Basins<'_> {
    fn root(&self, mut area: u32) -> Option<u32> {
        loop {
            let parent = self.parents[area as usize]?;
            if parent == area {
                return Some(area);
            }
            area = parent;
        }
    }

    /// The basins next to `area`, in order.
    fn around(&self, area: u32) -> SmallVec<[u32; 4]> {
        let mut roots = SmallVec::new();
        for root in self.neighbours.of(area).iter().filter_map(|&next| self.root(next)) {
            if let Err(position) = roots.binary_search(&root) {
                roots.insert(position, root);
            }
        }
        roots
    }

    /// Joins `area` and the basins next to it. The largest stays the root, which keeps chains short.
    fn flood(&mut self, area: u32) {
        let around = self.around(area);
        let root = around.iter().copied().max_by_key(|&root| self.sizes[root as usize]).unwrap_or(area);
        self.parents[root as usize] = Some(root);
        for joined in around.into_iter().chain([area]).filter(|&joined| joined != root) {
            self.parents[joined as usize] = Some(root);
            self.sizes[root as usize] += self.sizes[joined as usize];
        }
    }

    /// Whether a dry area parts exactly two basins, and touches no portal but those between the same two.
    fn holds(&self, portal: u32) -> bool {
        let sides = self.around(portal);
        let mut dry = self
            .neighbours
            .of(portal)
            .iter()
            .filter(|&&next| self.root(next).is_none())
            .map(|&next| self.around(next));
        sides.len() == 2 && dry.all(|other| other.len() != 2 || other == sides)
    }
}
