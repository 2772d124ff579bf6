//! The files that the engine loads to show something, which are not those that the compiler reads: it wants
//! every frame of an animation and each side of a sky, and no editor image.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};

use super::search::Entry;
use super::shader::BOX_SIDES;
use super::standin::StandIn;
use super::{Library, image, name, text};

/// Engines try each of these, whichever one a map names.
const SOUND_EXTENSIONS: [&str; 3] = [".wav", ".ogg", ".opus"];

/// The engine opens no other name, and whoever unpacked one could be led out of their folder.
pub fn is_safe_name(name: &[u8]) -> bool {
    !name.contains_str("..") && !name.contains(&b':') && !matches!(name.first(), Some(b'/' | b'\\'))
}

/// Gathers folded names.
pub struct Needs<'a> {
    library: &'a Library,
    pub files: BTreeSet<BString>,
    pub missing: BTreeSet<BString>,
}

impl<'a> Needs<'a> {
    pub fn new(library: &'a Library) -> Self {
        Self { library, files: BTreeSet::new(), missing: BTreeSet::new() }
    }

    /// A shader's script and its images, or else the image of that name.
    pub fn shader(&mut self, name: &[u8]) {
        let library = self.library;
        let stem = name::stem(name);
        let Ok(definition) = library.definition(&stem) else {
            // A build makes the script and the image of its stand-ins.
            return if StandIn::of(&stem).is_none() {
                self.image(name)
            };
        };
        self.files.insert(definition.script.into());
        for line in text::statements(definition.text, definition.line) {
            let is_any = |keywords: &[&str]| keywords.iter().any(|keyword| line.is(keyword));
            let arguments = line.arguments.iter();
            if is_any(&["map", "clampMap"]) {
                arguments.take(1).for_each(|image| self.image(image));
            } else if is_any(&["animMap", "clampAnimMap"]) {
                arguments.skip(1).for_each(|image| self.image(image));
            } else if line.is("videoMap") {
                let folder = |video: &[u8]| if video.find_byteset("/\\").is_some() { "" } else { "video/" };
                arguments.take(1).for_each(|video| self.file(&name::join(folder(video).as_bytes(), video)));
            } else if line.is("skyParms") {
                // The far box, the height of the clouds, and the near box.
                for sky in arguments.step_by(2).take(2).filter(|sky| **sky != b"-") {
                    BOX_SIDES.iter().for_each(|(side, _)| self.image(&name::join(sky, side)));
                }
            }
        }
    }

    /// A model that the game draws, rather than one that is baked into the map.
    pub fn model(&mut self, name: &[u8]) {
        self.file(name);
        if let Ok(model) = self.library.model(name, 0, b"") {
            model.meshes.iter().for_each(|mesh| self.shader(&mesh.material));
        }
    }

    pub fn sound(&mut self, name: &[u8]) {
        let stem = name::stem(name);
        if !self.optional(name) && !SOUND_EXTENSIONS.iter().any(|end| self.optional(&name::join(&stem, end)))
        {
            self.missing.insert(name::fold(name));
        }
    }

    /// Adds a file if there is one, and says whether there was.
    pub fn optional(&mut self, name: &[u8]) -> bool {
        let name = name::fold(name);
        let exists = is_safe_name(&name) && self.library.path.find(&name).is_some();
        self.files.extend(exists.then_some(name));
        exists
    }

    /// As [`optional`](Self::optional), for an image in any format. The one that is named comes first.
    pub fn optional_image(&mut self, name: &[u8]) -> bool {
        let stem = name::stem(name);
        self.optional(name)
            || image::find(&self.library.path, &stem).is_some_and(|files| self.optional(&files.name))
    }

    fn file(&mut self, name: &[u8]) {
        if !self.optional(name) {
            self.missing.insert(name::fold(name));
        }
    }

    fn image(&mut self, name: &[u8]) {
        // The engine makes `$lightmap` and `*white` itself.
        if !matches!(name.first(), None | Some(b'$' | b'*')) && !self.optional_image(name) {
            self.missing.insert(name::fold(name));
        }
    }
}

impl Library {
    /// Whether the winning copy of a file with this folded name lies in an archive.
    pub fn is_archived(&self, name: &[u8]) -> bool {
        matches!(self.path.find(name), Some(Entry::Packed(..)))
    }
}
