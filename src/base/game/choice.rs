//! Which game a build is for: a row of the table, and what a mod changes in it.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::{CompileFlags, Game, MaterialKeywords, QUAKE3, SurfaceParm, marks};

/// A game as settings name it. The default is Quake 3, for want of any word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GameChoice {
    row: Option<String>,
    changes: Option<Box<Mod>>,
}

/// What a mod changes in the row that it extends.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mod {
    pub title: String,
    pub base_folder: Option<String>,
    pub home_folder: Option<String>,
    pub script_folder: Option<String>,
    pub has_bots: Option<bool>,
    /// These win over the row's own of the same name.
    pub surface_parms: BTreeMap<String, ModParm>,
    /// Likewise, for a game of Doom 3's family.
    pub keywords: BTreeMap<String, ModKeyword>,
    /// By the names in [`Limits::names`](super::Limits::names).
    pub limits: BTreeMap<String, usize>,
}

/// A mod's surfaceparm, as `config.toml` spells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModParm {
    pub contents: u32,
    pub surface: u32,
    pub nonsolid: bool,
    pub translucent: bool,
    pub detail: bool,
    /// Bevels take its surface bits.
    pub underfoot: bool,
}

/// A mod's material keyword, as `config.toml` spells it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModKeyword {
    /// The keywords that it stands for, between spaces.
    pub means: String,
    pub arguments: bool,
}

impl GameChoice {
    pub fn of(game: &Game) -> Self {
        Self { row: Some(game.name.into()), changes: None }
    }

    pub fn extending(game: &Game, changes: Mod) -> Self {
        Self { changes: Some(Box::new(changes)), ..Self::of(game) }
    }

    /// Whether a flag or a setting named the game.
    pub fn is_named(&self) -> bool {
        self.row.is_some()
    }

    /// A mod's row is made once and never freed, so that stages can hold it as they hold the table's own.
    pub fn game(&self) -> &'static Game {
        static MODS: Mutex<Vec<(GameChoice, &Game)>> = Mutex::new(Vec::new());
        let row = self.row.as_ref().and_then(|name| Game::named(name.as_bytes())).unwrap_or(&QUAKE3);
        let Some(changes) = &self.changes else { return row };
        let mut mods = MODS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, game)) = mods.iter().find(|(choice, _)| choice == self) {
            return game;
        }
        let game: &Game = Box::leak(Box::new(changes.applied_to(row)));
        mods.push((self.clone(), game));
        game
    }
}

impl Mod {
    fn applied_to(&self, row: &Game) -> Game {
        let kept = |text: &String| -> &'static str { text.clone().leak() };
        let mut game = Game { title: kept(&self.title), ..row.clone() };
        game.install.base_folder = self.base_folder.as_ref().map_or(row.install.base_folder, kept);
        game.install.home_folder = self.home_folder.as_ref().map_or(row.install.home_folder, kept);
        game.script_folder = self.script_folder.as_ref().map_or(row.script_folder, kept);
        game.has_bots = self.has_bots.unwrap_or(row.has_bots);

        let own = self.surface_parms.iter().map(|(name, parm)| (kept(name), parm.in_game(row)));
        game.surface_parms = [&[&*Vec::from_iter(own).leak()], row.surface_parms].concat().leak();
        for parm in self.surface_parms.values().filter(|parm| parm.underfoot) {
            game.bevel_surface |= parm.surface;
        }
        if let Some(rules) = &mut game.doom {
            let own = self.keywords.iter().map(|(name, keyword)| MaterialKeywords {
                names: kept(name),
                means: kept(&keyword.means),
                have_arguments: keyword.arguments,
            });
            rules.keywords = Vec::from_iter(own.chain(rules.keywords.iter().copied())).leak();
        }
        for (name, &most) in &self.limits {
            let limit = match (&mut game.doom, &**name) {
                (Some(rules), "models") => Some(&mut rules.limits.models),
                (Some(rules), "live-entities") => Some(&mut rules.limits.live_entities),
                _ => game.limits.named(name),
            };
            limit.into_iter().for_each(|limit| *limit = most);
        }
        game
    }
}

impl ModParm {
    fn in_game(self, row: &Game) -> SurfaceParm {
        let mut flags = CompileFlags::empty();
        flags.set(CompileFlags::TRANSLUCENT, self.translucent);
        flags.set(CompileFlags::DETAIL, self.detail);
        // Raven's shaders start with a bit that blocks sight, which what is seen through must lose.
        let opaque = row.surface_parm(b"nonopaque").filter(|_| self.translucent);
        SurfaceParm {
            clears_solid: self.nonsolid,
            clears_contents: opaque.map_or(0, |parm| parm.clears_contents),
            ..marks(self.contents, self.surface, flags)
        }
    }
}
