//! `.skin` files, which give a model other shaders.

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::assets::{Library, name, text};
use crate::support::Diagnostic;

/// New shaders, by the name of a part or of its old shader.
#[derive(Default)]
pub struct Skin(FxHashMap<BString, BString>);

impl Skin {
    /// The skin that an MD3 wears unless told otherwise. `head.md3` and `head_1.md3` share one.
    pub fn default_for(library: &Library, model: &[u8]) -> Self {
        let stem = name::stem(model);
        let (folder, last) = name::split(&stem);
        let family = name::join(folder, last.rsplit_once_str("_").map_or(last, |(family, _)| family));
        library.read(&name::join(&family, "_default.skin")).map(|text| Self::parse(&text)).unwrap_or_default()
    }

    /// The skin that `_skin` names: `MODEL_NAME.skin`, or for a number `MODEL.md3_N.skin`.
    pub fn chosen(library: &Library, model: &[u8], skin: &[u8]) -> Result<Self, Diagnostic> {
        if skin.is_empty() {
            return Ok(Self::default());
        }
        let stem = name::stem(model);
        let start = if skin.iter().all(u8::is_ascii_digit) { model } else { &stem };
        let file = BString::from([start, b"_", skin, b".skin"].concat());
        let missing = || Diagnostic::warning("missing-skin", format!("there is no skin {file}"));
        library.read(&file).map(|text| Self::parse(&text)).ok_or_else(missing)
    }

    /// Lines are `from,to` or `replace from to`; the first for a name counts.
    fn parse(text: &[u8]) -> Self {
        let mut skin = Self::default();
        for line in text::statements(&text.replace(",", " "), 1) {
            let (from, to) = match line.arguments[..] {
                [from, to] if line.is("replace") => (from, to),
                [to, ..] => (line.keyword, to),
                [] => continue,
            };
            skin.0.entry(name::fold(from)).or_insert_with(|| to.into());
        }
        skin
    }

    pub fn shader_for(&self, part: &[u8]) -> Option<&BString> {
        self.0.get(&name::fold(part))
    }

    /// A part's shader under this skin. A skin hides the parts that it does not mention.
    pub fn dress(&self, part: &[u8], material: BString) -> Option<BString> {
        if self.0.is_empty() {
            return Some(material);
        }
        self.shader_for(&material).or_else(|| self.shader_for(part)).map(|shader| name::stem(shader))
    }
}
