//! `misc_model`: a model file placed in the world as triangles, with brushes behind them if it is to be solid.

use std::sync::Arc;

use bstr::{BString, ByteSlice};
use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;

use super::{Group, Part, Prepared, Prop, Solid};
use crate::assets::{Library, ModelMesh, Traits};
use crate::geometry::{Bounds, Item, Mesh, Plane, Vertex, WORLD_LIMIT};
use crate::source::Keys;
use crate::support::{Diagnostic, Digest};

const SOLID: u32 = 2;
const LIGHTMAPPED: u32 = 4;
const CLIP_ALONG_FACES: u32 = 8;
const CLIP_AS_TERRAIN: u32 = 16;
const COLOUR_TO_ALPHA: u32 = 32;
const CLIP_ALONG_VERTICES: u32 = 128;
const CLIP_AS_PYRAMIDS: u32 = 256;
const CLIP_DOWN: u32 = 512;
const CLIP_UP: u32 = 1024;
const CLIP_TO_BOUNDS: u32 = 2048;
const CLIP_AXIAL_BACK: u32 = 4096;
const ANY_CLIP: u32 =
    SOLID | CLIP_ALONG_FACES | CLIP_AS_TERRAIN | CLIP_ALONG_VERTICES | CLIP_AS_PYRAMIDS | CLIP_DOWN | CLIP_UP;

/// The most that the engine draws in one surface.
const MAX_VERTICES: usize = 999;
const MAX_TRIANGLES: usize = 1999;

/// The turn that `angles` (pitch, yaw, roll) or `angle` (yaw) asks for.
pub fn rotation(keys: &Keys) -> DMat3 {
    let angles =
        keys.vector("angles").unwrap_or(DVec3::Y * keys.number("angle").unwrap_or(0.0)).map(f64::to_radians);
    DMat3::from_rotation_z(angles.y) * DMat3::from_rotation_y(angles.x) * DMat3::from_rotation_x(angles.z)
}

/// Scaled and turned as the keys of a `misc_model` say.
pub fn model_placement(keys: &Keys, origin: DVec3) -> DAffine3 {
    let uniform = keys.number("modelscale").filter(|&scale| scale != 0.0).unwrap_or(1.0);
    let scale = DMat3::from_diagonal(keys.vector("modelscale_vec").unwrap_or(DVec3::splat(uniform)));
    DAffine3::from_mat3_translation(rotation(keys) * scale, origin)
}

pub(super) fn prepare(keys: &Keys, source: Digest, group: &Arc<Group>, library: &Library) -> Prepared {
    let mut prepared = Prepared::default();
    let unnamed = || Diagnostic::warning("missing-model", "a misc_model has no `model` key");
    let (frame, skin) =
        (keys.number("_frame frame").unwrap_or(0.0) as u32, keys.get("_skin skin").unwrap_or_default());
    let model = match keys.get("model").ok_or_else(unnamed).and_then(|name| library.model(name, frame, skin))
    {
        Ok(model) => model,
        Err(problem) => return Prepared { problems: vec![problem], ..prepared },
    };
    prepared.problems.clone_from(&model.problems);
    prepared.problems.extend(remaps(keys).filter(|value| !value.contains(&b';')).map(|value| {
        Diagnostic::warning("bad-key", format!("the remap `{value}` has no effect"))
            .hint("write it as from;to")
    }));
    let flags = keys.number("spawnflags").unwrap_or(0.0) as u32;
    let placement = model_placement(keys, keys.origin());
    let meshes: Vec<_> = model.meshes.iter().map(|mesh| place_mesh(mesh, &placement, flags)).collect();
    let bounds: Bounds = meshes.iter().map(Mesh::bounds).collect();
    if !bounds.is_empty() && bounds.min.abs().max(bounds.max.abs()).max_element() > WORLD_LIMIT as f32 {
        prepared.problems.push(Diagnostic::warning(
            "outside-world",
            "a model is left out: it reaches past the edge of the world",
        ));
        return prepared;
    }
    let depth = keys.number("_clipdepth").filter(|&depth| depth > 0.0).unwrap_or(2.0);
    for (mesh, original) in meshes.iter().zip(&model.meshes) {
        let material = prepared.material(library, remapped(keys, &original.material));
        let source = source.and(model.digest).and(material.digest);
        let is_solid = flags & ANY_CLIP != 0 && material.traits.contains(Traits::SOLID);
        if is_solid || material.traits.contains(Traits::CLIP_MODEL) {
            let planes = mesh
                .positions()
                .filter_map(|corners| clip_planes(corners.map(Into::into), flags, depth, bounds));
            for solid in planes.filter_map(|planes| Solid::invisible(&planes, &material, group)) {
                prepared.parts.push(solid.into_item(source.and(prepared.parts.len() as u64)));
            }
        }
        let lightmapped = flags & LIGHTMAPPED != 0 || material.traits.contains(Traits::FORCE_META);
        for mesh in drawable_pieces(mesh) {
            let (id, bounds) = (source.and(prepared.parts.len() as u64), mesh.bounds());
            let prop = Prop { material: material.clone(), group: group.clone(), mesh, lightmapped };
            prepared.parts.push(Item::new(id, bounds, Part::Prop(prop)));
        }
    }
    prepared
}

