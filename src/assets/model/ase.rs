//! ASE, the text export of 3ds Max. Its vertices are already in place, with Z up.
//!
//! Normals are worked out from the smoothing groups, as q3map2 does: exporters disagree on which space the
//! written ones are in. Animation and further texture channels are not read.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use glam::Vec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ModelVertex, Part, area_vector, check_triangle_count, exported_vertex};
use crate::assets::text::{self, Statement};

/// The deepest nesting of blocks; real files reach 5.
const MAX_NESTING: usize = 32;
/// The most combinations of smoothing groups that are told apart at one point. It bounds the work there.
const MAX_GROUP_SETS: usize = 64;

#[derive(Default)]
struct Material {
    name: BString,
    bitmap: BString,
    /// Faces choose among these, if there are any.
    choices: Vec<Material>,
}

#[derive(Default)]
struct Object {
    name: BString,
    material: usize,
    positions: Vec<Vec3>,
    uvs: Vec<Vec3>,
    colours: Vec<Vec3>,
    faces: Vec<Face>,
}

#[derive(Default)]
struct Face {
    positions: [usize; 3],
    uvs: Option<[usize; 3]>,
    colours: Option<[usize; 3]>,
    /// A bit for each smoothing group.
    groups: u32,
    choice: usize,
}

#[derive(Default)]
struct Scene {
    materials: Vec<Material>,
    objects: Vec<Object>,
}

pub fn read(text: &[u8]) -> Result<Vec<Part>, String> {
    let mut scene = Scene::default();
    let (mut blocks, mut previous, mut faces) = (Vec::new(), Vec::new(), 0);
    for statement in text::statements(text, 1) {
        let keyword = statement.keyword.to_ascii_uppercase();
        let understood = match &keyword[..] {
            b"{" => {
                blocks.push(std::mem::take(&mut previous));
                blocks.len() <= MAX_NESTING
            }
            b"}" => blocks.pop().is_some(),
            _ => scene.take(&blocks, &keyword, &statement).is_some(),
        };
        if !understood {
            return Err(format!("the `{}` on line {} makes no sense", keyword.as_bstr(), statement.line));
        }
        faces += usize::from(keyword == b"*MESH_FACE");
        check_triangle_count(faces)?;
        previous = keyword;
    }
    if !blocks.is_empty() || scene.objects.is_empty() {
        return Err("it is cut short, or holds no objects".into());
    }
    let mut parts = Vec::new();
    for object in &scene.objects {
        let triangles =
            object.triangles().ok_or_else(|| format!("a face of `{}` has no such vertex", object.name))?;
        parts.extend(object.parts(triangles, &scene.materials));
    }
    Ok(parts)
}

impl Scene {
    /// Takes one statement that lies inside `blocks`. Nothing if it is malformed.
    fn take(&mut self, blocks: &[Vec<u8>], keyword: &[u8], statement: &Statement) -> Option<()> {
        let blocks: SmallVec<[&[u8]; 8]> = blocks.iter().map(Vec::as_slice).collect();
        let arguments = &statement.arguments[..];
        match (&blocks[..], keyword) {
            ([], b"*GEOMOBJECT") => self.objects.push(Object::default()),
            ([b"*GEOMOBJECT"], b"*NODE_NAME") => self.objects.last_mut()?.name = (*arguments.first()?).into(),
            ([b"*GEOMOBJECT"], b"*MATERIAL_REF") => {
                self.objects.last_mut()?.material = index(arguments.first()?)?
            }
            ([b"*GEOMOBJECT", b"*MESH", _], _) => self.objects.last_mut()?.take(keyword, arguments)?,
            ([b"*MATERIAL_LIST"], b"*MATERIAL") => self.materials.push(Material::default()),
            ([b"*MATERIAL_LIST", b"*MATERIAL", inner @ ..], _) => {
                self.materials.last_mut()?.take(inner, keyword, arguments)?
            }
            _ => {}
        }
        Some(())
    }
}

impl Material {
    fn take(&mut self, blocks: &[&[u8]], keyword: &[u8], arguments: &[&[u8]]) -> Option<()> {
        match (blocks, keyword) {
            ([], b"*MATERIAL_NAME") => self.name = bstr::join(" ", arguments).into(),
            ([b"*MAP_DIFFUSE"], b"*BITMAP") if arguments != [b"None"] => {
                self.bitmap = bstr::join(" ", arguments).into()
            }
            ([], b"*SUBMATERIAL") => self.choices.push(Self::default()),
            ([b"*SUBMATERIAL", inner @ ..], _) => self.choices.last_mut()?.take(inner, keyword, arguments)?,
            _ => {}
        }
        Some(())
    }
}

