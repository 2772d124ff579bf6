//! Where the winning copy of a game file lies. A build never asks, since its output must not depend on that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::BString;

use super::archive::Archive;
use super::search::Entry;
use super::{Library, name};

impl Library {
    pub fn is_archived(&self, name: &[u8]) -> bool {
        matches!(self.path.find(&name::fold(name)), Some(Entry::Packed(..)))
    }

    /// The names in `archive` that no file here has, in order. A damaged archive holds none.
    pub fn lacked_members(&self, archive: &Path) -> BTreeSet<BString> {
        let names = Archive::open(archive).into_iter().flat_map(|archive| archive.members.into_keys());
        names.filter(|name| self.path.find(name).is_none()).collect()
    }

    /// Nothing if it is missing, or lies in an archive.
    pub fn loose_path(&self, name: &[u8]) -> Option<PathBuf> {
        match self.path.find(&name::fold(name))? {
            Entry::Loose(file) => Some(file.path.clone()),
            Entry::Packed(..) => None,
        }
    }
}
