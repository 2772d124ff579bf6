//! The game folders that q3map2's `-game` and `-fs_*` flags stand for.

use std::ffi::OsString;
use std::path::PathBuf;

use super::words::Words;
use crate::support::Diagnostic;

pub struct Search {
    /// Those that exist, with later ones winning: a mod beats its base game, and the user's own folder the installed one.
    pub folders: Vec<PathBuf>,
    /// The game's and the mod's, which players have.
    pub shipped: Vec<PathBuf>,
    /// The folder that the game is installed in.
    pub engine: Option<PathBuf>,
}

pub fn game_folders(words: &mut Words, warnings: &mut Vec<Diagnostic>) -> Search {
    let game = words.value("-game").unwrap_or("quake3".into()).to_ascii_lowercase();
    let (base_game, home_base) = if game == "oa" { ("baseoa", ".openarena") } else { ("baseq3", ".q3a") };
    if game != "oa" && game != "quake3" {
        let message = format!("-game {} is not supported: the output is for Quake 3", game.display());
        warnings.push(Diagnostic::warning("ignored-flag", message));
    }
    let mut games = words.values("-fs_game");
    games.push(words.value("-fs_basegame").unwrap_or(base_game.into()));

    let home = words.value("-fs_home").map(PathBuf::from).or(std::env::home_dir().filter(|_| cfg!(unix)));
    let home_base = words.value("-fs_homebase").unwrap_or(home_base.into());
    let home = words.value("-fs_homepath").map(PathBuf::from).or(home.map(|home| home.join(home_base)));
    let engines: Vec<_> = paths(words.values("-fs_basepath")).collect();
    for engine in engines.iter().filter(|engine| !engine.is_dir()) {
        let message = format!("-fs_basepath {} is not a folder", engine.display());
        warnings.push(Diagnostic::warning("missing-base", message).hint("set the game's path in the editor"));
    }
    let roots: Vec<_> = home.iter().chain(&engines).collect();

    let installed = paths(games).flat_map(|game| roots.iter().map(move |root| root.join(&game)));
    let shipped = existing(installed);
    let folders = [existing(paths(words.values("-fs_pakpath"))), shipped.clone()].concat();
    Search { folders, shipped, engine: engines.into_iter().next() }
}

/// Each once, and the first last.
fn existing(candidates: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for folder in candidates.flat_map(std::path::absolute) {
        if folder.is_dir() && !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    folders.reverse();
    folders
}

/// Editors pass an empty word for a variable that is not set.
fn paths(words: Vec<OsString>) -> impl Iterator<Item = PathBuf> {
    words.into_iter().filter(|word| !word.is_empty()).map(PathBuf::from)
}
