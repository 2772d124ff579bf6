//! Reads IBSP 46, and refuses a file that breaks what the engine assumes but does not check.

use std::ops::Range;
use std::path::Path;

use bytemuck::AnyBitPattern;
use glam::DVec3;

use super::{Entity, Point};

pub mod contents {
    pub const SOLID: u32 = 0x1;
    pub const LAVA: u32 = 0x8;
    pub const SLIME: u32 = 0x10;
    pub const WATER: u32 = 0x20;
    pub const FOG: u32 = 0x40;
    pub const AREA_PORTAL: u32 = 0x8000;
    pub const PLAYER_CLIP: u32 = 0x1_0000;
    pub const DETAIL: u32 = 0x800_0000;
    pub const TRANSLUCENT: u32 = 0x2000_0000;
}

pub mod surface {
    pub const SLICK: u32 = 0x2;
    pub const SKY: u32 = 0x4;
    pub const NO_DRAW: u32 = 0x80;
    pub const METAL_STEPS: u32 = 0x1000;
}

/// The side of a lightmap page, in texels.
pub const PAGE: usize = 128;

/// Consecutive records of another lump.
#[derive(Clone, Copy, Debug, AnyBitPattern)]
#[repr(C)]
pub struct Run {
    pub first: u32,
    pub count: u32,
}

