//! Terrain meshes: drawn as lightmapped triangles, with brushes behind them, since the engine collides with no others.

use std::sync::Arc;

use super::prop::drawable_pieces;
use super::{Group, Part, Prepared, Prop, Solid};
use crate::assets::{Library, contents};
use crate::geometry::{Item, Plane, WORLD_LIMIT};
use crate::source::{Sheet, slabs};
use crate::support::{Diagnostic, Digest};

pub(super) fn prepare(sheet: &Sheet, source: Digest, group: &Arc<Group>, library: &Library) -> Prepared {
    let mut prepared = Prepared::default();
    let material = prepared.material(library, &sheet.shader);
    let mut mesh = sheet.mesh();
    mesh.vertices.iter_mut().for_each(|vertex| vertex.position += group.shift.as_vec3());
    let bounds = mesh.bounds();
    if mesh.triangles.is_empty() || bounds.min.abs().max(bounds.max.abs()).max_element() > WORLD_LIMIT as f32
    {
        let message = "a mesh is left out: it has no area, or reaches past the edge of the world";
        let warning = Diagnostic::warning("degenerate-patch", message).at(bounds.centre().as_dvec3());
        prepared.problems.push(warning.hint("delete it, or draw it again"));
        return prepared;
    }
    let source = source.and(material.digest);
    for mesh in drawable_pieces(&mesh) {
        let (id, bounds) = (source.and(prepared.parts.len() as u64), mesh.bounds());
        let prop = Prop { material: material.clone(), group: group.clone(), mesh, lightmapped: true };
        prepared.parts.push(Item::new(id, bounds, Part::Prop(prop)));
    }
    if material.contents & (contents::SOLID | contents::PLAYER_CLIP) != 0 {
        for faces in slabs(&mesh, b"", b"") {
            let planes: Vec<_> = faces.iter().filter_map(|face| Plane::from_points(face.points)).collect();
            let id = source.and(prepared.parts.len() as u64);
            prepared
                .parts
                .extend(Solid::invisible(&planes, &material, group).map(|solid| solid.into_item(id)));
        }
    }
    prepared
}
