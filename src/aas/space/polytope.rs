//! Convex solids held as corners alone, which makes a cut a few dozen operations.
//!
//! Each corner has one bit for each plane that it lies on. Two corners are joined by an edge when they share
//! two planes, so no faces or edges are stored.

use glam::DVec3;
use smallvec::SmallVec;

use crate::aas::hull::{Convex, ON_PLANE, extent};
use crate::geometry::{Bounds, Plane, Winding};

#[derive(Clone, Debug, Default)]
pub struct Polytope {
    corners: SmallVec<[DVec3; 12]>,
    incidence: SmallVec<[u128; 12]>,
    cuts: u32,
}

/// The bits of the box that every polytope starts as.
const BOX_PLANES: u32 = 6;

impl Polytope {
    /// No polytope may be cut more often.
    pub const MAX_CUTS: u32 = u128::BITS - BOX_PLANES;

    pub fn cuboid(bounds: Bounds) -> Self {
        let mut cuboid = Self::default();
        for corner in 0..8 {
            let end = |axis: usize| corner >> axis & 1;
            let position = [0, 1, 2].map(|axis| [bounds.min, bounds.max][end(axis)][axis].into());
            cuboid.push(DVec3::from_array(position), (0..3).map(|axis| 1 << (2 * axis + end(axis))).sum());
        }
        cuboid
    }

    /// How many cuts made it.
    pub fn cuts(&self) -> u32 {
        self.cuts
    }

    pub fn bounds(&self) -> Bounds {
        let (min, max) = extent(&self.corners);
        Bounds { min: min.as_vec3(), max: max.as_vec3() }
    }

    pub fn centre(&self) -> DVec3 {
        self.corners.iter().sum::<DVec3>() / self.corners.len() as f64
    }

    /// Each face with its outward normal.
    pub fn faces(&self) -> Vec<(Winding, DVec3)> {
        let face = |bit: u32| {
            let on_it =
                self.corners.iter().zip(&self.incidence).filter(|(_, planes)| *planes >> bit & 1 != 0);
            let mut corners: Vec<DVec3> = on_it.map(|(&corner, _)| corner).collect();
            let middle = corners.iter().sum::<DVec3>() / corners.len() as f64;
            let spoke = *corners.first()? - middle;
            let crosses = corners.iter().map(|&corner| spoke.cross(corner - middle));
            let normal =
                crosses.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?.try_normalize()?;
            let normal = normal * normal.dot(middle - self.centre()).signum();
            let angle = |corner: DVec3| {
                libm::atan2(spoke.cross(normal).dot(corner - middle), spoke.dot(corner - middle))
            };
            corners.sort_by(|&a, &b| angle(a).total_cmp(&angle(b)));
            (corners.len() >= 3).then(|| (corners.into_iter().collect(), normal))
        };
        (0..BOX_PLANES + self.cuts).filter_map(face).collect()
    }

    fn push(&mut self, corner: DVec3, planes: u128) {
        self.corners.push(corner);
        self.incidence.push(planes);
    }
}

impl Convex for Polytope {
    fn corners(&self) -> &[DVec3] {
        &self.corners
    }

    fn cut(&self, plane: &Plane) -> (Self, Self) {
        // Past the limit the shape is only tested, never kept, so sharing the last bit does no harm.
        let bit = 1 << (BOX_PLANES + self.cuts.min(Self::MAX_CUTS - 1));
        let mut front = Self { cuts: self.cuts + 1, ..Self::default() };
        let mut back = front.clone();
        let distances: SmallVec<[f64; 16]> =
            self.corners.iter().map(|&corner| plane.distance(corner)).collect();
        let corners = || self.corners.iter().zip(&self.incidence).zip(&distances);
        for ((&corner, &planes), &distance) in corners() {
            if distance < -ON_PLANE {
                back.push(corner, planes);
            } else if distance <= ON_PLANE {
                front.push(corner, planes | bit);
                back.push(corner, planes | bit);
            } else {
                front.push(corner, planes);
                for ((&other, &other_planes), &depth) in corners() {
                    let shared = planes & other_planes;
                    if depth < -ON_PLANE && shared & shared.wrapping_sub(1) != 0 {
                        let crossing = corner + (other - corner) * (distance / (distance - depth));
                        front.push(crossing, shared | bit);
                        back.push(crossing, shared | bit);
                    }
                }
            }
        }
        (front, back)
    }
}
