//! Which editor's format a source is in.

use super::tokens::Tokens;
use crate::support::Diagnostic;

/// A format of `.map` file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Quake3,
    /// Versions 1 and 2.
    Doom3,
    /// Version 3.
    Quake4,
}

impl Dialect {
    /// By the first token. What is not recognised counts as Quake 3, whose reader will say what is wrong.
    pub fn of(text: &[u8]) -> Self {
        Tokens::new(text).and_then(Self::sniff).unwrap_or(Self::Quake3)
    }

    fn sniff(mut tokens: Tokens) -> Result<Self, Diagnostic> {
        Ok(match &tokens.word()?.to_ascii_lowercase()[..] {
            b"version" if tokens.number()? == 3.0 => Self::Quake4,
            b"version" => Self::Doom3,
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
