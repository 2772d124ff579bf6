//! From a Quake 3 scene to another game's: the tables, read backwards.

use std::sync::Arc;

use assets::standin::StandIn;
use assets::{CompileFlags, GameFiles, contents};
use bstr::{BString, ByteSlice};
use glam::DVec3;

use super::doom3_entities::{SHARED_CLASSES, armed};
use super::links::Links;
use super::portable_light::{PortableLight, is_linear};
use super::rules::{Rules, split_variant};
use super::{KEPT, REFLEX_KEYS, Remap, Summary, Translations, doom3, is_among, lift, retextured};
use crate::placement::angles_of;
use crate::{Dialect, Entity, Keys, MapPrimitive, Scene, spell};

/// The classes of Quake 3 that Call of Duty has under the same name.
const COD4_CLASSES: &str =
    "worldspawn light func_group info_null info_player_start misc_model trigger_hurt trigger_multiple";
/// What Quake 3's mappers aim a teleporter or a jump pad at.
const PLACES: &str =
    "target_position target_push target_teleporter info_notnull info_null misc_teleporter_dest";

struct Exporter<'a> {
    rules: Rules<'a>,
    game_files: &'a GameFiles,
    summary: &'a mut Summary,
    links: Links<'a>,
    /// The name of each entity, which only Doom 3 needs.
    names: Vec<BString>,
}

/// Gives a Quake 3 scene the names of another game. `game_files` tells tools, skies and liquids from other shaders.
/// What is lost is added to `summary`.
pub fn export(
    scene: &Scene,
    to: Dialect,
    settings: &Translations,
    game_files: &GameFiles,
    summary: &mut Summary,
) -> Vec<Entity> {
    let (links, names) = (Links::new(scene), if to.is_doom() { doom3::names(scene) } else { Vec::new() });
    let mut exporter = Exporter { rules: settings.rules(to), game_files, summary, links, names };
    let mut entities: Vec<Entity> = Vec::new();
    for (number, old) in scene.entities.iter().enumerate() {
        let pivoted = (to.is_doom() && number > 0 && !is_group(old.keys.class()))
            .then(|| doom3::pivoted(old, game_files))
            .flatten();
        let old = pivoted.as_ref().unwrap_or(old);
        let keys = exporter.keys(old, number);
        let is_volume = old.keys.class().starts_with(b"trigger_");
        // What is lost of a door is only that it moves.
        let joins_world = keys.is_none() && !is_volume && !old.keys.class().starts_with(b"_");
        let primitives = old.primitives.iter().filter(|_| keys.is_some() || joins_world);
        let primitives: Vec<_> =
            primitives.filter_map(|primitive| exporter.primitive(primitive, is_volume)).collect();
        match (keys, entities.first_mut()) {
            (Some(_), Some(_)) if primitives.is_empty() && !old.primitives.is_empty() => {
                exporter.summary.add("entities", old.keys.class())
            }
            (Some(keys), _) => entities.push(Entity { keys: Arc::new(keys), primitives, ..old.clone() }),
            (None, Some(world)) => world.primitives.extend(primitives),
            (None, None) => {}
        }
        entities.extend(exporter.marker(old, number));
    }
    entities
}

/// Whether the brushes of this class are the world's. Doom 3 would make them a model, which does not seal.
fn is_group(class: &[u8]) -> bool {
    matches!(class, b"func_group" | b"group_info")
}

