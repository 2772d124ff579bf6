//! How much of a face looks into open leaves.
//!
//! Faces that are nearly coplanar share one node, so solid leaves can stand a little proud of a face that is in plain
//! sight. What lands in one is therefore tried again, lifted clear of that error.

use super::splitter::ON_PLANE;
use crate::geometry::{Plane, Winding};

/// A little over [`ON_PLANE`], so that a face which made no cut of its own still counts as on the plane that did.
pub const ON_NODE: f64 = 1.25 * ON_PLANE;
/// How far solid leaves can reach past the brushes, in units: each of the two trees may err once.
pub const SKIN: f64 = 3.0 * ON_PLANE;
/// Lifting a buried face bares a strip where it meets the open. One narrower than this, in units, is only that.
const BARED_STRIP: f64 = 2.0;

/// The hull of those pieces of a face that `pour` says are in the open.
pub fn hull_of_open_parts(
    face: &Winding,
    plane: &Plane,
    pour: impl Fn(Winding, &mut dyn FnMut(bool, Winding)),
) -> Option<Winding> {
    let (mut corners, mut is_whole, lift) = (Vec::new(), true, plane.normal * SKIN);
    pour(face.clone(), &mut |open, piece| {
        if open {
            return corners.extend(piece.iter());
        }
        let (mut bared, mut is_all_bared) = (Vec::new(), true);
        pour(piece.iter().map(|&corner| corner + lift).collect(), &mut |open, part| {
            is_all_bared &= open;
            bared.extend(open.then_some(part));
        });
        is_whole &= is_all_bared;
        let is_sizeable = |part: &Winding| part.width() > BARED_STRIP || part.area() > piece.area() / 2.0;
        if is_all_bared || bared.iter().any(is_sizeable) {
            corners.extend(bared.iter().flat_map(|part| part.iter()).map(|&corner| corner - lift));
        }
    });
    let hull = if is_whole { face.clone() } else { Winding::hull(corners, plane.normal, 0.01) };
    (hull.len() >= 3).then_some(hull)
}
