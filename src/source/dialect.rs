//! Which editor's format a source is in.

use super::tokens::Tokens;
use crate::support::Diagnostic;

/// A format of `.map` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Dialect {
    /// Quake 3: axial, Valve 220 or brush primitives
    Quake3,
    /// Doom 3: versions 1 and 2
    Doom3,
    /// Quake 4: version 3
    Quake4,
    /// Call of Duty 4: iwmap 4
    Cod4,
    /// Reflex Arena: versions 6 and 8
    Reflex,
}

impl Dialect {
    /// By the first token. What is not recognised counts as Quake 3, whose reader will say what is wrong.
    pub fn of(text: &[u8]) -> Self {
        Tokens::new(text).and_then(Self::sniff).unwrap_or(Self::Quake3)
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
