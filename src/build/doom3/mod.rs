//! The Doom 3 and Quake 4 targets: the same database and scene, and queries of their own from there on.

mod collision_file;
mod queries;
mod steps;

pub use collision_file::CollisionFile;
pub use queries::Memory;
pub use steps::{STAGES, check, finish};
