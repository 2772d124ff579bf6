//! Warnings for what an entity asks of the compiler and does not get: keys that q3map2 honours and we do not, numbers
//! that are misspelt, and brushes that its class cannot use.

use base::{Code, Diagnostic};
use bstr::ByteSlice;
use glam::DVec3;
use mapfile::{Entity, Shape, parse_number};

use super::entities::{CLONE_KEYS, Role};

/// The keys that the compiler reads as numbers, in the entities that are its own.
#[rustfmt::skip]
const NUMERIC_KEYS: &[&str] = &[
    "origin", "angle", "angles", "spawnflags", "modelscale", "modelscale_vec", "_frame", "_clipdepth", "_scale",
    "light", "_light", "scale", "_color", "fade", "radius", "_anglescale", "_extradist", "_sun", "_samples",
    "_deviance", "_deviation", "_jitter", "_filterradius", "_filter", "_flare",
    "_blocksize", "blocksize", "chopsize", "gridsize", "_ignoreleaks", "_keepLights", "_keepModels", "_noshadersun",
    "_ambient", "ambient", "_minlight", "_minvertexlight", "_mingridlight", "_maxlight",
    "_lightmapscale", "lightmapscale", "_ls", "_lightmapsamplesize", "_samplesize", "_ss", "_castShadows", "_cs",
    "_receiveShadows", "_rs", "_shadeangle", "_smoothnormals", "_sn", "_sa", "_smooth", "_layers", "layers",
    "_offsets", "offsets", "_floodlight", "style", "_style", "_patchMeta", "patchMeta", "_patchSubdivide",
    "patchSubdivide", "_patchQuality", "patchQuality", "_farplanedist", "fogclip", "distancecull",
];

/// `earlier` has the roles of the entities before this one.
pub(super) fn warnings(entity: &Entity, role: Role, earlier: &[Role]) -> Vec<Diagnostic> {
    let Entity { keys, primitives, .. } = entity;
    let mut warnings =
        Vec::from_iter(keys.pairs().iter().filter_map(|(key, value)| misspelt_number(key, value, role)));
    match (role, keys.get(CLONE_KEYS)) {
        (Role::Model, Some(name)) => {
            let message =
                format!("a clone keeps its own brushes: no brush entity has the `_clonename` `{name}`");
            warnings.push(Diagnostic::warning(Code::MissingTarget, message));
        }
        (Role::Point, Some(_)) => {
            let warning =
                Diagnostic::warning(Code::BadKey, "`_clone` has no effect on an entity without brushes");
            warnings.push(warning.hint("give it an origin brush"));
        }
        _ => {}
    }
    let is_patch = |at: usize| matches!(*primitives[at].shape, Shape::Patch(_));
    match role {
        Role::World
            if keys.class() == "func_group" && keys.origin() != DVec3::ZERO && !primitives.is_empty() =>
        {
            let message = "the `origin` of a func_group has no effect, though q3map2 moves its brushes by it";
            warnings.push(Diagnostic::warning(Code::UnsupportedKey, message).hint("delete the key"));
        }
        Role::World if keys.class() == "worldspawn" && !earlier.is_empty() && keys.pairs().len() > 1 => {
            let message = "a second worldspawn's brushes join the world, but the game does not get its keys";
            warnings.push(Diagnostic::warning(Code::BadKey, message).hint("move them to the first"));
        }
        Role::Skybox if earlier.contains(&Role::Skybox) => {
            let message = "only the first _skybox is drawn around the world";
            warnings.push(Diagnostic::warning(Code::BadKey, message).hint("delete one"));
        }
        Role::Point | Role::Model if keys.flag("_castShadows _cs") => {
            let is_file = |key: &&str| keys.get(key).is_some_and(|name| !name.starts_with(b"*"));
            // A brush entity's `model` is replaced by the number of its brushes.
            let files = if role == Role::Model { &["model2"][..] } else { &["model", "model2"] };
            warnings.extend(files.iter().copied().filter(is_file).map(|key| {
                let message =
                    format!("`_castShadows` is not supported for the file in `{key}`, which casts none");
                Diagnostic::warning(Code::UnsupportedKey, message)
            }));
        }
        Role::Decal if primitives.is_empty() || !(0..primitives.len()).all(is_patch) => {
            let message = if primitives.is_empty() {
                "a _decal has no patch"
            } else {
                "a brush in a _decal is left out"
            };
            warnings
                .push(Diagnostic::warning(Code::MisplacedBrush, message).hint("a decal is made of patches"));
        }
        _ => {}
    }
    warnings
}

fn is_among(names: &[&str], key: &[u8]) -> bool {
    names.iter().any(|name| key.eq_ignore_ascii_case(name.as_bytes()))
}

fn misspelt_number(key: &[u8], value: &[u8], role: Role) -> Option<Diagnostic> {
    // The game has its own meanings for the keys of a point entity.
    let names = if role == Role::Point { &["origin"] } else { NUMERIC_KEYS };
    if !is_among(names, key) {
        return None;
    }
    let word =
        value.split(u8::is_ascii_whitespace).find(|word| !word.is_empty() && parse_number(word).is_none())?;
    let message = format!("`{}` in the key `{}` is not a number", word.as_bstr(), key.as_bstr());
    Some(Diagnostic::warning(Code::BadNumber, message).hint(if word.contains(&b',') {
        "write decimals with a point, and part numbers with spaces; what follows a comma is not read"
    } else {
        "it counts for the number that it starts with, or else 0"
    }))
}
