//! What a build is asked to make.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use base::game::{Game, GameChoice};
use base::{Code, Diagnostic};
use cache::RemoteSettings;
use mapfile::Translations;
use serde::{Deserialize, Serialize};

use crate::LightSettings;

/// The trade between build time and quality.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// Portal flood only, and coarse lightmaps
    Draft,
    /// Full VIS and direct light
    #[default]
    Default,
    /// Adds supersampling, four bounces and dirt
    Release,
}

/// The engine to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// .bsp and .aas
    Quake3,
    /// .proc and .cm
    Doom3,
    /// .proc and .cm, in Quake 4's versions
    Quake4,
}

/// The stages to run after BSP, which always runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stages {
    pub vis: bool,
    pub light: bool,
    pub aas: bool,
}

impl Stages {
    #[doc(hidden)]
    pub fn new(vis: bool, light: bool, aas: bool) -> Self {
        Self { vis, light, aas }
    }
}

impl Default for Stages {
    fn default() -> Self {
        Self { vis: true, light: true, aas: true }
    }
}

/// Everything but the map's own text that a build depends on. Paths should be absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    /// Game folders; later ones win. The folder above the map's own `maps` is searched too, and wins.
    #[serde(with = "base::any_path")]
    pub bases: Vec<PathBuf>,
    /// Where outputs go; beside the map if absent.
    #[serde(default, with = "base::any_path")]
    pub out: Option<PathBuf>,
    /// The file name that the outputs are called after, if it is not the map's own.
    #[serde(default, with = "base::any_path")]
    #[doc(hidden)]
    pub out_name: Option<PathBuf>,
    /// Bots are left out for a game that has none.
    pub stages: Stages,
    /// The user chose the stages, so bots for a game that has none are an error.
    #[serde(default)]
    #[doc(hidden)]
    pub names_stages: bool,
    pub profile: Profile,
    /// The settings of light that differ from the profile's.
    #[serde(default)]
    #[doc(hidden)]
    pub light: LightSettings,
    /// Those of a profile that the user has named, which win over `light`.
    #[serde(default)]
    #[doc(hidden)]
    pub profile_light: LightSettings,
    /// Where external lightmaps go, if not in the folder that has the map's name.
    #[serde(default, with = "base::any_path")]
    #[doc(hidden)]
    pub lightmap_folder: Option<PathBuf>,
    /// If it is absent, a game of Doom 3's family decides, or else the source's dialect.
    pub target: Option<Target>,
    /// The row of the table of games that the target follows, if it is of the target's family.
    #[serde(default)]
    pub game: GameChoice,
    /// Threads to use; one for each core if 0.
    pub jobs: usize,
    /// Fail a map that has warnings.
    pub deny_warnings: bool,
    /// Warnings with these codes are neither reported nor denied. Errors always are.
    #[serde(default)]
    pub silence: Vec<Code>,
    /// The folder of the disk cache; none is used if absent.
    #[serde(default, with = "base::any_path")]
    pub cache: Option<PathBuf>,
    /// The cache's size cap in bytes; 4 GiB if absent.
    pub cache_limit: Option<u64>,
    /// The remote cache that stands behind `cache`.
    #[doc(hidden)]
    pub remote: Option<RemoteSettings>,
    /// The bytes that maps which are built side by side may take together.
    #[doc(hidden)]
    pub memory: Option<u64>,
    /// Where two overrides cover one map, the later wins.
    #[doc(hidden)]
    pub overrides: Vec<Override>,
    /// How Call of Duty and Reflex maps are translated.
    #[doc(hidden)]
    pub translations: Translations,
    /// The real paths of archives in the game folders that the command is about to replace. They supply nothing.
    #[serde(default)]
    #[doc(hidden)]
    #[serde(with = "base::any_path")]
    pub replaced_archives: Vec<PathBuf>,
    /// Patterns for the names of game folders and packs that are left out, as by q3map2's `-fs_forbiddenpath`.
    #[serde(default)]
    #[doc(hidden)]
    pub forbidden: Vec<String>,
    /// Takes every dpk in the game folders as q3map2 does, whatever `DEPS` say.
    #[serde(default)]
    #[doc(hidden)]
    pub takes_every_pack: bool,
}

/// What differs for some of a project's maps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Override {
    /// Maps, and folders of maps: each as it is named, and by where its folder really is.
    #[serde(with = "base::any_path")]
    pub maps: Vec<PathBuf>,
    #[serde(default, with = "base::any_path")]
    pub bases: Option<Vec<PathBuf>>,
    #[serde(default, with = "base::any_path")]
    pub out: Option<PathBuf>,
    pub stages: Option<Stages>,
    /// A profile, and its own light if the user has named it.
    pub profile: Option<(Profile, LightSettings)>,
    pub light: LightSettings,
    pub target: Option<Target>,
    #[serde(default)]
    pub game: Option<GameChoice>,
    pub deny_warnings: Option<bool>,
    #[serde(default)]
    pub silence: Option<Vec<Code>>,
}

impl Settings {
    /// The row of the game, with a mod's changes.
    pub fn game(&self) -> &'static Game {
        self.game.game()
    }

    /// Whether `diagnostic` is a warning that the user does not want to hear of.
    #[doc(hidden)]
    pub fn silences(&self, diagnostic: &Diagnostic) -> bool {
        !diagnostic.is_error() && self.silence.contains(&diagnostic.code)
    }

    /// The settings of one map, with nothing left that concerns the others.
    #[doc(hidden)]
    pub fn for_map(&self, map: &Path) -> Self {
        let common = Self { overrides: Vec::new(), memory: None, ..self.clone() };
        // A link at any depth of the path may lead into an override's folder.
        let real = LazyCell::new(|| Vec::from_iter(map.ancestors().flat_map(Path::canonicalize)));
        let holds_map =
            |root: &PathBuf| map.starts_with(root) || real.iter().any(|path| path.starts_with(root));
        let applies = |entry: &&Override| entry.maps.iter().any(holds_map);
        let entries = Vec::from_iter(self.overrides.iter().filter(applies));
        let named = entries.iter().rev().find_map(|entry| entry.profile.as_ref());
        let (profile, profile_light) =
            named.map_or((self.profile, &self.profile_light), |(it, light)| (*it, light));
        let light = entries
            .iter()
            .fold(self.light.clone(), |light, entry| light.then(&entry.light))
            .then(profile_light);
        let common = Self { profile, light, profile_light: LightSettings::default(), ..common };
        entries.into_iter().cloned().fold(common, |settings, entry| Self {
            bases: entry.bases.unwrap_or(settings.bases),
            out: entry.out.or(settings.out),
            stages: entry.stages.unwrap_or(settings.stages),
            names_stages: entry.stages.is_some() || settings.names_stages,
            game: entry.game.unwrap_or(settings.game),
            target: entry.target.or(settings.target),
            deny_warnings: entry.deny_warnings.unwrap_or(settings.deny_warnings),
            silence: entry.silence.unwrap_or(settings.silence),
            ..settings
        })
    }
}