impl Run {
    pub fn range(self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Name([u8; 64]);

impl Name {
    /// Without `textures/`, as a map writes it.
    pub fn short(&self) -> &str {
        let name = std::ffi::CStr::from_bytes_until_nul(&self.0).unwrap().to_str().unwrap();
        name.strip_prefix("textures/").unwrap_or(name)
    }
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Shader {
    pub name: Name,
    pub surface: u32,
    pub contents: u32,
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Plane {
    pub normal: [f32; 3],
    pub distance: f32,
}

impl Plane {
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.xyz().dot(point) - f64::from(self.distance)
    }
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Node {
    pub plane: u32,
    pub children: [i32; 2],
    pub bounds: [[i32; 3]; 2],
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Leaf {
    pub cluster: i32,
    pub area: i32,
    pub bounds: [[i32; 3]; 2],
    pub surfaces: Run,
    pub brushes: Run,
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Model {
    pub bounds: [[f32; 3]; 2],
    pub surfaces: Run,
    pub brushes: Run,
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Solid {
    pub sides: Run,
    pub shader: u32,
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct SolidSide {
    pub plane: u32,
    pub shader: u32,
}

#[derive(Clone, Copy, Debug, AnyBitPattern)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub uv: [f32; 2],
    pub lightmap_uv: [f32; 2],
    pub normal: [f32; 3],
    pub colour: [u8; 4],
}

#[derive(Clone, Copy, AnyBitPattern)]
#[repr(C)]
pub struct Fog {
    pub shader: Name,
    pub brush: u32,
    pub visible_side: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, AnyBitPattern)]
#[repr(C)]
pub struct SurfaceKind(u32);

impl SurfaceKind {
    pub const PLANAR: Self = Self(1);
    pub const PATCH: Self = Self(2);
    pub const SOUP: Self = Self(3);
    pub const FLARE: Self = Self(4);
}

#[derive(Clone, Copy, Debug, AnyBitPattern)]
#[repr(C)]
pub struct Surface {
    pub shader: u32,
    pub fog: i32,
    pub kind: SurfaceKind,
    pub vertices: Run,
    pub indexes: Run,
    pub page: i32,
    lightmap_rectangle: [i32; 4],
    pub origin: [f32; 3],
    pub vectors: [[f32; 3]; 3],
    pub patch_size: [u32; 2],
}

#[derive(Clone, Copy, Debug, AnyBitPattern)]
#[repr(C)]
pub struct GridPoint {
    pub ambient: [u8; 3],
    pub directed: [u8; 3],
    angles: [u8; 2],
}

impl GridPoint {
    /// A unit vector towards the light.
    pub fn direction(&self) -> DVec3 {
        let [polar, azimuth] = self.angles.map(|angle| f64::from(angle) / 256.0 * std::f64::consts::TAU);
        DVec3::new(azimuth.cos() * polar.sin(), azimuth.sin() * polar.sin(), polar.cos())
    }
}

pub struct Bsp {
    pub entities: Vec<Entity>,
    pub shaders: Vec<Shader>,
    pub planes: Vec<Plane>,
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
    pub leaf_surfaces: Vec<u32>,
    pub leaf_brushes: Vec<u32>,
    pub models: Vec<Model>,
    pub brushes: Vec<Solid>,
    pub sides: Vec<SolidSide>,
    pub vertices: Vec<Vertex>,
    pub indexes: Vec<u32>,
    pub fogs: Vec<Fog>,
    pub surfaces: Vec<Surface>,
    /// Page after page, row after row.
    pub texels: Vec<[u8; 3]>,
    pub grid: Vec<GridPoint>,
    /// A row of bits for each cluster; none if VIS did not run.
    pub visibility: Vec<Vec<u8>>,
}

impl Bsp {
    pub fn read(path: &Path) -> Self {
        let file = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        assert_eq!(&file[..8], b"IBSP\x2e\0\0\0");
        let directory: Vec<Run> = records(&file[8..144]);
        let lump = |index: usize| &file[directory[index].range()];
        let bsp = Self {
            entities: entities(lump(0)),
            shaders: records(lump(1)),
            planes: records(lump(2)),
            nodes: records(lump(3)),
            leaves: records(lump(4)),
            leaf_surfaces: records(lump(5)),
            leaf_brushes: records(lump(6)),
            models: records(lump(7)),
            brushes: records(lump(8)),
            sides: records(lump(9)),
            vertices: records(lump(10)),
            indexes: records(lump(11)),
            fogs: records(lump(12)),
            surfaces: records(lump(13)),
            texels: records(lump(14)),
            grid: records(lump(15)),
            visibility: rows(lump(16)),
        };
        bsp.check_space();
        bsp.check_surfaces();
        bsp
    }

    /// The entities of one class.
    pub fn all(&self, classname: &str) -> Vec<&Entity> {
        self.entities.iter().filter(|entity| entity.classname() == classname).collect()
    }

    /// The only entity of its class.
    #[track_caller]
    pub fn entity(&self, classname: &str) -> &Entity {
        let found = self.all(classname);
        assert_eq!(found.len(), 1, "entities of class {classname}");
        found[0]
    }

    fn check_space(&self) {
        assert_eq!(self.entities[0].classname(), "worldspawn");
        let mut children: Vec<_> = self.nodes.iter().flat_map(|node| node.children).collect();
        children.sort_unstable();
        assert!(children.is_sorted_by(|a, b| a < b), "a node or leaf has two parents");
        for leaf in self.leaves.iter().filter(|leaf| leaf.cluster >= 0 && leaf.bounds != [[0; 3]; 2]) {
            assert!(leaf.area >= 0, "the open leaf {:?} has no area", leaf.bounds);
            assert!(self.cluster_sees(leaf.cluster, leaf.cluster), "cluster {} is blind", leaf.cluster);
        }
        for brush in &self.brushes {
            for (index, side) in self.sides[brush.sides.range()][..6].iter().enumerate() {
                let expected = DVec3::AXES[index / 2] * [-1.0, 1.0][index % 2];
                assert_eq!(
                    self.planes[side.plane as usize].normal.xyz(),
                    expected,
                    "side {index} of a brush"
                );
            }
        }
        let points = self.grid_layout().2.element_product() as usize;
        assert!(self.grid.is_empty() || self.grid.len() == points, "the light grid does not fit the world");
    }

    fn check_surfaces(&self) {
        assert_eq!(self.texels.len() % (PAGE * PAGE), 0);
        for surface in &self.surfaces {
            let most = match surface.kind {
                SurfaceKind::PLANAR => 64,
                SurfaceKind::PATCH => 1024,
                _ => 999,
            };
            assert!(surface.vertices.count <= most && surface.indexes.count < 6000, "{surface:?}");
            assert!(self.indexes[surface.indexes.range()].iter().all(|&i| i < surface.vertices.count));
            assert!((surface.shader as usize) < self.shaders.len(), "{surface:?}");
            assert!(surface.fog < self.fogs.len() as i32, "{surface:?}");
        }
    }
}

fn records<T: AnyBitPattern>(bytes: &[u8]) -> Vec<T> {
    assert_eq!(bytes.len() % size_of::<T>(), 0, "a lump of {} is ragged", std::any::type_name::<T>());
    bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

fn rows(lump: &[u8]) -> Vec<Vec<u8>> {
    let Some((header, rows)) = lump.split_at_checked(8) else { return Vec::new() };
    let [clusters, row] = bytemuck::pod_read_unaligned::<[u32; 2]>(header).map(|count| count as usize);
    assert_eq!(rows.len(), clusters * row);
    rows.chunks(row).map(Vec::from).collect()
}

/// Reads the text as Latin-1, so that each byte stays visible.
fn entities(lump: &[u8]) -> Vec<Entity> {
    assert_eq!(lump.last(), Some(&0), "the entity text has no terminator");
    let text: String = lump.iter().map(|&byte| char::from(byte)).collect();
    let mut entities = Vec::new();
    for pair in text.split('"').collect::<Vec<_>>().chunks_exact(4) {
        if pair[0].contains('{') {
            entities.push(Entity::default());
        }
        entities.last_mut().unwrap().keys.push((pair[1].into(), pair[3].into()));
    }
    entities
}
