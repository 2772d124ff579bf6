//! A `func_static` or `misc_model` whose model file is baked into the world. It is drawn, but nothing collides with it.

use std::sync::Arc;

use glam::DAffine3;

use super::{Piece, Prepared};
use crate::assets::{Declaration, Library, ModelMesh};
use crate::bsp::{model_placement, place_mesh};
use crate::source::Keys;
use crate::support::Digest;

pub(super) fn prepare(
    keys: &Keys,
    source: Digest,
    library: &Library,
    look_up: impl Fn(&[u8]) -> Arc<Declaration>,
) -> Prepared {
    let model = match library.model(keys.get("model").unwrap_or_default(), 0, b"") {
        Ok(model) if !model.meshes.is_empty() => model,
        Ok(empty) => return Prepared { piece: None, problems: empty.problems.clone() },
        Err(problem) => return Prepared { piece: None, problems: vec![problem] },
    };
    let placement = if keys.class() == "misc_model" {
        model_placement(keys, keys.origin())
    } else {
        DAffine3::from_mat3_translation(keys.rotation("rotation"), keys.origin())
    };
    let place = |mesh: &ModelMesh| (look_up(&mesh.material), place_mesh(mesh, &placement, 0));
    let piece = Piece { meshes: model.meshes.iter().map(place).collect(), ..Piece::default() };
    Prepared::new(piece.into_item(source.and(model.digest)), "outside-world", "a model")
}
