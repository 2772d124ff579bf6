//! Game files: shaders, images and models, from loose files and archives.
//!
//! A [`Library`] answers by name. Below it, `search` decides which copy of a file wins, and `disk` alone
//! looks at folders, remembering what it saw. `docs/shaders.md` has the rules as a mapper meets them.
//!
//! No answer depends on which others were asked for first. Nothing here starts a rayon job, so a worker
//! that waits for another's lookup can never be waiting for itself.

mod archive;
mod blob;
mod codec;
mod colour_mod;
mod disk;
mod image;
mod library;
mod material;
mod memo;
mod model;
mod mtr;
mod name;
mod needs;
mod origin;
mod reads;
mod search;
mod shader;
mod shelf;
mod stamp;
pub mod standin;
#[cfg(test)]
mod tests;
mod text;

pub use self::image::Image;
pub use colour_mod::ColourMod;
pub use library::Library;
pub use material::{Emission, Material, Sun, Traits, contents, surface};
pub use model::{Model, ModelMesh};
pub use mtr::{Contents, Declaration, Qualities};
pub use needs::{Needs, is_safe_name};
pub use reads::Reads;
pub use shelf::Shelf;
