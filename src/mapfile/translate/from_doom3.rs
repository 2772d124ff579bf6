//! A Doom 3 or Quake 4 scene's entities, made fit for Quake 3. Each keeps its number, so warnings still find it.

use std::sync::Arc;

use base::Code;
use bstr::{BStr, BString, ByteSlice};
use glam::{DAffine3, DMat3, DVec3};

use crate::placement::{moved_shape, slides, spell_angles, turn};
use crate::{Entity, Keys, MapPrimitive, Place, Scene, Summary, spell};

/// Doom 3 puts a player's origin at the feet, and Quake 3 this far above them, in units.
const PLAYER_LIFT: f64 = 24.0;
/// The `light` of a linear light that is a little over full brightness at its centre, and its reach at a `fade` of 1.
const BRIGHTNESS: f64 = 160.0;
const PLAIN_REACH: f64 = 150.0;
const USUAL_RADIUS: f64 = 300.0;
/// Editors write a `rotation` with few digits, so it is this far from rigid.
const MATRIX_NOISE: f64 = 0.01;
const MODEL_ENDINGS: [&str; 4] = [".ase", ".lwo", ".md3", ".obj"];

impl Scene {
    /// Recasts the entities for a Quake 3 build, and warns of what is lost.
    pub fn with_quake3_entities(mut self) -> Self {
        let mut lost = Summary::default();
        self.recast(&mut lost);
        self.warnings.extend(lost.warning(Code::NoCounterpart, "left out, as Quake 3 has no counterpart"));
        for entity in self.entities.iter_mut().skip(1).filter(|entity| entity.primitives.is_empty()) {
            if let Some(keys) = translated(&entity.keys) {
                entity.keys = Arc::new(keys);
            }
        }
        self
    }

    /// What a build and a conversion have in common. An entity that is left out becomes an empty group, which
    /// leaves no trace.
    pub(crate) fn recast(&mut self, lost: &mut Summary) {
        let lights = Vec::from_iter(self.entities.iter_mut().zip(0..).filter_map(light_of_fixture));
        self.entities.extend(lights);
        for entity in self.entities.iter_mut().skip(1) {
            let keys = match entity.primitives.is_empty() {
                true => point_keys(&entity.keys),
                false => Some(turn_brushes(entity)),
            };
            let was_solid =
                entity.keys.class().starts_with(b"func_") && entity.keys.number("solid") != Some(0.0);
            if let Some(model) = keys.as_ref().filter(|keys| was_solid && keys.class() == "misc_model") {
                lost.add("the collision of", model.get("model").unwrap_or_default());
            }
            entity.keys = Arc::new(keys.unwrap_or_else(|| {
                lost.add("entities", entity.keys.class());
                bare("func_group")
            }));
        }
    }
}

/// A light may own the brushes of its fixture. Quake 3 needs two entities for that, so this takes the light out.
fn light_of_fixture((fixture, number): (&mut Entity, u32)) -> Option<Entity> {
    let keys = Some(fixture.keys.clone())
        .filter(|keys| keys.class() == "light" && !fixture.primitives.is_empty())?;
    // By these keys Quake 3 would give the fixture a dynamic light of its own.
    fixture.keys = Arc::new(keys.without("light color").with("classname", "func_static"));
    let origin = keys.vector("light_origin").unwrap_or(keys.origin());
    let keys = keys.without("name model light_origin").with("origin", spell(origin.to_array()));
    let place = Some(Arc::new(Place { file: None, entity: number, lines: Vec::new() }));
    Some(Entity { line: fixture.line, keys: Arc::new(keys), primitives: Vec::new(), place })
}

/// Whether Quake 3 stops at an entity of this class that has no brushes.
pub(crate) fn needs_brushes(class: &[u8]) -> bool {
    (class.starts_with(b"func_") || class.starts_with(b"trigger_"))
        && !matches!(class, b"func_group" | b"func_timer" | b"trigger_always")
}

fn bare(class: &str) -> Keys {
    Keys::default().with("classname", class)
}

fn placed(class: &str, keys: &Keys) -> Keys {
    bare(class).with("origin", spell(keys.origin().to_array()))
}

/// Translates a point entity's keys, or gives `None` if Quake 3 cannot have it.
fn point_keys(keys: &Keys) -> Option<Keys> {
    // Every entity floods in Quake 3, and these may lie outside the map.
    if keys.get("origin").is_none() || keys.get("noFlood light_start").is_some() {
        return None;
    }
    if needs_brushes(keys.class()) {
        let is_readable =
            |model: &&BStr| MODEL_ENDINGS.iter().any(|end| model.to_ascii_lowercase().ends_with_str(end));
        let model = keys.get("model").filter(is_readable)?;
        return Some(placed("misc_model", keys).with("model", model).with("angles", angles(keys)));
    }
    Some(faced(keys))
}

fn angles(keys: &Keys) -> BString {
    spell_angles(keys.rotation("rotation"))
}

fn faced(keys: &Keys) -> Keys {
    let is_turned = keys.get("rotation").is_some();
    if is_turned { keys.without("rotation angle").with("angles", angles(keys)) } else { keys.clone() }
}

/// Doom 3 turns an entity's brushes as it spawns. Quake 3 turns only a pendulum's.
fn turn_brushes(Entity { keys, primitives, .. }: &mut Entity) -> Keys {
    if keys.class() == "func_group" {
        // Quake 3 would put its brushes in the world without moving them.
        return if keys.origin() == DVec3::ZERO {
            Keys::clone(keys)
        } else {
            keys.with("classname", "func_static")
        };
    }
    if keys.class() == "func_pendulum" {
        return faced(keys);
    }
    // Without a `movedir` a door is not turned, and its angle is the way that it moves.
    if slides(keys) && keys.get("movedir").is_none() {
        return keys.without("rotation");
    }
    let rotation = if keys.get("rotation").is_some() {
        keys.rotation("rotation")
    } else {
        turn(DVec3::Y * keys.number("angle").unwrap_or(0.0))
    };
    let is_rigid = (rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, MATRIX_NOISE);
    if rotation != DMat3::IDENTITY && is_rigid && rotation.determinant() > 0.0 {
        let motion = DAffine3::from_mat3(rotation);
        primitives
            .iter_mut()
            .for_each(|it| *it = MapPrimitive::new(moved_shape(&it.shape, &motion), it.line));
    }
    let upright = keys.without("rotation angle movedir");
    keys.get("movedir").map_or(upright.clone(), |way| upright.with("angle", way))
}

/// Translates an entity's keys, or gives `None` if they can stay as they are.
fn translated(keys: &Keys) -> Option<Keys> {
    if keys.class() == "light" {
        let radius = keys.vector("light_radius").map(DVec3::max_element).or(keys.number("light"));
        let fade = PLAIN_REACH / radius.unwrap_or(USUAL_RADIUS).max(1.0);
        let light = placed("light", keys).with("spawnflags", "1").with("light", BRIGHTNESS.to_string());
        return Some(
            light.with("fade", fade.to_string()).with("_color", keys.get("_color").unwrap_or("1 1 1".into())),
        );
    }
    let lifted = || keys.with("origin", spell((keys.origin() + DVec3::Z * PLAYER_LIFT).to_array()));
    keys.class().starts_with(b"info_player_").then(lifted)
}
