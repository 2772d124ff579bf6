//! What a build is asked to make.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::source::Translations;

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

impl Default for Stages {
    fn default() -> Self {
        Self { vis: true, light: true, aas: true }
    }
}

/// Everything but the map's own text that a build depends on. Paths should be absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Game folders; later ones win. The folder above the map's own `maps` is searched too, and wins.
    pub bases: Vec<PathBuf>,
    /// Where outputs go; beside the map if absent.
    pub out: Option<PathBuf>,
    pub stages: Stages,
    pub profile: Profile,
    /// By the source's dialect if absent.
    pub target: Option<Target>,
    /// Threads to use; one for each core if 0.
    pub jobs: usize,
    /// Fail a map that has warnings.
    pub deny_warnings: bool,
    /// The folder of the disk cache; none is used if absent.
    pub cache: Option<PathBuf>,
    /// The cache's size cap in bytes; 4 GiB if absent.
    pub cache_limit: Option<u64>,
    /// How Call of Duty and Reflex maps are translated.
    pub(crate) translations: Translations,
}
