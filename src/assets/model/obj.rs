//! Wavefront OBJ, which is taken to have Y up, as modelling programs export it.
//!
//! tobj reads the geometry. It wants UTF-8 and forgets any material that no `.mtl` file defines, so it is
//! given only the geometry lines, with materials numbered.

use bstr::{BString, ByteSlice, ByteVec};
use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::{ModelVertex, Part, check_triangle_count, exported_vertex};
use crate::assets::{Library, name, text};

/// The most `.mtl` files read for one model; exporters write one.
const MAX_MATERIAL_FILES: usize = 16;

pub fn read(text: &[u8], file: &[u8], library: &Library) -> Result<Vec<Part>, String> {
    let mut geometry = b"mtllib numbered\n".to_vec();
    let (mut materials, mut material_files, mut triangles) = (Vec::<BString>::new(), Vec::new(), 0);
    for line in text::statements(text, 1) {
        let rest = bstr::join(" ", &line.arguments);
        match line.keyword {
            b"v" | b"vt" | b"vn" | b"f" => geometry.extend([line.keyword, b" ", &rest, b"\n"].concat()),
            b"mtllib" => material_files.push(name::join(name::split(file).0, rest)),
            b"usemtl" => {
                geometry.push_str(format!("usemtl {}\n", materials.len()));
                materials.push(rest.into());
            }
            _ => {}
        }
        triangles += if line.keyword == b"f" { line.arguments.len().saturating_sub(2) } else { 0 };
        check_triangle_count(triangles.max(materials.len()))?;
    }
    // The format has no signature, and unknown lines are skipped, so any file at all would pass for an empty model.
    if triangles == 0 {
        return Err("it holds no faces, so it is cut short or is not an OBJ".into());
    }
    material_files.truncate(MAX_MATERIAL_FILES);
    material_files.push(name::join(&name::stem(file), ".mtl"));
    let textures = textures(library, &material_files);

    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let numbered =
        |_: &_| Ok((Vec::new(), (0..materials.len()).map(|index| (index.to_string(), index)).collect()));
    let (models, _) =
        tobj::load_obj_buf(&mut &geometry[..], &options, numbered).map_err(|error| error.to_string())?;

    let mut parts = std::collections::BTreeMap::new();
    for tobj::Model { mesh, .. } in &models {
        let material = mesh.material_id.map(|index| materials[index].clone()).unwrap_or_default();
        let texture = textures.get(&material).cloned().unwrap_or_default();
        let new = Part { name: material.clone(), material: material.clone(), texture, triangles: Vec::new() };
        let triangle = |index: usize| [2, 1, 0].map(|corner| vertex(mesh, 3 * index + corner));
        parts.entry(material).or_insert(new).triangles.extend((0..mesh.indices.len() / 3).map(triangle));
    }
    Ok(parts.into_values().collect())
}

fn vertex(mesh: &tobj::Mesh, corner: usize) -> ModelVertex {
    fn pick<const N: usize>(values: &[f32], indexes: &[u32], corner: usize) -> Option<[f32; N]> {
        values.as_chunks().0.get(*indexes.get(corner)? as usize).copied()
    }
    let upright = |vector: Option<[f32; 3]>| vector.map_or(Vec3::ZERO, |[x, y, z]| Vec3::new(x, -z, y));
    exported_vertex(
        upright(pick(&mesh.positions, &mesh.indices, corner)),
        upright(pick(&mesh.normals, &mesh.normal_indices, corner)),
        pick(&mesh.texcoords, &mesh.texcoord_indices, corner).map(Vec2::from),
        pick(&mesh.vertex_color, &mesh.indices, corner).map(Vec3::from),
    )
}

/// The diffuse image of each material; the first file to give one counts.
fn textures(library: &Library, files: &[BString]) -> FxHashMap<BString, BString> {
    let mut textures = FxHashMap::default();
    for text in files.iter().filter_map(|file| library.read(file)) {
        let mut material = BString::default();
        for line in text::statements(&text, 1) {
            if line.is("newmtl") {
                material = bstr::join(" ", &line.arguments).into();
            } else if let (true, [first, ..]) = (line.is("map_Kd"), &line.arguments[..]) {
                // Options come before the name, which otherwise may hold spaces.
                let skipped = if first.starts_with_str("-") { line.arguments.len() - 1 } else { 0 };
                textures
                    .entry(material.clone())
                    .or_insert_with(|| bstr::join(" ", &line.arguments[skipped..]).into());
            }
        }
    }
    textures
}
