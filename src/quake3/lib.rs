//! Quake 3's BSP stage: from a scene to the world, the surfaces to draw, and the lumps of the file.
//!
//! `world` prepares brushes, patches and models; `surfaces` makes what is drawn of them; `placement` lists both in the
//! tree's leaves; `lumps` numbers everything; `atlas` puts finished light on pages; `limits` finds what the engine could
//! not load; and `mistakes` finds what it would load, but a player would notice. The numbers that
//! differ between games come from the [`Game`](base::game::Game) that the game files were opened for.
//!
//! Each step is a function of content alone, whatever was built before and however many threads run, and what it
//! keeps between builds is keyed by digest. The tree is `tree`'s work, visibility is `vis`'s, light is `light`'s, and
//! the file's layout is `bspfile`'s. Nothing here writes to the disk.

mod atlas;
mod lighting;
mod limits;
mod lumps;
pub mod minimap;
pub mod mistakes;
mod placement;
mod scale;
mod space;
mod surfaces;
mod tga;
mod world;

pub use self::atlas::{Atlas, AtlasBuilder, PageOptions, SCRIPT_HEADING, Storage, is_own_page, page_name};
pub use self::limits::{
    HeavyPatch, PatchChecker, check_charts, check_entities, check_geometry, check_name, check_tree,
    check_world_keys, limit_uses,
};
pub use self::lumps::{
    BspLumps, FileWriter, Light, LumpBuilder, Skybox, entity_keys, entity_text, with_world,
};
pub use self::placement::Leaves;
pub use self::scale::Scale;
pub use self::space::{Space, Surroundings};
pub use self::surfaces::{
    CellPlan, CellPlanner, Chart, ChartOptions, Faces, StoredCell, Surface, SurfaceLister, SurfaceType,
    Surfaces, VisibleHull,
};
pub use self::tga::tga;
pub use self::world::{
    Brush, Geometry, Model, PointEntity, Primitive, World, WorldBuilder, WorldOptions, with_switched_lights,
};
pub use lighting::{GridBlock, GridPoint, Layer, LightGrid, Lighting, Lit, MAX_STYLES};

/// A hash of this crate, which every cache key holds.
pub const FINGERPRINT: &str = env!("HOTBRUSH_FINGERPRINT");
