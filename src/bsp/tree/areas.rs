//! Doom 3's view of a partition: the areas that visportals part, and a tree that only tells them apart.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use glam::DVec3;

use super::link::lies_on_any;
use super::{LeafRef, Link, Partition, Reach, Splits, Structure};
use crate::assets::{Material, Traits};
use crate::bsp::world::{Group, Part, Side, Solid};
use crate::geometry::{self, Bounds, Item, Plane, Winding};
use crate::source::Projection;
use crate::support::{Digester, Regions};

/// A face this near a node's plane, in units, lies on it. It is a little over the distance at which a face makes
/// no cut of its own.
const ON_NODE: f64 = 0.125;
/// A corner that stands out by less than this, in units, is none.
const STRAIGHT: f64 = 0.01;
/// Blocks are of this size, in units, or doubled until the map's box holds no more than [`MAX_BLOCKS`].
const BLOCK_SIZE: f64 = 1024.0;
const MAX_BLOCKS: f64 = 256.0;
/// The leaf of an area tree that stands for all that is in no area.
pub const SOLID: u32 = u32::MAX;

/// A brush that seals, or a visportal, as the tree reads it.
pub struct Wall(Item<Part>);

impl Wall {
    /// Each side comes with whether it is a portal.
    pub fn new(sides: impl Iterator<Item = (Plane, Winding, bool)>, seals: bool) -> Self {
        static KINDS: LazyLock<[Arc<Material>; 2]> = LazyLock::new(|| {
            [Traits::SKIP, Traits::AREA_PORTAL]
                .map(|traits| Arc::new(Material { traits, ..Material::plain("".into()) }))
        });
        static WORLD: LazyLock<Arc<Group>> = LazyLock::new(Arc::default);
        let mut shape = Digester::default();
        let side = |(plane, winding, is_portal): (Plane, Winding, bool)| {
            shape.put(plane).put(is_portal);
            Side {
                plane,
                winding,
                material: KINDS[usize::from(is_portal)].clone(),
                projection: Projection::default(),
            }
        };
        let solid = Solid {
            sides: sides.map(side).collect(),
            shape: shape.put(seals).finish(),
            group: WORLD.clone(),
            contents: KINDS[0].clone(),
            traits: Traits::empty(),
            opaque: seals,
            structural: true,
            drawn: false,
            collision: Vec::new(),
        };
        Self(Item::new(solid.shape, solid.bounds(), Part::Solid(solid)))
    }
}

impl Structure {
    /// A world in which nothing seals has no outside: it is open as far as `everything` goes.
    pub fn of_walls<'a>(walls: impl Iterator<Item = &'a Wall>, everything: Bounds) -> Self {
        let brushes: geometry::Index<Part> = walls.map(|wall| wall.0.clone()).collect();
        let is_open = !brushes.iter().filter_map(|part| part.solid()).any(|solid| solid.opaque);
        let extent = if is_open { everything } else { brushes.bounds() };
        let mut size = BLOCK_SIZE;
        while (extent.size().max(glam::Vec3::ONE).as_dvec3() / size).ceil().element_product() > MAX_BLOCKS {
            size *= 2.0;
        }
        Self::new(brushes, extent, DVec3::splat(size), is_open)
    }
}

/// One face of a visportal, between one pair of areas.
pub struct Visportal {
    /// That in front of the face, then that behind.
    pub areas: [u32; 2],
    /// The whole face, clockwise seen from its front.
    pub winding: Winding,
}

/// The inside of a map. Areas are numbered by where they start, so most edits renumber none.
pub struct Areas {
    pub count: usize,
    pub portals: Vec<Visportal>,
    /// Its leaves are areas or [`SOLID`], and no node has the same leaf on both sides.
    pub tree: Splits,
    /// The middle of each visportal face that has one area on both sides.
    pub idle_portals: Vec<DVec3>,
    partition: Arc<Partition>,
    /// For each leaf of the partition, its area.
    of_leaf: Vec<u32>,
}

