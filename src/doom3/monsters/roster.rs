//! Which sizes of monster a map calls for, and the entities that each must serve.

use assets::{EntityDef, GameFiles};
use base::{Code, Diagnostic};
use bstr::ByteSlice;
use glam::DVec3;
use mapfile::{Keys, Scene};
use rustc_hash::FxHashMap;

use super::extent::Extent;
use super::size::{Size, SizeName};
use crate::Engine;

/// The entityDef that lists the sizes.
const SIZES: &[u8] = b"aas_types";

/// The flood starts at these too, for a size with `playerFlood`.
const PLAYER_SEEDS: [&str; 3] = ["info_player_start", "info_player_deathmatch", "func_teleporter"];

/// An entity at which the flood starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Seed {
    pub entity: usize,
    pub class: String,
    pub origin: DVec3,
    /// It is absent for a player's place.
    pub monster: Option<Monster>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Monster {
    /// Its own box, which may be smaller than its size's.
    pub bounds: Option<Extent>,
    pub flies: bool,
}

/// One size, and all in the map that use it.
#[derive(Clone, Debug, PartialEq)]
pub struct Herd {
    pub(super) size: Size,
    pub(super) seeds: Vec<Seed>,
    /// Where the player may start.
    pub(super) starts: Vec<DVec3>,
}

impl Herd {
    pub fn name(&self) -> SizeName {
        self.size.name
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    /// Each gets a file.
    pub herds: Vec<Herd>,
    pub warnings: Vec<Diagnostic>,
}

/// The few keys of a class that navigation reads.
fn class_keys(def: &EntityDef) -> Keys {
    let wanted = ["use_aas", "mins", "maxs", "size", "fly_speed", "fly_offset", "flying"];
    let pairs = wanted.iter().filter_map(|key| def.pairs.get_key_value(key.as_bytes().as_bstr()));
    pairs.map(|(key, value)| (key.clone(), value.clone())).collect()
}

impl Roster {
    /// Looks up the classes of the `kept` entities of `scene`.
    pub fn call(
        scene: &Scene,
        kept: &[usize],
        game_files: &GameFiles,
        engine: Engine,
    ) -> Result<Self, Diagnostic> {
        let mut roster = Self::default();
        let origins = |class: &str| {
            let keys = kept.iter().map(|&at| &scene.entities[at].keys);
            Vec::from_iter(keys.filter(|keys| keys.class() == class).map(|keys| keys.origin()))
        };
        let starts = Some(origins(PLAYER_SEEDS[0])).filter(|starts| !starts.is_empty());
        let starts = starts.unwrap_or_else(|| origins(PLAYER_SEEDS[1]));
        roster.add_sizes(game_files, &starts)?;
        let mut classes = FxHashMap::default();
        for &entity in kept {
            let (own, class) = (&scene.entities[entity].keys, scene.entities[entity].keys.class());
            if !classes.contains_key(class) {
                let def = game_files.entity_def(class);
                let is_named_monster =
                    ["monster_", "char_", "atdm:ai_"].iter().any(|it| class.starts_with_str(it));
                let keys = class_keys(&def);
                // Other classes' faults are the game's to tell, unless they may hide a monster.
                roster.note(&def, is_named_monster || keys.get("use_aas").is_some())?;
                if is_named_monster && def.place.is_none() {
                    let message = format!("no def file defines {class}, so it gets no navigation");
                    let warning = Diagnostic::warning(Code::MissingDef, message)
                        .hint("check the name, and that --base names the game's folder");
                    roster.warnings.push(scene.locate(warning.about(class), entity, None));
                }
                classes.insert(class, keys);
            }
            let warning = roster.enrol(entity, own, &classes[class], engine);
            roster.warnings.extend(warning.map(|warning| scene.locate(warning.about(class), entity, None)));
        }
        // Quake 4's own compiler writes an empty file for each size that is not used.
        roster.herds.retain(|herd| engine == Engine::Quake4 || !herd.seeds.is_empty());
        Ok(roster)
    }

