//! Boxes, planes and convex polygons, in map units.
//!
//! Construction is in 64-bit floats with no fused operations, so every machine gets the same bits.

mod bounds;
mod plane;
mod winding;

pub use bounds::Bounds;
pub use plane::Plane;
pub use winding::{Side, Winding};

/// The engine's coordinates end here, on either side of each axis.
pub const WORLD_LIMIT: f64 = 65536.0;
