//! Convex polygons, and cutting them with planes.

use std::ops::Deref;

use glam::DVec3;
use smallvec::SmallVec;

use super::tolerance::THIN;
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

    /// The convex hull of `points`, which lie on a plane that faces `normal`; `None` if they are in line. Corners
    /// that stand out by less than [`THIN`] are left out.
    pub fn hull(mut points: Vec<DVec3>, normal: DVec3) -> Option<Self> {
        // Dropping a coordinate rounds nothing, so the order and the exact turns below cannot contradict each other.
        let axis = normal.abs().max_position();
        let [x, y] = if normal[axis] > 0.0 { [1, 2] } else { [2, 1] }.map(|step| (axis + step) % 3);
        points.sort_unstable_by(|a, b| {
            (a[x] + 0.0).total_cmp(&(b[x] + 0.0)).then((a[y] + 0.0).total_cmp(&(b[y] + 0.0)))
        });
        let turns_right = |corners: [DVec3; 3]| {
            let [a, b, c] = corners.map(|corner| robust::Coord { x: corner[x], y: corner[y] });
            robust::orient2d(a, b, c) < 0.0
        };
        let mut hull = Self::default();
        for _ in 0..2 {
            let start = hull.len();
            for &point in &points {
                while matches!(hull[start..], [.., a, b] if !turns_right([a, b, point])) {
                    hull.0.pop();
                }
                hull.0.push(point);
            }
            hull.0.pop();
            points.reverse();
        }
        while let Some(at) = (0..hull.len()).find(|at| {
            let [a, b, c] = [hull.len() - 1, 0, 1].map(|step| hull[(at + step) % hull.len()]);
            let share = ((b - a).dot(c - a) / a.distance_squared(c)).clamp(0.0, 1.0);
            hull.len() < 3 || b.distance(a.lerp(c, share)) <= THIN
        }) {
            hull.0.remove(at);
        }
        (!hull.is_empty()).then_some(hull)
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

    #[inline]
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
        self.sort_corners(plane, tolerance, |corner| front.0.push(corner), |corner| back.0.push(corner));
        (front, back)
    }

    /// Keeps the second part of a [`split`](Self::split), at half the cost.
    pub fn cut_back(&mut self, plane: &Plane, tolerance: f64) {
        let mut back = Self::default();
        self.sort_corners(plane, tolerance, drop, |corner| back.0.push(corner));
        *self = back;
    }

    /// Gives each side its corners in turn, with those that are made where an edge crosses the plane.
    #[inline]
    fn sort_corners(
        &self,
        plane: &Plane,
        tolerance: f64,
        mut front: impl FnMut(DVec3),
        mut back: impl FnMut(DVec3),
    ) {
        let corners = &self[..];
        let Some(&first) = corners.first() else { return };
        let is_across = plane.normal.abs().cmpeq(DVec3::ONE);
        let (mut from, mut near) = (first, plane.distance(first));
        for at in 1..=corners.len() {
            let to = corners.get(at).copied().unwrap_or(first);
            let far = plane.distance(to);
            if near >= -tolerance {
                front(from);
            }
            if near <= tolerance {
                back(from);
            }
            if (near < -tolerance && far > tolerance) || (near > tolerance && far < -tolerance) {
                let crossing = from + (to - from) * (near / (near - far));
                // On an axial plane it is exact.
                let crossing = DVec3::select(is_across, plane.normal * plane.dist + 0.0, crossing);
                front(crossing);
                back(crossing);
            }
            (from, near) = (to, far);
        }
    }

    /// The part behind `plane`. A polygon that lies on the plane is kept.
    pub fn behind(self, plane: &Plane, tolerance: f64) -> Option<Self> {
        self.inside([plane], tolerance)
    }

    /// The part behind all of `planes`.
    pub fn inside<'a>(mut self, planes: impl IntoIterator<Item = &'a Plane>, tolerance: f64) -> Option<Self> {
        for plane in planes {
            match self.side(plane, tolerance) {
                Side::Front => return None,
                Side::Back | Side::On => {}
                Side::Both => self.cut_back(plane, tolerance),
            }
        }
        Some(self)
    }

    /// The part inside the convex volume behind `planes`, and the parts outside it; `None` if none is inside. `side`
    /// places what is left against each plane, and so settles what touching means. [`Side::On`] counts as behind.
    pub fn carve<'a>(
        mut self,
        planes: impl IntoIterator<Item = &'a Plane>,
        tolerance: f64,
        side: impl Fn(&Self, &Plane) -> Side,
    ) -> Option<(Self, Vec<Self>)> {
        let mut outside = Vec::new();
        for plane in planes {
            match side(&self, plane) {
                Side::Front => return None,
                Side::On | Side::Back => {}
                Side::Both => {
                    let (front, back) = self.split(plane, tolerance);
                    outside.push(front);
                    self = back;
                }
            }
        }
        Some((self, outside))
    }

    /// As [`side`](Self::side), but a polygon on the plane is on the side that `towards` points to.
    pub fn side_towards(&self, plane: &Plane, tolerance: f64, towards: DVec3) -> Side {
        match self.side(plane, tolerance) {
            Side::On if plane.normal.dot(towards) > 0.0 => Side::Front,
            Side::On => Side::Back,
            side => side,
        }
    }

    pub fn translated(&self, offset: DVec3) -> Self {
        self.iter().map(|corner| corner + offset).collect()
    }

    pub fn edges(&self) -> impl Iterator<Item = (DVec3, DVec3)> + '_ {
        (0..self.len()).map(|i| (self[i], self[if i + 1 == self.len() { 0 } else { i + 1 }]))
    }

    /// A plane through each edge, facing outward. The polygon faces `normal`.
    pub fn rim(&self, normal: DVec3) -> impl Iterator<Item = Plane> + '_ {
        self.edges().map(move |(from, to)| {
            let outward = normal.cross(to - from).normalize();
            Plane::new(outward, outward.dot(from))
        })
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
    fn a_hull_is_not_misled_by_corners_that_differ_by_rounding() {
        let (left, top) = (576.0 - 1e-13, 128.0 - 1e-13);
        let points = [
            (576.0, 32.0),
            (704.0, 32.0),
            (704.0, 128.0),
            (576.0, 128.0),
            (left, 128.0),
            (left, top),
            (576.0, top),
        ];
        for normal in [DVec3::Z, -DVec3::Z] {
            let hull = Winding::hull(points.map(|(x, y)| DVec3::new(x, y, 0.0)).into(), normal).unwrap();
            assert_eq!((hull.len(), hull.area().round()), (4, 128.0 * 96.0));
            assert_eq!(Plane::from_points([hull[0], hull[1], hull[2]]).unwrap().normal, normal);
        }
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
