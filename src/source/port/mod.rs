//! Between another game's names and Quake 3's.
//!
//! The compiler knows only Quake 3's entities and shaders, so a Call of Duty or Reflex scene is imported before it is
//! built. A conversion imports and then exports, reading the same tables backwards.

mod doom3;
mod export;
mod import;
mod lamp;
mod links;
mod rules;
mod seal;
mod summary;
mod tables;

pub(super) use doom3::share_names;
pub use export::export;
pub(super) use import::Importer;
pub use rules::{Translations, split_variant};
pub use summary::Summary;

use bstr::BString;

use super::Shape;

pub(super) const CAULK: &str = "textures/common/caulk";
const TRIGGER: &str = "textures/common/trigger";

/// Reflex's keys, their kinds, and Quake 3's names for them. Its other keys have no counterpart.
const REFLEX_KEYS: [(&str, &str, &str); 3] =
    [("name", "String32", "targetname"), ("target", "String32", "target"), ("title", "String256", "message")];

/// How far above its feet Quake 3 wants the origin of a `class`. The other games put it at them.
fn lift(class: &[u8]) -> f64 {
    let is = |patterns: &str| patterns.split(' ').any(|pattern| rules::matches(pattern.as_bytes(), class));
    if is("info_player_deathmatch info_player_start team_ctf_*spawn team_ctf_*player misc_teleporter_dest") {
        24.0
    } else if is("item_* weapon_* ammo_* holdable_* team_ctf_*flag") {
        16.0
    } else {
        0.0
    }
}

/// What becomes of one material.
enum Fate {
    Drawn(BString),
    Tool(BString),
    Dropped,
}

/// `shape` with each material's `fate` applied. A dropped face becomes `hidden` if the brush has something to show;
/// otherwise the whole shape goes.
fn retextured(shape: &Shape, hidden: &[u8], fate: impl FnMut(&BString) -> Fate) -> Option<Shape> {
    let fates: Vec<_> = shape.shaders().map(fate).collect();
    if fates.iter().any(|fate| matches!(fate, Fate::Dropped))
        && !fates.iter().any(|fate| matches!(fate, Fate::Drawn(_)))
    {
        return None;
    }
    let mut names = fates.into_iter().map(|fate| match fate {
        Fate::Drawn(name) | Fate::Tool(name) => name,
        Fate::Dropped => hidden.into(),
    });
    let mut shape = shape.clone();
    match &mut shape {
        Shape::Brush(faces) => faces.iter_mut().zip(names).for_each(|(face, name)| face.shader = name),
        Shape::Patch(patch) => patch.shader = names.next()?,
        Shape::Sheet(sheet) => sheet.shader = names.next()?,
    }
    Some(shape)
}
