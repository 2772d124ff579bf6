//! A tiny map for each feature, compiled and then probed at world coordinates. Expected values are worked out
//! from the rules of the formats, never copied from our own output.

mod collision;
mod digests;
pub mod doom3;
mod edits;
mod entities;
mod entity_limits;
mod example;
mod game_files;
mod incremental;
mod leaks;
mod light_grid;
mod lightmaps;
mod lights;
mod limits;
mod model_clip;
mod model_files;
mod models;
mod patch_limits;
mod precedence;
mod profiles;
mod purity;
mod rooms;
mod shaders;
mod shadows;
mod source;
mod structure;
mod surfaces;
mod tolerances;
mod trenchbroom;
mod unread;
mod volumes;
mod warnings;

use crate::support::{Brush, Map, Point, Side};
use glam::DVec3;

/// How far a lightmap may be from its formula, in bytes: one for truncation and one for where the sample sits.
const BYTES: f64 = 2.0;

/// A room 512 units square and 256 high. The origin is the middle of its floor, which is `test/floor`.
fn hall() -> Map {
    Map::room([-256, -256, 0], [256, 256, 256]).faces(Side::Top, "test/floor")
}

/// A 64-unit cube of `test/trim`, standing in the middle of the hall.
fn block() -> Brush {
    Brush::cuboid([-32, -32, 0], [32, 32, 64]).shader("test/trim")
}

/// What a white point light gives a surface that looks up, whose samples float one unit above it.
fn point_light(intensity: i32, origin: impl Point, floor: impl Point) -> DVec3 {
    let ray = origin.xyz() - floor.xyz() - DVec3::Z;
    DVec3::splat(7500.0 * f64::from(intensity) * ray.normalize().z / ray.length_squared())
}

/// The line, counted from 1, on which `needle` first appears.
fn line_of(text: &impl ToString, needle: &str) -> u32 {
    text.to_string().lines().position(|line| line.contains(needle)).unwrap() as u32 + 1
}
