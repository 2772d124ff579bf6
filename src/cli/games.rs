//! Where games are installed.

use std::path::{Path, PathBuf};

struct Game {
    /// The folder of its own files, within an installation.
    base: &'static str,
    /// Its engines, best first.
    programs: &'static [&'static str],
    /// Where installers put it. Relative paths are within the user's home.
    homes: &'static [&'static str],
}

const GAMES: [Game; 2] = [
    Game {
        base: "baseq3",
        programs: &[
            "ioquake3",
            "ioquake3.x86_64",
            "ioquake3.app/Contents/MacOS/ioquake3",
            "quake3e.x64",
            "quake3",
        ],
        homes: &[
            r"C:\Program Files (x86)\Steam\steamapps\common\Quake 3 Arena",
            r"C:\Program Files (x86)\Quake III Arena",
            r"C:\Program Files (x86)\ioquake3",
            r"C:\GOG Games\Quake III",
            "/Applications/ioquake3",
            "Library/Application Support/Quake3",
            "/usr/lib/quake3/base",
            "/usr/local/games/quake3",
            ".local/share/Steam/steamapps/common/Quake 3 Arena",
            ".q3a",
        ],
    },
    Game {
        base: "baseoa",
        programs: &["openarena", "openarena.x86_64", "OpenArena.app/Contents/MacOS/openarena"],
        homes: &[
            r"C:\Program Files (x86)\OpenArena",
            r"C:\OpenArena",
            "/Applications/OpenArena",
            "/usr/lib/openarena",
            "/usr/share/openarena",
            "/opt/openarena",
        ],
    },
];

/// The base folder of the game that `here` lies in, or else of the first that is installed.
pub fn find_base(here: &Path) -> Option<PathBuf> {
    let user = std::env::home_dir().unwrap_or_default();
    let around = here.ancestors().flat_map(|folder| GAMES.iter().map(|game| folder.join(game.base)));
    let installed =
        GAMES.iter().flat_map(|game| game.homes.iter().map(|home| user.join(home).join(game.base)));
    // Quake 3's CD spells it in capitals.
    around.chain(installed).find(|base| ["pak0.pk3", "PAK0.PK3"].iter().any(|pak| base.join(pak).is_file()))
}

/// The engine for the game folder `base`: beside it, or else where programs are kept.
pub fn find_engine(base: &Path) -> Option<PathBuf> {
    let game = GAMES
        .iter()
        .find(|game| base.file_name().is_some_and(|name| name.eq_ignore_ascii_case(game.base)))?;
    let mut folders = base.parent().map(Path::to_owned).into_iter().chain(program_folders());
    folders.find_map(|folder| game.programs.iter().find_map(|program| executable(&folder.join(program))))
}

/// The program at `path`, or else the one called `name` where programs are kept.
pub fn find_program(path: &Path, name: &str) -> Option<PathBuf> {
    executable(path).or_else(|| program_folders().iter().find_map(|folder| executable(&folder.join(name))))
}

fn program_folders() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    // Debian keeps games out of some users' PATH.
    std::env::split_paths(&path).chain(["/usr/games".into()]).filter(|folder| folder.is_absolute()).collect()
}

/// On Windows, `.exe` may be left out.
fn executable(path: &Path) -> Option<PathBuf> {
    [path.with_added_extension(std::env::consts::EXE_EXTENSION), path.to_owned()]
        .into_iter()
        .find(|file| file.is_file())
}
