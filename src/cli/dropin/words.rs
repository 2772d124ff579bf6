//! A command line in the older tools' style: options of one dash, in any order and any letter case.
//!
//! Each word is taken out as it is understood, so what is left at the end is what to warn of.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::cli::Failure;
use crate::daemon::has_extension;
use crate::support::Diagnostic;

pub struct Words(Vec<OsString>);

impl Words {
    pub fn new(words: Vec<OsString>) -> Self {
        Self(words)
    }

    /// Whether any of `names`, which are parted by spaces, was given.
    pub fn flag(&mut self, names: &str) -> bool {
        self.0.extract_if(.., |word| is_among(word, names)).count() > 0
    }

    /// The word after each use of `names`.
    pub fn values(&mut self, names: &str) -> Vec<OsString> {
        let take = || {
            let at = self.0.windows(2).position(|pair| is_among(&pair[0], names))?;
            self.0.drain(at..at + 2).next_back()
        };
        std::iter::from_fn(take).collect()
    }

    /// The last use wins.
    pub fn value(&mut self, names: &str) -> Option<OsString> {
        self.values(names).pop()
    }

    pub fn number<T: FromStr>(&mut self, names: &str) -> Result<Option<T>, Failure> {
        let parse = |word: OsString| {
            let name = names.split(' ').next().unwrap_or_default();
            let message = format!("{name} needs a whole number within its range, not {}", word.display());
            word.to_str().and_then(|text| text.parse().ok()).ok_or_else(|| bad_usage(message))
        };
        self.value(names).map(parse).transpose()
    }

    /// The last word with one of `extensions`, or else the very last, as an absolute path.
    pub fn file(&mut self, extensions: &[&str]) -> Result<PathBuf, Failure> {
        let named = self.0.iter().rposition(|word| has_extension(Path::new(word), extensions));
        let last = self.0.len().checked_sub(1).filter(|&last| !is_option(&self.0[last]));
        let word = self.0.remove(named.or(last).ok_or_else(|| bad_usage("no file is named"))?);
        std::path::absolute(&word).map_err(|error| bad_usage(format!("{}: {error}", word.display())))
    }

    /// Refuses the command if it asks for one of `modes`: to compile instead would overwrite the user's files.
    pub fn refuse(&self, modes: &str) -> Result<(), Failure> {
        match self.0.iter().find(|word| is_among(word, modes)) {
            Some(mode) => Err(bad_usage(format!("{} is not supported", mode.display()))),
            None => Ok(()),
        }
    }

    /// A warning for each option that is left, with its values.
    pub fn unused(self) -> Vec<Diagnostic> {
        let warn = |words: &[OsString]| {
            let option = words.join(OsStr::new(" "));
            Diagnostic::warning(
                "ignored-flag",
                format!("{} is not supported, and is ignored", option.display()),
            )
        };
        self.0.chunk_by(|_, next| !is_option(next)).map(warn).collect()
    }
}

pub fn bad_usage(message: impl Into<String>) -> Failure {
    Failure::usage(Diagnostic::error("bad-usage", message).hint("--help lists the flags"))
}

fn is_among(word: &OsStr, names: &str) -> bool {
    names.split(' ').any(|name| word.eq_ignore_ascii_case(name))
}

/// A negative number is not one.
fn is_option(word: &OsStr) -> bool {
    matches!(word.as_encoded_bytes(), [b'-', next, ..] if !next.is_ascii_digit() && *next != b'.')
}
