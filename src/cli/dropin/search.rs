//! The game folders that q3map2's `-game` and `-fs_*` flags stand for.

use std::ffi::OsString;
use std::path::PathBuf;

use base::game::GameChoice;
use base::{Code, Diagnostic};
use pipeline::Settings;
use workflow::Failure;

use super::setup;
use super::words::Flags;

pub struct Search {
    pub game: GameChoice,
    /// The folders that exist. Later ones win: a mod beats its base game, and the user's own folder the installed one.
    pub folders: Vec<PathBuf>,
    /// The folder that the game is installed in.
    pub engine: Option<PathBuf>,
    forbidden: Vec<String>,
    /// Whether the flags say where the game is, and so leave nothing to `DEPS`.
    names_paths: bool,
}

impl Search {
    /// Makes a build with `settings` search as q3map2 would. The flags win over the settings file.
    pub fn apply(&self, settings: &mut Settings) {
        settings.bases.extend_from_slice(&self.folders);
        settings.game = self.game.clone();
        for entry in &mut settings.overrides {
            entry.bases.iter_mut().for_each(|bases| bases.extend_from_slice(&self.folders));
            entry.game = None;
        }
        settings.forbidden = self.forbidden.clone();
        settings.takes_every_pack = self.names_paths;
    }
}

pub fn game_folders(flags: &mut Flags, warnings: &mut Vec<Diagnostic>) -> Result<Search, Failure> {
    let context = setup::context(&flags.file)?;
    let mut game = context.game_of(&setup::bsp_of(&flags.file).with_extension("map"), None)?;
    for name in flags.values("-game") {
        game = context.game_named("-game", &name.to_string_lossy())?;
    }
    if game.game().doom.is_some() {
        let error = Diagnostic::error(
            Code::UnsupportedGame,
            format!("q3map2 does not compile for {}", game.game().title),
        );
        return Err(Failure::usage(error.hint("use `hotbrush build`")));
    }
    let install = &game.game().install;
    let mods = flags.values("-fs_game");
    let mut games = mods.clone();
    games.push(flags.value("-fs_basegame").unwrap_or(install.base_folder.into()));

    let home = flags.value("-fs_home").map(PathBuf::from).or(std::env::home_dir().filter(|_| cfg!(unix)));
    let home_base = flags.value("-fs_homebase").unwrap_or(install.home_folder.into());
    let home = flags.value("-fs_homepath").map(PathBuf::from).or(home.map(|home| home.join(home_base)));
    let home = if flags.flag("-fs_nohomepath") { None } else { home };
    let mut engines: Vec<_> = paths(flags.values("-fs_basepath")).collect();
    if flags.flag("-fs_nobasepath") {
        engines.clear();
    }
    for engine in engines.iter().filter(|engine| !engine.is_dir()) {
        let message = format!("-fs_basepath {} is not a folder", engine.display());
        warnings
            .push(Diagnostic::warning(Code::MissingBase, message).hint("set the game's path in the editor"));
    }
    let roots: Vec<_> = home.iter().chain(&engines).collect();
    for name in paths(mods).filter(|name| !roots.iter().any(|root| root.join(name).is_dir())) {
        let message = format!("-fs_game {} is not a folder in the game's path or home path", name.display());
        warnings
            .push(Diagnostic::warning(Code::MissingBase, message).hint("check its name, and -fs_basepath"));
    }

    let installed = paths(games).flat_map(|game| roots.iter().map(move |root| root.join(&game)));
    let pack_paths = Vec::from_iter(paths(flags.values("-fs_pakpath")));
    for path in pack_paths.iter().filter(|path| !path.is_dir()) {
        let message = format!("-fs_pakpath {} is not a folder", path.display());
        warnings.push(
            Diagnostic::warning(Code::MissingBase, message)
                .hint("it names a pack's folder, or the one above"),
        );
    }
    let names_paths = !(engines.is_empty() && pack_paths.is_empty());
    let forbidden = flags.values("-fs_forbiddenpath").iter().map(|it| it.to_string_lossy().into()).collect();
    let folders = [existing(pack_paths.into_iter()), existing(installed)].concat();
    Ok(Search { game, folders, engine: engines.into_iter().next(), forbidden, names_paths })
}

/// The `candidates` that exist, each once. They are reversed, since q3map2 lets the first win.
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