/// `flags` are the `spawnflags` of a `misc_model`.
pub fn place_mesh(original: &ModelMesh, placement: &DAffine3, flags: u32) -> Mesh {
    let matrix = placement.matrix3;
    let mirrored = matrix.determinant() < 0.0;
    // The cofactors turn normals as the inverse would, and exist even for a scale of 0.
    let cofactors = DMat3::from_cols(
        matrix.y_axis.cross(matrix.z_axis),
        matrix.z_axis.cross(matrix.x_axis),
        matrix.x_axis.cross(matrix.y_axis),
    );
    let turn = cofactors * if mirrored { -1.0 } else { 1.0 };
    let vertices = original.vertices.iter().map(|vertex| {
        let position = placement.transform_point3(vertex.position.into()).as_vec3();
        let normal = (turn * vertex.normal.as_dvec3()).normalize_or(DVec3::Z).as_vec3();
        let [red, green, blue, _] = vertex.colour.map(f32::from);
        let brightness = (0.299 * red + 0.587 * green + 0.114 * blue).round() as u8;
        let colour = if flags & COLOUR_TO_ALPHA != 0 { [255, 255, 255, brightness] } else { vertex.colour };
        Vertex { colour, ..Vertex::new(position, vertex.uv, normal) }
    });
    let triangles = original.triangles.iter().map(|&[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] });
    let mut mesh = Mesh { vertices: vertices.collect(), triangles: triangles.collect() };
    mesh.drop_flat_triangles();
    mesh
}

fn remaps(keys: &Keys) -> impl DoubleEndedIterator<Item = &BString> {
    let is_remap = |key: &BString| key.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"_remap"));
    keys.pairs().iter().filter(move |(key, _)| is_remap(key)).map(|(_, value)| value)
}

/// Of the `_remap` keys, the one with the longest `from` that ends the name wins; `*` matches any.
fn remapped<'a>(keys: &'a Keys, name: &'a [u8]) -> &'a [u8] {
    let matches = remaps(keys).filter_map(|value| match value.split_once_str(";")? {
        (b"*", to) => Some((0, to)),
        (from, to) => {
            name.ends_with(&from.to_ascii_lowercase().replace("\\", "/")).then_some((from.len(), to))
        }
    });
    matches.rev().max_by_key(|&(length, _)| length).map_or(name, |(_, to)| to)
}

pub(super) fn drawable_pieces(mesh: &Mesh) -> Vec<Mesh> {
    let mut pieces: Vec<Mesh> = Vec::new();
    let mut renumbered = FxHashMap::default();
    for triangle in &mesh.triangles {
        if pieces.last().is_none_or(|piece| {
            piece.vertices.len() + 3 > MAX_VERTICES || piece.triangles.len() == MAX_TRIANGLES
        }) {
            pieces.push(Mesh::default());
            renumbered.clear();
        }
        let last = pieces.len() - 1;
        let Mesh { vertices, triangles } = &mut pieces[last];
        triangles.push(triangle.map(|old| {
            *renumbered.entry(old).or_insert_with(|| {
                vertices.push(mesh.vertices[old as usize]);
                vertices.len() as u32 - 1
            })
        }));
    }
    pieces
}

/// The planes of a brush behind one triangle.
fn clip_planes(corners: [DVec3; 3], flags: u32, depth: f64, model: Bounds) -> Option<Vec<Plane>> {
    let front = Plane::from_points(corners)?;
    let main_axis = front.normal.abs().max_position();
    let inward = match flags {
        _ if flags & CLIP_DOWN != 0 && front.normal.z > 0.05 => DVec3::NEG_Z,
        _ if flags & CLIP_UP != 0 && front.normal.z < -0.05 => DVec3::Z,
        _ if flags & (CLIP_AS_TERRAIN | CLIP_DOWN | CLIP_UP) != 0 => {
            DVec3::AXES[main_axis] * -front.normal[main_axis].signum()
        }
        _ => -front.normal,
    };
    let apex = corners.iter().sum::<DVec3>() / 3.0 + inward * depth;
    let back = match flags {
        _ if flags & CLIP_TO_BOUNDS != 0 => {
            Plane::new(inward, f64::from(model.support(inward.as_vec3())) + depth)
        }
        _ if flags & CLIP_AXIAL_BACK != 0 => Plane::new(
            inward,
            corners.map(|corner| corner.dot(inward)).into_iter().fold(f64::MIN, f64::max) + depth,
        ),
        _ => (-front).translated(inward * depth),
    };
    let wall = |at: usize| {
        let (from, to) = (corners[at], corners[(at + 1) % 3]);
        Plane::from_points([to, from, if flags & CLIP_AS_PYRAMIDS != 0 { apex } else { from + inward }])
    };
    Some(vec![front, back, wall(0)?, wall(1)?, wall(2)?])
}
