//! What one build makes, in finer detail than a profile gives it.

use serde::{Deserialize, Serialize};

use super::{Profile, Stages};

/// The stages and their quality. A map's builds may each follow another, and still reuse each other's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub stages: Stages,
    /// The usual distance between lightmap samples, in units.
    pub spacing: u32,
    /// VIS hides only what a portal flood can.
    pub flood: bool,
    pub light: LightRecipe,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LightRecipe {
    pub supersample: bool,
    /// Blur direct light by one sample.
    pub filter: bool,
    pub bounces: u8,
    pub dirt: bool,
    pub grid: bool,
}

impl Recipe {
    pub fn new(profile: Profile, stages: Stages) -> Self {
        let (draft, release) = (profile == Profile::Draft, profile == Profile::Release);
        let bounces = if release { 4 } else { 0 };
        let light = LightRecipe { supersample: release, filter: false, bounces, dirt: release, grid: true };
        Self { stages, spacing: if draft { 64 } else { 16 }, flood: draft, light }
    }
}

impl LightRecipe {
    /// Whether slow passes follow direct light.
    pub fn is_refined(self) -> bool {
        self.bounces > 0 || self.dirt
    }
}
