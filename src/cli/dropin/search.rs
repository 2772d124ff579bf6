//! The game folders that q3map2's `-game` and `-fs_*` flags stand for.

use std::ffi::OsString;
use std::path::PathBuf;

use super::words::Words;
use crate::support::Diagnostic;

/// Those that exist, with later ones winning: a mod beats its base game, and the user's own folder the installed one.
pub fn game_folders(words: &mut Words, warnings: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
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
    let roots: Vec<_> = home.into_iter().chain(paths(words.values("-fs_basepath"))).collect();

    let installed = paths(games).flat_map(|game| roots.iter().map(move |root| root.join(&game)));
    let mut folders = Vec::new();
    for folder in installed.chain(paths(words.values("-fs_pakpath"))).flat_map(std::path::absolute) {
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
