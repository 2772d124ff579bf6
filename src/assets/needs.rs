//! The files that the engine loads to show something, which are not those that the compiler reads: it wants
//! every frame of an animation and each side of a sky, and no editor image.

use std::collections::BTreeSet;

use bstr::{BString, ByteSlice};

use super::shader::BOX_SIDES;
use super::standin::StandIn;
use super::{Library, image, model, name, text};

/// Engines try each of these, whichever one a map names.
const SOUND_EXTENSIONS: [&str; 3] = [".wav", ".ogg", ".opus"];

/// The endings of the levels of detail that the engine loads with an MD3, if they exist.
const COARSER_MODELS: [&str; 2] = ["_1.md3", "_2.md3"];

/// The endings of the six images of Doom 3's two kinds of cube map.
const CUBE_SIDES: [&str; 6] = ["_px", "_nx", "_py", "_ny", "_pz", "_nz"];
const CAMERA_SIDES: [&str; 6] = ["_forward", "_back", "_left", "_right", "_up", "_down"];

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
        let Some(definition) = library.scripts.find_drawn(&stem) else {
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

    /// A Doom 3 material's files, with the images, videos and GUIs that it names. Without one, the engine takes the
    /// image of that name.
    pub fn declaration(&mut self, name: &[u8]) {
        let Some((files, words)) = self.library.mtr_scripts().spelled_out(&name::stem(name)) else {
            return if StandIn::of(&name::stem(name)).is_none() {
                self.image(name)
            };
        };
        self.files.extend(files.into_iter().cloned());
        // An image may stand at any depth of a function of images, so a path is known by its slash.
        let (mut keyword, mut is_baking) = (Vec::new(), false);
        for word in words {
            if word.len() == 1 || word.find_byteset("/\\").is_none() || !word[0].is_ascii_alphabetic() {
                keyword = if word.len() > 1 && word != "loop" { word.to_ascii_lowercase() } else { keyword };
                // The tool that bakes normal maps takes options, and then files that the game never loads.
                let is_option = matches!(word.first(), Some(b'-' | b'.' | b'0'..=b'9'));
                is_baking = keyword.starts_with(b"renderbump") || (is_baking && is_option);
                continue;
            }
            match &keyword[..] {
                b"qer_editorimage" | b"description" | b"materialimage" => {}
                _ if is_baking => {}
                b"guisurf" | b"videomap" => self.file(&word),
                b"cubemap" => CUBE_SIDES.iter().for_each(|side| self.image(&name::join(&word, side))),
                b"cameracubemap" => CAMERA_SIDES.iter().for_each(|side| self.image(&name::join(&word, side))),
                // Arithmetic such as `time/2` has a slash too.
                _ if word.last().is_some_and(u8::is_ascii_digit) && word.find_iter("/").count() == 1 => {
                    self.optional_image(&word);
                }
                _ => self.image(&word),
            }
        }
    }

    /// A Doom 3 model file, and its materials if its format is one that is read.
    pub fn declared_model(&mut self, name: &[u8]) {
        self.file(name);
        model::drawn_materials(self.library, &name::fold(name))
            .iter()
            .for_each(|material| self.declaration(material));
    }

    /// A model that the game draws, rather than one that is baked into the map.
    pub fn model(&mut self, name: &[u8]) {
        self.file(name);
        let mut files = vec![name::fold(name)];
        if let Some(stem) = files[0].strip_suffix(b".md3") {
            let coarser = COARSER_MODELS.map(|ending| name::join(stem, ending));
            files.extend(coarser.into_iter().filter(|file| self.optional(file)));
        }
        for file in files {
            model::drawn_materials(self.library, &file).iter().for_each(|shader| self.shader(shader));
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

    pub fn file(&mut self, name: &[u8]) {
        if !self.optional(name) {
            self.missing.insert(name::fold(name));
        }
    }

    fn image(&mut self, name: &[u8]) {
        // The engine makes `$lightmap`, `*white` and `_flat` itself.
        if !matches!(name.first(), None | Some(b'$' | b'*' | b'_')) && !self.optional_image(name) {
            self.missing.insert(name::fold(name));
        }
    }
}
