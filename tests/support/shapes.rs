//! Brushes and patches.

use glam::{DVec2, DVec3, IVec3};

use super::Point;

/// How thick [`walls`] are.
const WALL: i32 = 16;

/// The way a face looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    West,
    East,
    South,
    North,
    Bottom,
    Top,
}

impl Side {
    pub fn normal(self) -> DVec3 {
        DVec3::AXES[self as usize / 2] * [-1.0, 1.0][self as usize % 2]
    }
}

/// A face's texture alignment, as an editor's surface inspector shows it.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    pub shift: [f64; 2],
    pub degrees: f64,
    pub scale: [f64; 2],
}

#[derive(Clone, Debug)]
pub struct Face {
    /// Clockwise, seen from outside.
    pub points: [DVec3; 3],
    /// Without `textures/`.
    pub shader: String,
}

impl Face {
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.points;
        (c - a).cross(b - a).normalize()
    }
}

#[derive(Clone, Debug)]
pub struct Brush {
    pub faces: Vec<Face>,
    pub projection: Projection,
    pub detail: bool,
}

impl Brush {
    /// The solid between a convex `base` and its copy moved by `sweep`.
    pub fn prism(base: &[impl Point], sweep: impl Point) -> Self {
        let base: Vec<_> = base.iter().map(|corner| corner.xyz()).collect();
        let sweep = sweep.xyz();
        let centre = base.iter().sum::<DVec3>() / base.len() as f64 + sweep / 2.0;
        let cap = [base[0], base[1], base[2]];
        let sides = (0..base.len()).map(|i| [base[i], base[(i + 1) % base.len()], base[i] + sweep]);
        let outward = |points: [DVec3; 3]| {
            let mut face = Face { points, shader: "test/wall".into() };
            if face.normal().dot(centre - points[0]) > 0.0 {
                face.points.reverse();
            }
            face
        };
        Self {
            faces: [cap, cap.map(|corner| corner + sweep)].into_iter().chain(sides).map(outward).collect(),
            projection: Projection { shift: [0.0; 2], degrees: 0.0, scale: [1.0; 2] },
            detail: false,
        }
    }

    pub fn cuboid(min: impl Point, max: impl Point) -> Self {
        let (min, max) = (min.xyz(), max.xyz());
        Self::prism(&[min, min.with_x(max.x), max.with_z(min.z), min.with_y(max.y)], DVec3::Z * (max - min))
    }

    /// A ramp that rises towards +X.
    pub fn wedge(min: impl Point, max: impl Point) -> Self {
        let (min, max) = (min.xyz(), max.xyz());
        Self::prism(&[min, min.with_x(max.x), max.with_y(min.y)], DVec3::Y * (max - min))
    }

    /// Puts `shader` on every face.
    pub fn shader(mut self, shader: &str) -> Self {
        self.faces.iter_mut().for_each(|face| face.shader = shader.into());
        self
    }

    /// Puts `shader` on the face that looks most towards `side`.
    pub fn face(mut self, side: Side, shader: &str) -> Self {
        let facing = |face: &Face| face.normal().dot(side.normal());
        self.faces.iter_mut().max_by(|a, b| facing(a).total_cmp(&facing(b))).unwrap().shader = shader.into();
        self
    }

    pub fn detail(self) -> Self {
        Self { detail: true, ..self }
    }

    pub fn projection(self, projection: Projection) -> Self {
        Self { projection, ..self }
    }

    pub fn moved(mut self, by: impl Point) -> Self {
        self.faces.iter_mut().flat_map(|face| &mut face.points).for_each(|point| *point += by.xyz());
        self
    }
}

/// Brushes that seal the union of some boxes, given by their corners. No two overlap.
pub fn walls(rooms: &[[[i32; 3]; 2]]) -> Vec<Brush> {
    let mut taken: Vec<_> = rooms.iter().map(|room| room.map(IVec3::from)).collect();
    let mut brushes = Vec::new();
    for [min, max] in taken.clone() {
        let shell = [min - WALL, max + WALL];
        let pieces = taken.iter().fold(vec![shell], |pieces, &hole| {
            pieces.into_iter().flat_map(|piece| subtract(piece, hole)).collect()
        });
        brushes.extend(pieces.iter().map(|[min, max]| Brush::cuboid(min.to_array(), max.to_array())));
        taken.push(shell);
    }
    brushes
}

/// Floor and ceiling come first.
fn subtract([mut min, mut max]: [IVec3; 2], [low, high]: [IVec3; 2]) -> Vec<[IVec3; 2]> {
    if min.cmpge(high).any() || max.cmple(low).any() {
        return vec![[min, max]];
    }
    let mut pieces = Vec::new();
    for axis in [2, 0, 1] {
        if min[axis] < low[axis] {
            let mut piece = [min, max];
            (piece[1][axis], min[axis]) = (low[axis], low[axis]);
            pieces.push(piece);
        }
        if max[axis] > high[axis] {
            let mut piece = [min, max];
            (piece[0][axis], max[axis]) = (high[axis], high[axis]);
            pieces.push(piece);
        }
    }
    pieces
}

#[derive(Clone, Debug)]
pub struct Patch {
    /// Control points and their texture coordinates, as the file lists them.
    pub columns: Vec<Vec<(DVec3, DVec2)>>,
    pub shader: String,
}

impl Patch {
    /// A `profile` of control points, swept straight. It looks towards profile × sweep, and its texture
    /// coordinates run from 0 to 1 along each.
    pub fn swept(profile: &[impl Point], sweep: impl Point) -> Self {
        let column = |(index, point): (usize, DVec3)| {
            let s = index as f64 / (profile.len() - 1) as f64;
            [0.0, 0.5, 1.0].map(|t| (point + sweep.xyz() * t, DVec2::new(s, t))).to_vec()
        };
        let columns = profile.iter().map(|point| point.xyz()).enumerate().map(column).collect();
        Self { columns, shader: "test/curve".into() }
    }

    /// A hump that looks up: it leaves `min.z` at both ends in X and reaches `max.z` between them. It is flat if
    /// the two are equal.
    pub fn arch(min: impl Point, max: impl Point) -> Self {
        let (min, max) = (min.xyz(), max.xyz());
        let crest = DVec3::new(min.x.midpoint(max.x), min.y, 2.0 * max.z - min.z);
        Self::swept(&[min, crest, min.with_x(max.x)], DVec3::Y * (max - min))
    }

    pub fn shader(self, shader: &str) -> Self {
        Self { shader: shader.into(), ..self }
    }

    pub fn moved(mut self, by: impl Point) -> Self {
        self.columns.iter_mut().flatten().for_each(|(point, _)| *point += by.xyz());
        self
    }
}
