//! Where the winning copy of a game file lies. A build never asks, since its output must not depend on that.

use std::path::PathBuf;

use super::search::Entry;
use super::{Library, name};

impl Library {
    pub fn is_archived(&self, name: &[u8]) -> bool {
        matches!(self.path.find(&name::fold(name)), Some(Entry::Packed(..)))
    }

    /// Nothing if it is missing, or lies in an archive.
    pub fn loose_path(&self, name: &[u8]) -> Option<PathBuf> {
        match self.path.find(&name::fold(name))? {
            Entry::Loose(file) => Some(file.path.clone()),
            Entry::Packed(..) => None,
        }
    }
}
