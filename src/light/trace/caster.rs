//! The occluders of one part. They come from its shell, which T-junctions and merging leave alone.

use glam::{Mat3, Vec3};
use smallvec::SmallVec;

use super::occluder::{Filter, Kind, Occluder};
use crate::assets::{Material, Traits};
use crate::bsp::{Form, Shell};
use crate::geometry::{Item, Vertex, area_vector};
use crate::support::Digest;

/// Two triangles are one occluder if they are this near to one plane, in units.
const FLAT_QUAD: f32 = 0.02;

pub struct Caster {
    pub(super) occluders: Vec<Occluder>,
    pub(super) shows_sky: bool,
}

/// Names the sky that `material` shows. A sun shines only through its own.
pub fn sky_id(material: &Material) -> u32 {
    Digest::of_bytes(&material.name).0[0] as u32 | 1
}

impl Caster {
    /// Its id covers only what matters to a ray, so most retextures leave it alone.
    pub fn of(shell: &Shell) -> Option<Item<Self>> {
        let mut caster = Self { occluders: Vec::new(), shows_sky: false };
        for (plane, wall) in &shell.walls {
            let corners: SmallVec<[Vec3; 8]> = wall.iter().map(|corner| corner.as_vec3()).collect();
            caster.occluders.extend(
                quads(&corners)
                    .map(|quad| Occluder::new(&quad, plane.normal.as_vec3(), Kind::Wall, 0, 0, None)),
            );
        }
        for polygon in &shell.polygons {
            let (material, normal) = (&polygon.style.material, polygon.plane.normal.as_vec3());
            if shell.walls.is_empty() || material.traits.contains(Traits::SKY) {
                let is_flat = polygon.style.group.terrain.is_none();
                let pieces: Vec<_> = if is_flat {
                    quads(&polygon.vertices).collect()
                } else {
                    polygon.vertices[1..]
                        .windows(2)
                        .map(|edge| [polygon.vertices[0], edge[0], edge[1]].into_iter().collect())
                        .collect()
                };
                pieces.iter().for_each(|piece| {
                    caster.add(
                        piece,
                        is_flat.then_some(normal),
                        Kind::Detail,
                        material,
                        polygon.style.group.cast_shadows,
                    )
                });
            }
        }
        if let Some(whole) = &shell.whole {
            let kind = if matches!(whole.form, Form::Patch(_)) { Kind::Patch } else { Kind::Detail };
            let (material, mut triangles) = (&whole.style.material, &whole.mesh.triangles[..]);
            while let Some(first) = triangles.first() {
                let [a, b, c] = whole.mesh.corners(first).map(|corner| *corner);
                let fourth =
                    triangles.get(1).filter(|next| next[..2] == [first[2], first[1]] && !is_filter(material));
                let quad = fourth
                    .map(|next| [a, b, whole.mesh.vertices[next[2] as usize], c])
                    .filter(is_flat_and_convex);
                caster.add(
                    quad.as_ref().map_or(&[a, b, c][..], |quad| quad),
                    None,
                    kind,
                    material,
                    whole.style.group.cast_shadows,
                );
                triangles = &triangles[1 + usize::from(quad.is_some())..];
            }
        }
        let id = caster.occluders.iter().map(|occluder| occluder.id).sum();
        let bounds = caster.occluders.iter().map(Occluder::search_bounds).collect();
        (!caster.occluders.is_empty()).then(|| Item::new(id, bounds, caster))
    }

    fn add(
        &mut self,
        vertices: &[Vertex],
        normal: Option<Vec3>,
        kind: Kind,
        material: &Material,
        shadow_group: i32,
    ) {
        let corners: SmallVec<[Vec3; 4]> = vertices.iter().map(|vertex| vertex.position).collect();
        let Some(normal) = normal.or(area_vector([corners[0], corners[1], corners[2]]).try_normalize())
        else {
            return;
        };
        let traits = material.traits;
        if traits.contains(Traits::NO_DRAW) || (traits.contains(Traits::TRANSLUCENT) && !is_filter(material))
        {
            return;
        }
        if traits.contains(Traits::SKY) {
            self.shows_sky = true;
            self.occluders.push(Occluder::new(&corners, normal, Kind::Detail, 0, sky_id(material), None));
        } else if shadow_group != 0 {
            self.occluders.push(Occluder::new(
                &corners,
                normal,
                kind,
                shadow_group,
                0,
                filter(vertices, normal, material),
            ));
        }
    }
}

fn is_filter(material: &Material) -> bool {
    material.traits.intersects(Traits::ALPHA_SHADOW | Traits::LIGHT_FILTER)
}

fn filter(vertices: &[Vertex], normal: Vec3, material: &Material) -> Option<Filter> {
    let image = material.light_image.clone().filter(|_| is_filter(material))?;
    let [a, b, c] =
        [0, 1, 2].map(|at| (vertices[at].position, material.uv_transform.transform_point2(vertices[at].uv)));
    let to_gradient = Mat3::from_cols(b.0 - a.0, c.0 - a.0, normal).transpose().inverse_or_zero();
    let projection = [0, 1].map(|axis| {
        let gradient = to_gradient * Vec3::new(b.1[axis] - a.1[axis], c.1[axis] - a.1[axis], 0.0);
        gradient.extend(a.1[axis] - gradient.dot(a.0))
    });
    Some(Filter {
        image,
        projection,
        by_alpha: material.traits.contains(Traits::ALPHA_SHADOW),
        by_colour: material.traits.contains(Traits::LIGHT_FILTER),
    })
}

/// A convex polygon as a fan of quads, and perhaps a last triangle.
fn quads<T: Copy>(corners: &[T]) -> impl Iterator<Item = SmallVec<[T; 4]>> {
    (1..corners.len() - 1)
        .step_by(2)
        .map(|at| [corners[0]].into_iter().chain(corners[at..].iter().take(3).copied()).collect())
}

fn is_flat_and_convex(quad: &[Vertex; 4]) -> bool {
    let corners = quad.map(|vertex| vertex.position);
    let turns = [0, 1, 2, 3].map(|at| area_vector([0, 1, 2].map(|step| corners[(at + step) % 4])));
    let normal = turns[0].normalize_or_zero();
    turns.iter().all(|turn| turn.dot(normal) > 0.1) && (corners[3] - corners[0]).dot(normal).abs() < FLAT_QUAD
}
