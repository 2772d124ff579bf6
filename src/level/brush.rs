//! Brushes: cutting one to shape, and cutting other faces with it.

use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::{Face, Piece, Prepared, Volume};
use crate::assets::{Declaration, Qualities};
use crate::bsp::Wall;
use crate::geometry::{Plane, Side, Winding};
use crate::source;
use crate::support::Digest;

/// Corners are rounded to this, in units. Planes are stored in single precision, so they are no more exact.
const CORNER_STEP: f64 = 1.0 / 4096.0;
/// Planes whose unit normals are this close, and whose distances are within [`SAME_DISTANCE`] units, are one.
const SAME_NORMAL: f64 = 0.00001;
const SAME_DISTANCE: f64 = 0.01;
/// A face this near a brush, in units, lies on it.
const ON_BRUSH: f64 = 0.1;
/// How many orders of a brush's sides are tried, in search of the cut that leaves the fewest parts.
const ORDERS: usize = 16;

fn coincide(a: &Plane, b: &Plane) -> bool {
    a.normal.abs_diff_eq(b.normal, SAME_NORMAL) && (a.dist - b.dist).abs() < SAME_DISTANCE
}

/// `look_up` gives a material, and the size of its image if the face's mapping needs one.
pub(super) fn prepare(
    written: &[source::Face],
    source: Digest,
    shift: DVec3,
    is_native: bool,
    look_up: impl Fn(&[u8]) -> (Arc<Declaration>, DVec2),
) -> Prepared {
    let (mut faces, mut materials) = (Vec::<Face>::with_capacity(written.len()), Vec::new());
    for face in written {
        let (material, size) = look_up(&face.shader);
        materials.push(material.clone());
        let Some(plane) = Plane::from_points(face.points) else { continue };
        let projection = face.mapping.projection(plane.normal, size).translated(shift);
        let plane = plane.translated(shift);
        if !faces.iter().any(|known| coincide(&known.plane, &plane)) {
            faces.push(Face { plane, winding: Winding::default(), material, projection });
        }
    }
    let planes: Vec<_> = faces.iter().map(|face| face.plane).collect();
    faces.retain_mut(|face| {
        let others = planes.iter().filter(|&other| *other != face.plane);
        let cut = Winding::covering(&face.plane).inside(others, CORNER_STEP);
        cut.and_then(|cut| cut.snapped(CORNER_STEP)).map(|winding| face.winding = winding).is_some()
    });
    let is_flat = planes.iter().any(|a| planes.iter().any(|b| coincide(a, &-*b)));
    let piece = (faces.len() >= 4 && !is_flat).then(|| {
        // Maps count on both of the engine's slips: it overlooks the last face for contents, and the first for sealing.
        let overlooked = usize::from(is_native);
        let contents =
            materials[..materials.len() - overlooked].iter().map(|material| material.contents).collect();
        let seals = materials[overlooked..].iter().all(|material| material.is(Qualities::SEALS));
        // The engine too makes one portal of a brush, however many of its faces ask. Here it is the first largest.
        let portals = faces.iter().rev().filter(|face| face.material.is(Qualities::PORTAL));
        let portal =
            portals.max_by(|a, b| a.winding.area().total_cmp(&b.winding.area())).map(|face| face.plane);
        let seals = seals && portal.is_none() && !written.iter().any(|face| face.detail);
        let sides = faces.iter().map(|face| (face.plane, face.winding.clone(), portal == Some(face.plane)));
        let wall = (seals || portal.is_some()).then(|| Wall::new(sides, seals));
        Piece { faces, volume: Some(Volume { contents, seals, wall }), meshes: Vec::new() }
    });
    Prepared::new(piece.and_then(|piece| piece.into_item(source)), "degenerate-brush", "a brush")
}

impl Piece {
    /// Replaces `parts` of a face by what of them lies outside this brush. A face that lies on the brush is inside
    /// it if the two face each other, or else if `flush_is_inside`.
    pub fn cut_from(&self, parts: &mut Vec<Winding>, normal: DVec3, flush_is_inside: bool) {
        let starting_at = |part: &Winding, first: usize| {
            let (mut rest, mut outside) = (part.clone(), Vec::new());
            for Face { plane, .. } in self.faces[first..].iter().chain(&self.faces[..first]) {
                match rest.side(plane, ON_BRUSH) {
                    Side::Front => return None,
                    Side::On if !flush_is_inside && plane.normal.dot(normal) > 0.0 => return None,
                    Side::On | Side::Back => {}
                    Side::Both => {
                        let (front, back) = rest.split(plane, ON_BRUSH);
                        outside.push(front);
                        rest = back;
                    }
                }
            }
            Some(outside)
        };
        for part in std::mem::take(parts) {
            let is_clear = self.faces.iter().any(|face| part.side(&face.plane, ON_BRUSH) == Side::Front);
            match (!is_clear).then(|| starting_at(&part, 0)).flatten() {
                None => parts.push(part),
                Some(few) if few.len() <= 1 => parts.extend(few),
                Some(several) => {
                    let others =
                        (1..self.faces.len().min(ORDERS)).filter_map(|first| starting_at(&part, first));
                    parts.extend(
                        others
                            .fold(several, |best, other| if other.len() < best.len() { other } else { best }),
                    );
                }
            }
        }
    }
}
