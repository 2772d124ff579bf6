//! How maps and archives lie among the game folders. Paths are compared by where they really lead.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::build::own_game_folder;
use crate::daemon::has_extension;

/// Whether `map`'s own game folder is one of `folders`, or a `.pk3dir` in one.
pub fn lies_inside(map: &Path, folders: &[PathBuf]) -> bool {
    let mut places = real_entries(folders, &["pk3dir"]);
    places.extend(folders.iter().flat_map(|folder| folder.canonicalize()));
    let names = [map.to_owned()].into_iter().chain(map.canonicalize());
    names.filter_map(|map| own_game_folder(&map)?.canonicalize().ok()).any(|own| places.contains(&own))
}

/// The real paths of those of `archives` that a search of `folders` would read.
pub fn searched(archives: impl IntoIterator<Item = PathBuf>, folders: &[PathBuf]) -> Vec<PathBuf> {
    let found = real_entries(folders, &["pk3", "pk4"]);
    archives.into_iter().flat_map(|path| path.canonicalize()).filter(|real| found.contains(real)).collect()
}

fn real_entries(folders: &[PathBuf], extensions: &[&str]) -> BTreeSet<PathBuf> {
    let entries = BTreeSet::from_iter(folders).into_iter().flat_map(|folder| folder.read_dir()).flatten();
    let paths = entries.flatten().map(|entry| entry.path());
    paths.filter(|path| has_extension(path, extensions)).flat_map(|path| path.canonicalize()).collect()
}
