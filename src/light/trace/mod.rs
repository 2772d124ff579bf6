//! Shadow rays, sixteen at a time, through a hierarchy sixteen wide.
//!
//! Whether a ray meets an occluder is a function of those two alone. The hierarchy only ever skips occluders that
//! the ray cannot meet, so its shape, and the order of the search, change no answer.

mod bvh;
mod caster;
mod occluder;
mod shaft;
mod tracer;

pub use bvh::Bvh;
pub use caster::{Caster, sky_id};
pub use occluder::{Rays, Sense};
pub use shaft::Shaft;
pub use tracer::{FAR, Recent, Tracer};
