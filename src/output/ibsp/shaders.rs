//! The shader lump: each name with each set of flags, once.

use rustc_hash::FxHashMap;

use super::records::{self, ShaderRecord};
use crate::assets::{Library, Material, Traits, surface::NO_OVERBOUNCE};
use crate::support::Digest;

pub struct Shaders {
    pub records: Vec<ShaderRecord>,
    numbers: FxHashMap<(Digest, u32), u32>,
    no_overbounce: bool,
}

impl Shaders {
    /// `no_overbounce` gives DeFRaG's `noob` to each shader that lacks `ob`.
    pub fn new(no_overbounce: bool) -> Self {
        Self { records: Vec::new(), numbers: FxHashMap::default(), no_overbounce }
    }

    /// The record of `material` with these `surface` flags.
    pub fn number(&mut self, material: &Material, surface: u32) -> u32 {
        let forbids = self.no_overbounce && !material.traits.contains(Traits::OVERBOUNCE);
        let surface = if forbids { surface | NO_OVERBOUNCE } else { surface };
        *self.numbers.entry((material.digest, surface)).or_insert_with(|| {
            self.records.push(ShaderRecord {
                name: records::name(&material.name),
                surface,
                contents: material.contents,
            });
            self.records.len() as u32 - 1
        })
    }

    /// The record that a surface of `material` is drawn with.
    pub fn of_surface(&mut self, material: &Material, library: &Library) -> u32 {
        let remapped = material.remap.as_ref().map(|name| library.material(name));
        let material = remapped.as_deref().unwrap_or(material);
        self.number(material, material.surface)
    }
}
