//! Probes of a BSP's space, which go through the tree as the engine does: contents, traces, visibility, fog and
//! the light grid. Patches do not collide here.

use glam::DVec3;

use super::bsp::{GridPoint, Leaf, Plane, Solid};
use super::{Bsp, Point};

/// Where a moving box stopped.
#[derive(Debug)]
pub struct Hit {
    /// The box's centre.
    pub position: DVec3,
    pub normal: DVec3,
    /// The surface flags of the side that it met.
    pub surface: u32,
}

impl Bsp {
    pub fn leaf_at(&self, point: impl Point) -> &Leaf {
        let mut index = 0;
        while index >= 0 {
            let node = &self.nodes[index as usize];
            index = node.children[usize::from(self.planes[node.plane as usize].height(point.xyz()) < 0.0)];
        }
        &self.leaves[!index as usize]
    }

    /// The leaves that a box with this centre and half-size touches.
    pub fn leaves_near(&self, centre: DVec3, half: DVec3) -> Vec<&Leaf> {
        let (mut pending, mut leaves) = (vec![0], Vec::new());
        while let Some(index) = pending.pop() {
            let Ok(node) = usize::try_from(index).map(|index: usize| &self.nodes[index]) else {
                leaves.push(&self.leaves[!index as usize]);
                continue;
            };
            let plane = &self.planes[node.plane as usize];
            let (height, reach) = (plane.height(centre), plane.normal.xyz().abs().dot(half));
            pending.extend((height >= -reach).then_some(node.children[0]));
            pending.extend((height < reach).then_some(node.children[1]));
        }
        leaves
    }

    /// False in structural solid and in the void.
    pub fn is_open(&self, point: impl Point) -> bool {
        self.leaf_at(point).cluster >= 0
    }

    /// Whether the PVS lets a camera at one open point draw the other.
    #[track_caller]
    pub fn sees(&self, from: impl Point, to: impl Point) -> bool {
        assert!(self.is_open(from) && self.is_open(to), "{from:?} or {to:?} is in solid");
        self.cluster_sees(self.leaf_at(from).cluster, self.leaf_at(to).cluster)
    }

    pub fn cluster_sees(&self, from: i32, to: i32) -> bool {
        self.visibility.is_empty() || self.visibility[from as usize][to as usize / 8] & (1 << (to % 8)) != 0
    }

    pub fn cluster_count(&self) -> usize {
        self.leaves.iter().map(|leaf| (leaf.cluster + 1) as usize).max().unwrap_or(0)
    }

    /// The content bits of the world's brushes at a point.
    pub fn contents_at(&self, point: impl Point) -> u32 {
        self.contents_among(self.brushes_in(self.leaf_at(point)), point.xyz())
    }

    /// The same for a brush entity's model, in its own coordinates.
    pub fn model_contents_at(&self, model: usize, point: impl Point) -> u32 {
        self.contents_among(self.brushes[self.models[model].brushes.range()].iter(), point.xyz())
    }

    /// Moves a box of half-size `half` until it meets a world brush that has any of the `mask` contents.
    pub fn trace(&self, from: impl Point, to: impl Point, half: impl Point, mask: u32) -> Option<Hit> {
        let (from, to, half) = (from.xyz(), to.xyz(), half.xyz());
        let leaves = self.leaves_near(from.midpoint(to), (to - from).abs() / 2.0 + half);
        let brushes = leaves.into_iter().flat_map(|leaf| self.brushes_in(leaf));
        brushes
            .filter(|brush| self.shaders[brush.shader as usize].contents & mask != 0)
            .filter_map(|brush| self.clip(brush, from, to, half))
            .min_by(|a, b| a.position.distance(from).total_cmp(&b.position.distance(from)))
    }

    /// The shader of the fog volume at a point.
    pub fn fog_at(&self, point: impl Point) -> Option<&str> {
        let inside = |brush| self.planes_of(brush).take(6).all(|plane| plane.height(point.xyz()) <= 0.0);
        self.fogs.iter().find(|fog| inside(&self.brushes[fog.brush as usize])).map(|fog| fog.shader.short())
    }

    /// The light grid's cell size, its first point in cells, and its number of points along each axis.
    pub fn grid_layout(&self) -> (DVec3, DVec3, DVec3) {
        let cell = self.entities[0].vector("gridsize").unwrap_or(DVec3::new(64.0, 64.0, 128.0));
        let [min, max] = self.models[0].bounds.map(|corner| corner.xyz() / cell);
        (cell, min.ceil(), max.floor() - min.ceil() + 1.0)
    }

    #[track_caller]
    pub fn grid_at(&self, point: impl Point) -> GridPoint {
        let (cell, first, count) = self.grid_layout();
        let index = point.xyz() / cell - first;
        let on_grid = index == index.round() && index.min_element() >= 0.0 && index.cmplt(count).all();
        assert!(on_grid, "{point:?} is not a point of the light grid");
        self.grid[(index.x + count.x * (index.y + count.y * index.z)) as usize]
    }

    fn brushes_in(&self, leaf: &Leaf) -> impl Iterator<Item = &Solid> {
        self.leaf_brushes[leaf.brushes.range()].iter().map(|&brush| &self.brushes[brush as usize])
    }

    fn planes_of(&self, brush: &Solid) -> impl Iterator<Item = &Plane> {
        self.sides[brush.sides.range()].iter().map(|side| &self.planes[side.plane as usize])
    }

    fn contents_among<'a>(&self, brushes: impl Iterator<Item = &'a Solid>, point: DVec3) -> u32 {
        brushes
            .filter(|brush| self.planes_of(brush).all(|plane| plane.height(point) <= 0.0))
            .fold(0, |contents, brush| contents | self.shaders[brush.shader as usize].contents)
    }

    /// Pushes each side out by the box, as the engine does, so missing bevels show as hits in thin air.
    fn clip(&self, brush: &Solid, from: DVec3, to: DVec3, half: DVec3) -> Option<Hit> {
        let (mut enter, mut leave) = (0.0, 1.0_f64);
        let mut hit = Hit { position: from, normal: DVec3::ZERO, surface: 0 };
        for (side, plane) in self.sides[brush.sides.range()].iter().zip(self.planes_of(brush)) {
            let normal = plane.normal.xyz();
            let [start, end] = [from, to].map(|point| plane.height(point) - normal.abs().dot(half));
            let crossing = start / (start - end);
            if start >= 0.0 && end >= 0.0 {
                return None;
            } else if start >= 0.0 && crossing >= enter {
                enter = crossing;
                let surface = self.shaders[side.shader as usize].surface;
                hit = Hit { position: from.lerp(to, enter), normal, surface };
            } else if end >= 0.0 {
                leave = leave.min(crossing);
            }
        }
        (enter < leave).then_some(hit)
    }
}
