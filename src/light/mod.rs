//! Lightmaps, vertex colours and the light grid.
//!
//! The `rig` turns geometry into tiles of samples and a tracer; a `pass` keeps the sum of some lights on each tile
//! and corrects it after an edit; `colour` and `grid` turn sums into bytes. Nothing here reads VIS, and nothing
//! knows where a chart will go on a page.

mod colour;
mod dirt;
mod grid;
mod lanes;
mod lighter;
mod pass;
mod rig;
mod samples;
mod saved;
mod shade;
mod sources;
mod tile;
mod trace;

pub use grid::Lattice;
pub use lighter::{Lighter, Lighting};
pub use rig::{Rig, Rigger};
pub use saved::{Colours, Outlines, Saved, pack_sums, unpack_sums};
pub use sources::{LampReader, Lamps};
