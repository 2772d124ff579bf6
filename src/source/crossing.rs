//! A Doom 3 or Quake 4 scene's entities, made fit for Quake 3. Each keeps its number, so warnings still find it.

use std::sync::Arc;

use bstr::{BStr, ByteSlice};
use glam::{DVec3, EulerRot};

use super::{Entity, Keys, Scene, spell};

/// Doom 3 puts a player's origin at the feet, and Quake 3 this far above them, in units.
const PLAYER_LIFT: f64 = 24.0;
/// The `light` of a linear light that is a little over full brightness at its centre, and its reach at a `fade` of 1.
const BRIGHTNESS: f64 = 160.0;
const PLAIN_REACH: f64 = 150.0;
const USUAL_RADIUS: f64 = 300.0;
const MODEL_ENDINGS: [&str; 4] = [".ase", ".lwo", ".md3", ".obj"];

impl Scene {
    pub fn with_quake3_entities(mut self) -> Self {
        for entity in self.entities.iter_mut().skip(1) {
            if let Some(keys) = translated(entity) {
                entity.keys = Arc::new(keys);
            }
        }
        self
    }
}

/// `None` if it can stay as it is.
fn translated(Entity { keys, primitives, .. }: &Entity) -> Option<Keys> {
    let class = keys.class();
    if !primitives.is_empty() {
        // Quake 3 would put its brushes in the world without moving them.
        let is_moved = class == "func_group" && keys.origin() != DVec3::ZERO;
        return is_moved.then(|| keys.with("classname", "func_static"));
    }
    let bare = |class: &str| Keys::default().with("classname", class);
    let placed = |class: &str| bare(class).with("origin", spell(keys.origin().to_array()));
    // The game stops at one of these that has no brushes.
    let needs_brushes = class.starts_with(b"func_") || class.starts_with(b"trigger_");
    let is_readable =
        |model: &&BStr| MODEL_ENDINGS.iter().any(|end| model.to_ascii_lowercase().ends_with_str(end));
    // Every entity floods in Quake 3, and these may lie outside the map.
    let is_remote = keys.get("origin").is_none() || keys.get("noFlood light_start").is_some();
    match keys.get("model").filter(is_readable) {
        Some(model) if needs_brushes && !is_remote => {
            Some(placed("misc_model").with("model", model).with("angles", spell(angles(keys).to_array())))
        }
        // An empty group leaves no trace.
        _ if needs_brushes || is_remote => Some(bare("func_group")),
        _ if class == "light" => {
            let radius = keys.vector("light_radius").map(DVec3::max_element).or(keys.number("light"));
            let fade = PLAIN_REACH / radius.unwrap_or(USUAL_RADIUS).max(1.0);
            let light = placed("light").with("spawnflags", "1").with("light", BRIGHTNESS.to_string());
            Some(
                light
                    .with("fade", fade.to_string())
                    .with("_color", keys.get("_color").unwrap_or("1 1 1".into())),
            )
        }
        _ if class.starts_with(b"info_player_") => {
            Some(keys.with("origin", spell((keys.origin() + DVec3::Z * PLAYER_LIFT).to_array())))
        }
        _ => None,
    }
}

/// Pitch, yaw and roll, in degrees.
fn angles(keys: &Keys) -> DVec3 {
    let (yaw, pitch, roll) = keys.rotation("rotation").to_euler(EulerRot::ZYX);
    DVec3::new(pitch, yaw, roll).map(f64::to_degrees)
}