impl Object {
    fn take(&mut self, keyword: &[u8], arguments: &[&[u8]]) -> Option<()> {
        let number =
            |at: usize| text::number(arguments.get(at)?).filter(|(_, rest)| rest.is_empty()).map(|(x, _)| x);
        let index = |at: usize| index(arguments.get(at)?);
        match keyword {
            b"*MESH_VERTEX" => self.positions.push(Vec3::new(number(1)?, number(2)?, number(3)?)),
            b"*MESH_TVERT" => self.uvs.push(Vec3::new(number(1)?, number(2)?, 0.0)),
            b"*MESH_VERTCOL" => self.colours.push(Vec3::new(number(1)?, number(2)?, number(3)?)),
            b"*MESH_FACE" => self.faces.push(Face::default()),
            b"*MESH_TFACE" => self.faces.get_mut(index(0)?)?.uvs = Some([index(1)?, index(2)?, index(3)?]),
            b"*MESH_CFACE" => {
                self.faces.get_mut(index(0)?)?.colours = Some([index(1)?, index(2)?, index(3)?])
            }
            _ => {}
        }
        if matches!(keyword, b"*MESH_FACE" | b"*MESH_SMOOTHING" | b"*MESH_MTLID") {
            self.faces.last_mut()?.take([keyword].iter().chain(arguments).copied())?;
        }
        Some(())
    }

    /// A clockwise, smoothed triangle for each face. Nothing if an index is out of range.
    fn triangles(&self) -> Option<Vec<[ModelVertex; 3]>> {
        let corner = |face: &Face, corner: usize| {
            let pick = |list: &[Vec3], indexes: Option<[usize; 3]>| list.get(indexes?[corner]).copied();
            let position = pick(&self.positions, Some(face.positions))?;
            let uv = pick(&self.uvs, face.uvs).map(Vec3::truncate);
            Some(exported_vertex(position, Vec3::ZERO, uv, pick(&self.colours, face.colours)))
        };
        let triangles =
            self.faces.iter().map(|face| Some([corner(face, 2)?, corner(face, 1)?, corner(face, 0)?]));
        let mut triangles: Vec<_> = triangles.collect::<Option<_>>()?;
        smooth(&mut triangles, &self.faces);
        Some(triangles)
    }

    /// An index past the end of a list of materials means its last.
    fn parts(&self, triangles: Vec<[ModelVertex; 3]>, materials: &[Material]) -> impl Iterator<Item = Part> {
        let none = Material::default();
        let material = materials.get(self.material).or(materials.last()).unwrap_or(&none);
        let mut parts = BTreeMap::new();
        for (triangle, face) in triangles.into_iter().zip(&self.faces) {
            let choice = face.choice.min(material.choices.len().saturating_sub(1));
            let Material { name, bitmap, .. } = material.choices.get(choice).unwrap_or(material);
            let new = || Part {
                name: self.name.clone(),
                material: name.clone(),
                texture: bitmap.clone(),
                triangles: Vec::new(),
            };
            parts.entry(choice).or_insert_with(new).triangles.push(triangle);
        }
        parts.into_values()
    }
}

impl Face {
    /// Reads `A: 0 B: 1 C: 2 ... *MESH_SMOOTHING 1,2 *MESH_MTLID 0`, where the list of groups may be empty.
    fn take<'a>(&mut self, words: impl Iterator<Item = &'a [u8]>) -> Option<()> {
        let mut label: &[u8] = b"";
        for word in
            words.flat_map(|word| word.split(|byte| b":,".contains(byte))).filter(|word| !word.is_empty())
        {
            if word[0].is_ascii_alphabetic() || word[0] == b'*' {
                label = word;
                continue;
            }
            match label {
                [corner @ b'A'..=b'C'] => self.positions[usize::from(corner - b'A')] = index(word)?,
                b"*MESH_SMOOTHING" => self.groups |= 1 << (index(word)? % 32),
                b"*MESH_MTLID" => self.choice = index(word)?,
                _ => {}
            }
        }
        Some(())
    }
}

fn index(word: &[u8]) -> Option<usize> {
    word.to_str().ok()?.parse().ok()
}

/// Gives each corner the area-weighted normal of the faces at its point that share a group with its own.
/// A face in no group blends with all.
fn smooth(triangles: &mut [[ModelVertex; 3]], faces: &[Face]) {
    let point = |vertex: &ModelVertex| vertex.position.to_array().map(f32::to_bits);
    let groups = |face: &Face| if face.groups == 0 { u32::MAX } else { face.groups };
    let mut sums = FxHashMap::<_, SmallVec<[(u32, Vec3); 2]>>::default();
    for (triangle, groups) in triangles.iter().zip(faces.iter().map(groups)) {
        for vertex in triangle {
            let sets = sums.entry(point(vertex)).or_default();
            match sets.iter().position(|&(set, _)| set == groups) {
                Some(found) => sets[found].1 += area_vector(triangle),
                None if sets.len() < MAX_GROUP_SETS => sets.push((groups, area_vector(triangle))),
                None => {}
            }
        }
    }
    for (triangle, groups) in triangles.iter_mut().zip(faces.iter().map(groups)) {
        for vertex in triangle {
            vertex.normal =
                sums[&point(vertex)].iter().filter(|(set, _)| set & groups != 0).map(|(_, sum)| sum).sum();
        }
    }
}
