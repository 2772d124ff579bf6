//! Which editor's format a source is in. Each family of formats has a folder here, with a `read` and a `write`.

pub mod cod4;
pub mod id;
pub mod reflex;

use base::Diagnostic;

use crate::lines;
use crate::tokens::Tokens;

/// A format of `.map` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Dialect {
    /// Quake 3: axial, Valve 220 or brush primitives
    Quake3,
    /// Doom 3: versions 1 and 2, and Valve 220
    Doom3,
    /// Quake 4: version 3
    Quake4,
    /// Call of Duty 4: iwmap 4
    Cod4,
    /// Reflex Arena: versions 6 and 8
    Reflex,
}

impl Dialect {
    /// Tells the dialect by the first token, or else by an editor's comment above it. What is not recognised counts
    /// as Quake 3, whose reader will say what is wrong.
    pub fn of(text: &[u8]) -> Self {
        match Tokens::new(text).and_then(Self::sniff).unwrap_or(Self::Quake3) {
            Self::Quake3 if Self::is_labelled_doom(text) => Self::Doom3,
            dialect => dialect,
        }
    }

    /// Whether TrenchBroom's opening comments name Doom 3, whose Valve 220 maps look like Quake 3's in all else.
    pub(super) fn is_labelled_doom(text: &[u8]) -> bool {
        let filled = lines(base::without_byte_order_mark(text)).map(<[u8]>::trim_ascii);
        filled.filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix(b"//")).any(|comment| {
            let letters =
                comment.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase);
            let start = Vec::from_iter(letters.take(16));
            start.starts_with(b"game:doom3") || start.starts_with(b"format:doom3")
        })
    }

    pub fn is_doom(self) -> bool {
        matches!(self, Self::Doom3 | Self::Quake4)
    }

    /// Whether it is of a game that no target is for, so that it is built under Quake 3's names.
    pub fn is_foreign(self) -> bool {
        matches!(self, Self::Cod4 | Self::Reflex)
    }

    fn sniff(mut tokens: Tokens) -> Result<Self, Diagnostic> {
        Ok(match &tokens.word()?.to_ascii_lowercase()[..] {
            b"version" if tokens.number()? == 3.0 => Self::Quake4,
            b"version" => Self::Doom3,
            b"iwmap" => Self::Cod4,
            b"reflex" => Self::Reflex,
            _ => Self::by_first_primitive(tokens)?,
        })
    }

    /// Doom 3's version 1 has no header.
    fn by_first_primitive(mut tokens: Tokens) -> Result<Self, Diagnostic> {
        while tokens.peek()? == b'"' {
            tokens.word()?;
        }
        tokens.expect("{")?;
        let kind = tokens.word()?.to_ascii_lowercase();
        Ok(if matches!(&kind[..], b"brushdef2" | b"brushdef3" | b"patchdef3") {
            Self::Doom3
        } else {
            Self::Quake3
        })
    }
}