impl Exporter<'_> {
    /// Translates an entity's keys, or gives `None` if the game has no such class.
    fn keys(&mut self, Entity { keys: old, primitives, .. }: &Entity, number: usize) -> Option<Keys> {
        let dialect = self.rules.dialect;
        let is_aim_of = |class| primitives.is_empty() && self.links.is_target_of(old, class);
        let class: &[u8] = match &**old.class() {
            class if dialect == Dialect::Cod4 || dialect.is_doom() && !is_among(PLACES, class) => class,
            class if dialect == Dialect::Reflex && self.is_more_than_a_place(class) => class,
            _ if is_aim_of("trigger_teleport") => b"misc_teleporter_dest",
            _ if is_aim_of("trigger_push") => b"target_position",
            class if dialect.is_doom() => class,
            b"info_player_start" => b"info_player_deathmatch",
            b"info_notnull" | b"info_null" => b"target_position",
            class => class,
        };
        let theirs = self.rules.entities.reverse(class);
        let mut keys = match (class, dialect) {
            (b"light", _) => self.light(old),
            _ if is_group(class) && dialect != Dialect::Cod4 => return None,
            (_, Dialect::Reflex) if theirs.is_none() && class != b"worldspawn" => {
                self.summary.add("entities", class);
                return None;
            }
            (_, Dialect::Reflex) => self.properties(old),
            (b"worldspawn", Dialect::Cod4) => old
                .get("ambient")
                .map_or(Keys::clone(old), |ambient| old.without("ambient").with("_ambient", ambient)),
            _ => Keys::clone(old),
        };
        if (theirs.is_some() || dialect.is_doom()) && lift(class) > 0.0 {
            keys = keys.with("origin", spell((old.origin() - DVec3::Z * lift(class)).to_array()));
        }
        if !dialect.is_doom() && primitives.is_empty() && old.get("angle").is_some() {
            keys = keys.without("angle").with("angles", spell(angles_of(old).to_array()));
        }
        if dialect.is_doom() && class != b"worldspawn" {
            let (name, targets) = (self.names[number].clone(), self.links.targets(&keys));
            keys = doom3::targeting(keys, targets.iter().map(|&target| &self.names[target]));
            keys =
                doom3::faced(keys, !primitives.is_empty()).without("targetname").with("name", name.clone());
            // One with brushes is its own model.
            keys = if primitives.is_empty() { keys } else { keys.with("model", name) };
        }
        let (class, variant) = match theirs {
            None if dialect == Dialect::Reflex => (&b"WorldSpawn"[..], None),
            None => (&**old.get("classname").unwrap_or_default(), None),
            Some(theirs) => split_variant(theirs),
        };
        let shared = if dialect.is_doom() { SHARED_CLASSES } else { COD4_CLASSES };
        if dialect != Dialect::Reflex && theirs.is_none() && !is_among(shared, class) {
            self.summary.add(KEPT, class);
        }
        if dialect.is_doom() {
            keys = armed(keys, class, self.links.aim(old));
        }
        keys = keys.with("classname", class);
        Some(match (class, variant) {
            (b"Pickup", Some(kind)) => keys.with_property("pickupType", "UInt8", kind),
            (b"PlayerSpawn", Some(team)) => {
                let other = if team == b"teamA" { "teamB" } else { "teamA" };
                keys.with_property(other, "Bool8", "0").with_property("modeFFA", "Bool8", "0")
            }
            (b"info_player_team", Some(team)) => keys.with("team", team),
            (b"Target", Some(b"WorldSpawn")) => keys.with_property("name", "String32", "end"),
            (b"WorldSpawn", _) => keys.with_property("targetGameOverCamera", "String32", "end"),
            _ => keys,
        })
    }

    /// Whether Reflex has something other than a `Target` for this class.
    fn is_more_than_a_place(&self, class: &[u8]) -> bool {
        self.rules.entities.reverse(class).is_some_and(|theirs| split_variant(theirs).0 != b"Target")
    }

    /// Reflex aims only at a `Target`, so one goes beside a spawn point or an item that is aimed at.
    fn marker(&mut self, old: &Entity, number: usize) -> Option<Entity> {
        let is_aim =
            ["trigger_teleport", "trigger_push"].iter().any(|it| self.links.is_target_of(&old.keys, it));
        let is_wanted = self.rules.dialect == Dialect::Reflex && is_aim && old.primitives.is_empty();
        if !is_wanted || !self.is_more_than_a_place(old.keys.class()) {
            return None;
        }
        let place = Entity { keys: old.keys.with("classname", "target_position").into(), ..old.clone() };
        Some(Entity { keys: self.keys(&place, number)?.into(), ..place })
    }

    fn light(&mut self, old: &Keys) -> Keys {
        let dialect = self.rules.dialect;
        let target = old.get("target").filter(|_| dialect == Dialect::Cod4);
        let aim = target.and(self.links.distance_to_target(old));
        if !is_linear(old) {
            self.summary
                .add("the falloff of", if old.get("target").is_some() { "spot lights" } else { "lights" });
        }
        let keys = Keys::default().with("origin", spell(old.origin().to_array()));
        let keys = aim.and(target).map_or(keys.clone(), |name| keys.with("target", name));
        PortableLight::read(old, Dialect::Quake3, aim).write(keys, dialect, aim)
    }

    /// Keeps those of an entity's keys that Reflex has.
    fn properties(&mut self, old: &Keys) -> Keys {
        let mut keys = Keys::default();
        for (key, value) in old.pairs() {
            match REFLEX_KEYS.iter().find(|(.., ours)| key.eq_ignore_ascii_case(ours.as_bytes())) {
                Some((theirs, kind, _)) => keys = keys.with_property(theirs, kind, value.clone()),
                None if matches!(
                    &*key.to_ascii_lowercase(),
                    b"classname" | b"origin" | b"angle" | b"angles"
                ) => {}
                None => self.summary.add("keys", key),
            }
        }
        let place =
            [("origin", old.vector("origin")), ("angles", old.vector("origin").map(|_| angles_of(old)))];
        place.into_iter().fold(keys, |keys, (key, value)| {
            value.map_or(keys.clone(), |value| keys.with(key, spell(value.to_array())))
        })
    }

    fn primitive(&mut self, old: &MapPrimitive, is_volume: bool) -> Option<MapPrimitive> {
        if let Some(portal) =
            self.rules.dialect.is_doom().then(|| doom3::visportal(old, self.game_files)).flatten()
        {
            return Some(portal);
        }
        // One face makes a brush passable in Quake 3, and one makes it solid in Doom 3.
        let is_solid = |shader: &BString| self.game_files.shader(shader).contents & contents::SOLID != 0;
        let passable = self.own_name(b"common/nodraw").filter(|_| !old.shape.shaders().all(is_solid));
        let (hidden, mut lost) = (passable.or(self.own_name(b"common/caulk")).unwrap_or_default(), None);
        let shape = retextured(&old.shape, &hidden, |shader| match self.material(shader) {
            _ if is_volume && self.rules.dialect == Dialect::Reflex => Remap::Tool(BString::default()),
            Remap::Dropped if is_volume => {
                self.own_name(b"common/trigger").map_or(Remap::Dropped, Remap::Tool)
            }
            Remap::Dropped => {
                lost = Some(shader.clone());
                Remap::Dropped
            }
            remap => remap,
        });
        lost.inspect(|shader| self.summary.add("shaders", shader));
        Some(MapPrimitive::new(shape?, old.line))
    }

    fn own_name(&self, shader: &[u8]) -> Option<BString> {
        let folder: &[u8] = if self.rules.dialect.is_doom() { b"textures/" } else { b"" };
        self.rules.materials.reverse(shader).map(|name| [folder, name].concat().into())
    }

    fn material(&self, shader: &BString) -> Remap {
        let (dialect, defined) = (self.rules.dialect, self.game_files.shader(shader));
        let short = shader.strip_prefix(b"textures/").unwrap_or(shader);
        let holds = |bits: u32| defined.contents & bits != 0;
        if defined.flags.contains(CompileFlags::NO_DRAW) {
            let likest =
                match (holds(contents::PLAYER_CLIP), holds(contents::SOLID), holds(contents::TRANSLUCENT)) {
                    (_, true, true) | (true, true, _) => "common/weapclip",
                    (false, true, false) => "common/caulk",
                    (true, false, _) => "common/clip",
                    (false, false, _) => return self.own_name(short).map_or(Remap::Dropped, Remap::Tool),
                };
            return self
                .own_name(short)
                .or(self.own_name(likest.as_bytes()))
                .map_or(Remap::Dropped, Remap::Tool);
        }
        let kinds = [
            (defined.flags.contains(CompileFlags::SKY), "standin/sky"),
            (holds(contents::LAVA), "standin/lava/lava"),
            (holds(contents::SLIME), "standin/slime/slime"),
            (holds(contents::WATER), "standin/water/water"),
        ];
        let kind =
            || kinds.iter().find(|(holds, _)| *holds).and_then(|(_, name)| self.own_name(name.as_bytes()));
        if let Some(name) = self.own_name(short).or_else(kind) {
            return Remap::Drawn(name);
        }
        let stand_in = StandIn::of(shader);
        let label = stand_in.as_ref().map_or(short, |stand_in| stand_in.label);
        let (name, variant) = match dialect {
            Dialect::Cod4 => {
                (label.replace("/", "_"), (!holds(contents::SOLID)).then_some(&b"nonColliding"[..]))
            }
            // All that Reflex draws is solid, and a decal that players bump into is worse than none.
            Dialect::Reflex if !holds(contents::SOLID) => return Remap::Dropped,
            Dialect::Reflex => (label.into(), stand_in.and_then(|stand_in| stand_in.paint)),
            _ => (shader.to_vec(), None),
        };
        Remap::Drawn(bstr::join("#", [&name[..]].into_iter().chain(variant)).into())
    }
}