    /// Fails if `def` is damaged, and keeps its warning if it `matters`.
    fn note(&mut self, def: &EntityDef, matters: bool) -> Result<(), Diagnostic> {
        match &def.problem {
            Some(error) if error.is_error() => return Err(error.clone()),
            warning => self.warnings.extend(warning.clone().filter(|_| matters)),
        }
        Ok(())
    }

    /// Whether the game's files say which sizes there are.
    pub fn has_sizes(game_files: &GameFiles) -> bool {
        game_files.entity_def(SIZES).place.is_some()
    }

    fn add_sizes(&mut self, game_files: &GameFiles, starts: &[DVec3]) -> Result<(), Diagnostic> {
        let types = game_files.entity_def(SIZES);
        self.note(&types, true)?;
        for (_, name) in types.pairs.iter().filter(|(key, name)| key.starts_with(b"type") && !name.is_empty())
        {
            let def = game_files.entity_def(name);
            self.note(&def, true)?;
            let why = match SizeName::new(name) {
                _ if self.herds.iter().any(|herd| herd.name().is(name)) => continue,
                Some(name) if def.place.is_some() => {
                    let size = Size::new(name, &def)?;
                    self.herds.push(Herd { size, seeds: Vec::new(), starts: starts.to_vec() });
                    continue;
                }
                Some(_) => "no def file defines it",
                None => "its name must be `aas` and then up to 29 letters, digits or underscores",
            };
            let message = format!("the monster size {name} gets no navigation: {why}");
            self.warnings.push(types.locate(Diagnostic::warning(Code::MissingDef, message)));
        }
        Ok(())
    }

    /// Adds an entity to the herds that it seeds. As in the game, its `own` keys beat those of its `class`.
    fn enrol(&mut self, entity: usize, own: &Keys, class: &Keys, engine: Engine) -> Option<Diagnostic> {
        let seed = |monster| Seed { entity, class: own.class().to_string(), origin: own.origin(), monster };
        if PLAYER_SEEDS.iter().any(|name| own.class() == name) && own.get("origin").is_some() {
            let herds = self.herds.iter_mut().filter(|herd| herd.size.floods_from_players);
            herds.for_each(|herd| herd.seeds.push(seed(None)));
        }
        let get = |key| own.get(key).or(class.get(key));
        let name = get("use_aas").filter(|name| !name.is_empty())?;
        let Some(herd) = self.herds.iter_mut().find(|herd| herd.name().is(name)) else {
            let message =
                format!("this {} uses {name}, which is not among the sizes in aas_types", own.class());
            return Some(Diagnostic::warning(Code::MissingDef, message).hint("it cannot plan a route"));
        };
        let vector = |key| own.vector(key).or(class.vector(key));
        let centred = |size: DVec3| Extent { min: size.with_z(0.0) * -0.5, max: (size * 0.5).with_z(size.z) };
        let bounds = vector("mins").zip(vector("maxs")).map(|(min, max)| Extent { min, max });
        let bounds = bounds.or(vector("size").map(centred));
        // Only its script knows whether it flies, so this goes by the signs that the games' own flyers have.
        let flies = match engine {
            Engine::Doom3 => get("fly_speed fly_offset").is_some() || own.class().contains_str("flying"),
            // Every actor of Quake 4 has those two keys.
            Engine::Quake4 => own.number("flying").or(class.number("flying")).is_some_and(|it| it != 0.0),
        };
        herd.seeds.push(seed(Some(Monster { bounds, flies })));
        bounds.filter(|bounds| bounds.union(herd.size.bounds) != herd.size.bounds).map(|_| {
            let message = format!("this {} is larger than the box of {name}", own.class());
            Diagnostic::warning(Code::MonsterTooLarge, message)
                .hint("the game stops when it spawns; give it a larger `use_aas`")
        })
    }
}
