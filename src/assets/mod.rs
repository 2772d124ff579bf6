//! Game files: shaders, images and models, from loose files and archives.

mod material;

pub use material::{ColourMod, Emission, Material, Sun, Traits, contents, surface};

#[derive(Debug)]
pub struct Image;
