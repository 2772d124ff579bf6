//! Convex polygons, and cutting them with planes.

use std::ops::Deref;

use glam::DVec3;
use smallvec::SmallVec;

use super::{Bounds, Plane, WORLD_LIMIT};

/// Where a polygon lies against a plane. Corners within the tolerance count as on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Front,
    Back,
    On,
    Both,
}

/// A convex polygon whose corners run clockwise seen from the front, as the engine draws them.
#[derive(Clone, Debug, Default, PartialEq, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Winding(SmallVec<[DVec3; 6]>);

impl Deref for Winding {
    type Target = [DVec3];

    fn deref(&self) -> &[DVec3] {
        &self.0
    }
}

impl FromIterator<DVec3> for Winding {
    fn from_iter<I: IntoIterator<Item = DVec3>>(corners: I) -> Self {
        Self(corners.into_iter().collect())
    }
}

impl Winding {
    /// A square on `plane` that covers the whole world.
    pub fn covering(plane: &Plane) -> Self {
        let up = if plane.normal.abs().max_position() == 2 { DVec3::X } else { DVec3::Z };
        let up = up.reject_from_normalized(plane.normal).normalize() * (4.0 * WORLD_LIMIT);
        let (right, centre) = (up.cross(plane.normal), plane.normal * plane.dist);
        [centre - right + up, centre + right + up, centre + right - up, centre - right - up]
            .into_iter()
            .collect()
    }

    /// The convex hull of `points`, which lie on a plane that faces `normal`. Corners that stand out by less than
    /// `tolerance` are left out.
    pub fn hull(mut points: Vec<DVec3>, normal: DVec3, tolerance: f64) -> Self {
        // Along a skew direction, so that rounding cannot shuffle the points of an edge that is on the grid.
        let (across, up) = normal.any_orthonormal_pair();
        let sweep = across * 0.8137 + up * 0.5813;
        points.sort_by(|a, b| a.dot(sweep).total_cmp(&b.dot(sweep)));
        let bulge = |a: DVec3, b: DVec3, c: DVec3| (c - a).cross(b - a).dot(normal);
        let mut hull = Self::default();
        for _ in 0..2 {
            let start = hull.len();
            for &point in &points {
                while matches!(hull[start..], [.., a, b] if bulge(a, b, point) <= 0.0) {
                    hull.0.pop();
                }
                hull.0.push(point);
            }
            hull.0.pop();
            points.reverse();
        }
        while let Some(at) = (0..hull.len()).find(|at| {
            let [a, b, c] = [hull.len() - 1, 0, 1].map(|step| hull[(at + step) % hull.len()]);
            bulge(a, b, c) <= tolerance * a.distance(c)
        }) {
            hull.0.remove(at);
        }
        hull
    }

    /// With corners moved to multiples of `step`, repeats dropped, and the least corner first: so polygons that
    /// differ only by rounding become equal. `None` if no polygon is left.
    pub fn snapped(&self, step: f64) -> Option<Self> {
        let mut corners: SmallVec<[DVec3; 6]> =
            self.iter().map(|&corner| (corner / step).round() * step + 0.0).collect();
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        let least = (0..corners.len())
            .reduce(|a, b| if corners[b].to_array() < corners[a].to_array() { b } else { a })?;
        corners.rotate_left(least);
        (corners.len() >= 3).then_some(Self(corners))
    }

    pub fn side(&self, plane: &Plane, tolerance: f64) -> Side {
        let (mut front, mut back) = (false, false);
        for &corner in self.iter() {
            let distance = plane.distance(corner);
            front |= distance > tolerance;
            back |= distance < -tolerance;
        }
        match (front, back) {
            (true, true) => Side::Both,
            (true, false) => Side::Front,
            (false, true) => Side::Back,
            (false, false) => Side::On,
        }
    }

    /// The parts in front and behind, for a polygon whose [`side`](Self::side) is [`Side::Both`].
    pub fn split(&self, plane: &Plane, tolerance: f64) -> (Self, Self) {
        let (mut front, mut back) = (Self::default(), Self::default());
        let axis = plane.axis();
        for (from, to) in self.edges() {
            let (near, far) = (plane.distance(from), plane.distance(to));
            if near >= -tolerance {
                front.0.push(from);
            }
            if near <= tolerance {
                back.0.push(from);
            }
            if near.min(far) < -tolerance && near.max(far) > tolerance {
                let mut crossing = from + (to - from) * (near / (near - far));
                if let Some(axis) = axis {
                    crossing[axis] = plane.dist * plane.normal[axis] + 0.0;
                }
                front.0.push(crossing);
                back.0.push(crossing);
            }
        }
        (front, back)
    }

    /// The part behind `plane`. A polygon that lies on the plane is kept.
    pub fn behind(self, plane: &Plane, tolerance: f64) -> Option<Self> {
        match self.side(plane, tolerance) {
            Side::Front => None,
            Side::Back | Side::On => Some(self),
            Side::Both => Some(self.split(plane, tolerance).1),
        }
    }

    /// The part behind all of `planes`.
    pub fn inside<'a>(self, planes: impl IntoIterator<Item = &'a Plane>, tolerance: f64) -> Option<Self> {
        planes.into_iter().try_fold(self, |winding, plane| winding.behind(plane, tolerance))
    }

    pub fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> + '_ {
        (0..self.len()).map(|i| (self[i], self[if i + 1 == self.len() { 0 } else { i + 1 }]))
    }

    pub fn reversed(&self) -> Self {
        self.iter().rev().copied().collect()
    }

    pub fn area(&self) -> f64 {
        self.edges().map(|(a, b)| (b - self[0]).cross(a - self[0])).sum::<DVec3>().length() * 0.5
    }

    /// Exact for a long strip, and half the side of a square.
    pub fn width(&self) -> f64 {
        2.0 * self.area() / self.edges().map(|(from, to)| from.distance(to)).sum::<f64>()
    }

    /// The mean of the corners.
    pub fn centre(&self) -> DVec3 {
        self.iter().sum::<DVec3>() / self.len() as f64
    }

    pub fn bounds(&self) -> Bounds {
        self.iter().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square() -> Winding {
        let walls =
            [Plane::axial(0, 8.0), -Plane::axial(0, 0.0), Plane::axial(1, 4.0), -Plane::axial(1, 0.0)];
        Winding::covering(&Plane::axial(2, 1.0)).inside(&walls, 0.0).unwrap()
    }

    #[test]
    fn a_cut_polygon_keeps_its_plane_and_direction() {
        let square = square();
        assert_eq!(square.area(), 32.0);
        assert_eq!(Plane::from_points([square[0], square[1], square[2]]), Some(Plane::axial(2, 1.0)));
    }

    #[test]
    fn a_split_loses_no_area() {
        let (front, back) = square().split(&Plane::axial(0, 2.0), 0.1);
        assert_eq!((front.area(), back.area()), (24.0, 8.0));
    }

    #[test]
    fn corners_within_the_tolerance_are_on_the_plane() {
        assert_eq!(square().side(&Plane::axial(0, 0.05), 0.1), Side::Front);
        assert_eq!(square().side(&Plane::axial(2, 1.05), 0.1), Side::On);
    }
}
