//! The settings that add the map's game folder to an engine's search path, and take nothing away from it.
//!
//! An engine looks for game folders in a few roots, each of which is a setting. `fs_steampath` is never used, since
//! that is how it finds Steam's copy of the game on Windows.

use std::ffi::OsString;
use std::path::Path;

use assets::installation::game_of;
use base::game::Game;
use bstr::ByteSlice;
use pipeline::Settings;

use super::engine::Engine;

/// The version that Quake3e and its forks give, and which their programs therefore hold.
const QUAKE3E_VERSION: &str = "Q3 1.32e";

/// The names of DarkPlaces, Qfusion and Dæmon, and of their games.
const OTHER_LINES: [&str; 8] =
    ["darkplaces", "nexuiz", "xonotic", "qfusion", "warsow", "warfork", "daemon", "unvanquished"];

/// Whether the engine has neither Quake 3's settings nor its console. Either the program's name or the game can tell.
pub fn is_of_another_line(program: &Path, game: &Game) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let mut names = [&*name, game.name].into_iter().chain(game.install.engines.iter().copied());
    names.any(|name| OTHER_LINES.iter().any(|other| name.starts_with(other)))
}

/// The lines of engines that differ in their settings.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Ioquake3,
    Quake3e,
}

impl Family {
    /// The name tells for a script that starts the engine, and the content for an engine that has been renamed.
    pub fn of(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_ascii_lowercase();
        let is_quake3e = name.as_encoded_bytes().contains_str("quake3e")
            || std::fs::read(program).is_ok_and(|bytes| bytes.contains_str(QUAKE3E_VERSION));
        if is_quake3e { Self::Quake3e } else { Self::Ioquake3 }
    }
}

/// The names and values of the settings that make the engine read `folder`.
pub fn adding(
    folder: &Path,
    engine: &Engine,
    family: Family,
    settings: &Settings,
) -> Vec<(&'static str, OsString)> {
    let (root, name) = (folder.parent().unwrap_or(folder), folder.file_name().unwrap_or_default());
    let installed = engine.program.parent().unwrap_or(&engine.program);
    let game = settings.bases.iter().find_map(|base| game_of(base)).unwrap_or(settings.game());
    let base = game.install.base_folder;
    let is_set = |setting: &str| engine.arguments.iter().any(|word| word.eq_ignore_ascii_case(setting));
    let (spare_root, game_folders) = match family {
        Family::Ioquake3 => {
            let is_gog = |path: &Path| {
                path.iter().any(|it| it.to_ascii_lowercase().as_encoded_bytes().starts_with(b"gog "))
            };
            let needs_gog = is_set("fs_gogpath") || settings.bases.iter().any(|base| is_gog(base));
            (Some(if needs_gog { "fs_microsoftstorepath" } else { "fs_gogpath" }), name.to_owned())
        }
        Family::Quake3e => {
            let home = std::env::home_dir().unwrap_or_default().join(base::game::QUAKE3.install.home_folder);
            let is_searched = root == installed || (cfg!(target_os = "linux") && root == home);
            // It has no root to spare, so it gives up one that does not hold the game.
            let needs_basepath = is_set("fs_basepath") || installed.join(base).is_dir();
            let spare = if needs_basepath { "fs_homepath" } else { "fs_basepath" };
            // Its `fs_basegame` is a list, which takes the place of the base game.
            let list = if name.eq_ignore_ascii_case(base) { vec![name] } else { vec![base.as_ref(), name] };
            ((!is_searched).then_some(spare), list.join("/".as_ref()))
        }
    };
    spare_root
        .map(|setting| (setting, root.into()))
        .into_iter()
        .chain([("fs_basegame", game_folders)])
        .collect()
}