impl Areas {
    pub fn find(structure: &Structure, partition: Arc<Partition>, reach: &Reach) -> Self {
        let is_portal = |side: &&Side| side.material.traits.contains(Traits::AREA_PORTAL);
        let solids = structure.brushes.iter().filter_map(|part| part.solid());
        let faces: Vec<_> = solids.flat_map(|solid| solid.sides.iter().filter(is_portal)).collect();
        let (mut joins, mut doorways) = (Vec::new(), Vec::new());
        for (leaves @ [front, back], opening) in
            partition.openings().filter(|([leaf, _], _)| reach.leaves[*leaf])
        {
            match faces.iter().position(|face| lies_on_any(opening, &[face])) {
                Some(at) if faces[at].plane.normal.dot(opening.plane.normal) > 0.0 => {
                    doorways.push((at, leaves))
                }
                Some(at) => doorways.push((at, [back, front])),
                None => joins.push(leaves),
            }
        }
        let regions = Regions::new(partition.leaf_count(), joins.into_iter());
        let (mut of_leaf, mut count) = (vec![SOLID; partition.leaf_count()], 0);
        for leaf in (0..of_leaf.len()).filter(|&leaf| reach.leaves[leaf]) {
            if regions.of(leaf) == leaf {
                (of_leaf[leaf], count) = (count, count + 1);
            }
            of_leaf[leaf] = of_leaf[regions.of(leaf)];
        }
        let pairs: BTreeSet<_> =
            doorways.into_iter().map(|(at, leaves)| (at, leaves.map(|leaf| of_leaf[leaf]))).collect();
        let (parting, idle): (Vec<_>, Vec<_>) =
            pairs.into_iter().partition(|(_, [front, back])| front != back);
        let idle = idle.into_iter().filter(|(face, _)| parting.iter().all(|(other, _)| other != face));
        let mut tree = Splits::default();
        tree.root = copy(&partition.top, partition.top.root, &mut tree, &|block, tree| {
            let subtree = partition.subtree(block);
            copy(subtree, subtree.root, tree, &|leaf, _| {
                Link::Leaf(of_leaf[partition.number(LeafRef { block, leaf })])
            })
        });
        Self {
            count: count as usize,
            idle_portals: idle.map(|(at, _)| faces[at].winding.centre()).collect(),
            portals: parting
                .into_iter()
                .map(|(at, areas)| Visportal { areas, winding: faces[at].winding.clone() })
                .collect(),
            tree,
            partition,
            of_leaf,
        }
    }

    /// Whether any of a face that looks along `normal` is in an area.
    pub fn shows(&self, winding: &Winding, normal: DVec3) -> bool {
        let mut shows = false;
        self.tree
            .pour(self.tree.root, winding.clone(), normal, ON_NODE, &mut |area, _| shows |= area != SOLID);
        shows
    }

    /// What can be seen of a face that looks along `normal`, as convex parts that do not overlap, each with its area.
    /// Within one area a part may reach into solid, which saves cutting it up.
    pub fn share_out(&self, winding: &Winding, normal: DVec3) -> Vec<(u32, Winding)> {
        let mut parts = Vec::new();
        self.share(self.tree.root, winding, normal, &mut parts);
        parts
    }

    /// True if the whole of `winding` became one part.
    fn share(
        &self,
        mut link: Link,
        winding: &Winding,
        normal: DVec3,
        parts: &mut Vec<(u32, Winding)>,
    ) -> bool {
        let node = loop {
            let node = match link {
                Link::Leaf(SOLID) => return false,
                Link::Leaf(area) => {
                    parts.push((area, winding.clone()));
                    return true;
                }
                Link::Node(node) => &self.tree.nodes[node as usize],
            };
            link = match winding.side(&node.plane, ON_NODE) {
                geometry::Side::Front => node.children[0],
                geometry::Side::Back => node.children[1],
                geometry::Side::On => node.children[usize::from(node.plane.normal.dot(normal) < 0.0)],
                geometry::Side::Both => break node,
            };
        };
        let (start, (front, back)) = (parts.len(), winding.split(&node.plane, ON_NODE));
        let is_whole = self.share(node.children[0], &front, normal, parts)
            & self.share(node.children[1], &back, normal, parts);
        let &[(area, _), (other, _)] = &parts[start..] else { return false };
        if area != other {
            return false;
        }
        let corners = parts.drain(start..).flat_map(|(_, part)| part.to_vec()).collect();
        let joined = if is_whole { winding.clone() } else { Winding::hull(corners, normal, STRAIGHT) };
        parts.extend((joined.len() >= 3).then_some((area, joined)));
        is_whole
    }

    /// Where a point's area may differ from what it was in `old`.
    pub fn changed_places(&self, old: Option<&Self>) -> Vec<Bounds> {
        let mut places = self.partition.changed_places(old.map(|old| &*old.partition));
        let Some(old) = old.filter(|_| places != [Bounds::EVERYTHING]) else { return places };
        let leaves: Vec<_> = self.partition.leaves().collect();
        for block in 0..=self.partition.top.nodes.len() as u32 {
            let [now, then] = [self, old].map(|areas| {
                let first = areas.partition.number(LeafRef { block, leaf: 0 });
                first..=first + areas.partition.subtree(block).nodes.len()
            });
            if self.of_leaf[now.clone()] != old.of_leaf[then] {
                places.push(leaves[now].iter().map(|leaf| leaf.bounds).collect());
            }
        }
        places
    }
}

/// Copies the subtree under `link`, with each leaf replaced, and without nodes that part nothing.
fn copy(from: &Splits, link: Link, into: &mut Splits, replace: &dyn Fn(u32, &mut Splits) -> Link) -> Link {
    match link {
        Link::Leaf(leaf) => replace(leaf, into),
        Link::Node(node) => {
            let node = &from.nodes[node as usize];
            let [front, back] = node.children.map(|child| copy(from, child, into, replace));
            if front == back { front } else { into.add(node.plane, [front, back]) }
        }
    }
}
