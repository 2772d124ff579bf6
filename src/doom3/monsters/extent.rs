//! Boxes that are exact enough to start a polygon from.

use aas::shared::{Convex, ON_PLANE, extent};
use base::geometry::{Plane, Winding};
use glam::DVec3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub min: DVec3,
    pub max: DVec3,
}

impl Extent {
    pub fn of(points: &[DVec3]) -> Self {
        let (min, max) = extent(points);
        Self { min, max }
    }

    pub fn grown(self, margin: impl Into<DVec3> + Copy) -> Self {
        Self { min: self.min - margin.into(), max: self.max + margin.into() }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        (0..3).all(|axis| {
            self.min[axis] <= other.max[axis] + ON_PLANE && other.min[axis] <= self.max[axis] + ON_PLANE
        })
    }

    pub fn size(&self) -> DVec3 {
        self.max - self.min
    }

    /// The greatest `direction · p` over the box.
    pub fn support(&self, direction: DVec3) -> f64 {
        (self.min * direction).max(self.max * direction).element_sum()
    }

    /// The part of `plane` that lies behind all of `sides`, which must keep it within this box.
    pub fn section<'a>(&self, plane: &Plane, sides: impl IntoIterator<Item = &'a Plane>) -> Option<Winding> {
        let axis = plane.normal.abs().max_position();
        let [u, v] = if plane.normal[axis] > 0.0 { [1, 2] } else { [2, 1] }.map(|step| (axis + step) % 3);
        if self.size()[u].min(self.size()[v]) <= ON_PLANE {
            return None;
        }
        let corner = |[along, across]: [DVec3; 2]| {
            let mut corner = DVec3::ZERO;
            (corner[u], corner[v]) = (along[u], across[v]);
            corner[axis] = -plane.distance(corner) / plane.normal[axis] + 0.0;
            corner
        };
        let Self { min, max } = *self;
        let mut polygon = Winding::from_iter([[min, min], [min, max], [max, max], [max, min]].map(corner));
        trim(&mut polygon, sides).then_some(polygon)
    }
}

/// Cuts `polygon` down to what is behind all of `planes`, and says whether any of it is. Most planes cut nothing, so
/// this works in place.
pub fn trim<'a>(polygon: &mut Winding, planes: impl IntoIterator<Item = &'a Plane>) -> bool {
    for plane in planes {
        match polygon.span(plane) {
            (_, high) if high <= ON_PLANE => {}
            (low, _) if low >= -ON_PLANE => return false,
            _ => polygon.cut_back(plane, ON_PLANE),
        }
    }
    true
}

/// The part of the segment between `ends` that is behind all of `planes`, in fractions of it.
pub fn clip(ends: [DVec3; 2], planes: &[Plane]) -> Option<[f64; 2]> {
    planes
        .iter()
        .try_fold([0.0, 1.0], |span, plane| where_negative(span, ends.map(|end| plane.distance(end))))
}

/// The part of `span` where a value that runs evenly from `first` at 0 to `last` at 1 is not positive.
pub fn where_negative([from, to]: [f64; 2], [first, last]: [f64; 2]) -> Option<[f64; 2]> {
    let span = match (first > 0.0, last > 0.0) {
        (true, true) => return None,
        (false, false) => [from, to],
        (true, false) => [from.max(first / (first - last)), to],
        (false, true) => [from, to.min(first / (first - last))],
    };
    (span[0] < span[1]).then_some(span)
}
