//! Probes of what a BSP draws: the surface at a point, its texture coordinates and its light.

use std::ops::{Add, Mul};

use glam::{DVec2, DVec3, DVec4, Vec2};

use super::bsp::{PAGE, Surface, Vertex};
use super::{Bsp, Point, SurfaceKind};

/// How far from a triangle a probed point may lie, in units. Drawn vertices may be rounded to eighths.
const ON_SURFACE: f64 = 0.2;

/// Quads along each side of a patch's 3 × 3 piece: enough to stay within [`ON_SURFACE`] of the tests' curves.
const PATCH_STEPS: usize = 32;

/// What is interpolated across a triangle.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub position: DVec3,
    pub uv: DVec2,
    pub lightmap_uv: DVec2,
    pub normal: DVec3,
    /// The vertex colour and alpha, in bytes.
    pub colour: DVec4,
}

impl From<&Vertex> for Sample {
    fn from(vertex: &Vertex) -> Self {
        Self {
            position: vertex.position.xyz(),
            uv: Vec2::from(vertex.uv).into(),
            lightmap_uv: Vec2::from(vertex.lightmap_uv).into(),
            normal: vertex.normal.xyz(),
            colour: vertex.colour.map(f64::from).into(),
        }
    }
}

fn weigh<T: Mul<f64, Output = T> + Add<Output = T>>([a, b, c]: [T; 3], weights: DVec3) -> T {
    a * weights.x + b * weights.y + c * weights.z
}

fn blend(samples: [Sample; 3], weights: DVec3) -> Sample {
    Sample {
        position: weigh(samples.map(|sample| sample.position), weights),
        uv: weigh(samples.map(|sample| sample.uv), weights),
        lightmap_uv: weigh(samples.map(|sample| sample.lightmap_uv), weights),
        normal: weigh(samples.map(|sample| sample.normal), weights),
        colour: weigh(samples.map(|sample| sample.colour), weights),
    }
}

/// Twice a triangle's area, along the direction from which it is drawn.
fn front(triangle: &[Sample; 3]) -> DVec3 {
    let [a, b, c] = triangle.map(|corner| corner.position);
    (c - a).cross(b - a)
}

/// A point on a drawn surface.
#[derive(Clone, Copy, Debug)]
pub struct Spot<'a> {
    /// Without `textures/`.
    pub shader: &'a str,
    pub surface: &'a Surface,
    /// The side from which the triangle is drawn, by its winding.
    pub facing: DVec3,
    pub sample: Sample,
}

impl Spot<'_> {
    /// Whole repeats do not count.
    #[track_caller]
    pub fn assert_uv(&self, expected: impl Into<DVec2>) {
        let (found, expected) = (self.sample.uv, expected.into());
        let error = found - expected;
        assert!(error.abs_diff_eq(error.round(), 0.002), "found {found}, expected {expected} at {self:?}");
    }
}

impl Bsp {
    pub fn shader_of(&self, surface: &Surface) -> &str {
        self.shaders[surface.shader as usize].name.short()
    }

    /// The surfaces of any model that use `shader`.
    pub fn surfaces_of(&self, shader: &str) -> Vec<&Surface> {
        self.surfaces.iter().filter(|surface| self.shader_of(surface) == shader).collect()
    }

    /// In square units.
    pub fn area_of(&self, shader: &str) -> f64 {
        let triangles = self.surfaces_of(shader).into_iter().flat_map(|surface| self.triangles(surface));
        triangles.map(|triangle| front(&triangle).length() / 2.0).sum()
    }

    /// The least and greatest corner of all that is drawn with `shader`.
    pub fn bounds_of(&self, shader: &str) -> [DVec3; 2] {
        let corners =
            self.surfaces_of(shader).into_iter().flat_map(|surface| self.triangles(surface)).flatten();
        corners.fold([DVec3::MAX, DVec3::MIN], |[min, max], at| [min.min(at.position), max.max(at.position)])
    }

    /// One spot for each surface at a point that an open leaf there lists: no other would be drawn.
    pub fn spots_at(&self, point: impl Point) -> Vec<Spot<'_>> {
        let leaves = self.leaves_near(point.xyz(), DVec3::ONE).into_iter().filter(|leaf| leaf.cluster >= 0);
        let mut listed: Vec<_> = leaves.flat_map(|leaf| &self.leaf_surfaces[leaf.surfaces.range()]).collect();
        listed.sort_unstable();
        listed.dedup();
        listed.into_iter().filter_map(|&index| self.spot_on(&self.surfaces[index as usize], point)).collect()
    }

    /// The one thing that the world draws at a point. On a seam, both surfaces must look alike.
    #[track_caller]
    pub fn spot_at(&self, point: impl Point) -> Spot<'_> {
        let spots = self.spots_at(point);
        let alike = |a: &Spot, b: &Spot| a.shader == b.shader && a.facing.dot(b.facing) > 0.9;
        assert!(!spots.is_empty() && spots.is_sorted_by(alike), "at {point:?}: {spots:#?}");
        spots[0]
    }

    /// The shaders that the world draws at a point, in order.
    pub fn shaders_at(&self, point: impl Point) -> Vec<&str> {
        let mut shaders: Vec<_> = self.spots_at(point).iter().map(|spot| spot.shader).collect();
        shaders.sort_unstable();
        shaders.dedup();
        shaders
    }

    /// What a brush entity's model draws at a point, in its own coordinates.
    pub fn model_spot_at(&self, model: usize, point: impl Point) -> Option<Spot<'_>> {
        self.surfaces[self.models[model].surfaces.range()].iter().find_map(|it| self.spot_on(it, point))
    }

    /// The lightmap's colour at a point of the world, in bytes.
    #[track_caller]
    pub fn light_at(&self, point: impl Point) -> DVec3 {
        self.lightmap(&self.spot_at(point))
    }

    /// Filters as the engine does.
    #[track_caller]
    pub fn lightmap(&self, spot: &Spot) -> DVec3 {
        assert!(spot.surface.page >= 0 && spot.surface.kind != SurfaceKind::SOUP, "no lightmap: {spot:?}");
        let at = spot.sample.lightmap_uv * PAGE as f64 - 0.5;
        let texel = |x: f64, y: f64| {
            let [x, y] = [x, y].map(|coordinate| (coordinate as usize).min(PAGE - 1));
            self.texels[(spot.surface.page as usize * PAGE + y) * PAGE + x].xyz()
        };
        let (low, part) = (at.floor(), at - at.floor());
        let row = |y| texel(low.x, y).lerp(texel(low.x + 1.0, y), part.x);
        row(low.y).lerp(row(low.y + 1.0), part.y)
    }

    /// Vertices of planar surfaces that lie inside another triangle's edge, where the screen would sparkle.
    pub fn t_junctions(&self) -> Vec<DVec3> {
        let planar = self.surfaces.iter().filter(|surface| surface.kind == SurfaceKind::PLANAR);
        let triangles = planar.flat_map(|surface| self.triangles(surface)).map(|it| it.map(|at| at.position));
        let edges: Vec<_> = triangles.flat_map(|[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        let splits = |point: DVec3, &(a, b): &(DVec3, DVec3)| {
            let along = (point - a).dot((b - a).normalize());
            let inside = along > ON_SURFACE && along < a.distance(b) - ON_SURFACE;
            inside && (point - a).reject_from(b - a).length() < 0.01
        };
        edges
            .iter()
            .map(|edge| edge.0)
            .filter(|&point| edges.iter().any(|edge| splits(point, edge)))
            .collect()
    }

    /// Clockwise. A patch is tessellated.
    pub fn triangles(&self, surface: &Surface) -> Vec<[Sample; 3]> {
        let vertices: Vec<_> = self.vertices[surface.vertices.range()].iter().map(Sample::from).collect();
        if surface.kind == SurfaceKind::PATCH {
            return tessellate(&vertices, surface.patch_size.map(|side| side as usize));
        }
        let corners = self.indexes[surface.indexes.range()].as_chunks().0;
        corners.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])).collect()
    }

    fn spot_on<'a>(&'a self, surface: &'a Surface, point: impl Point) -> Option<Spot<'a>> {
        self.triangles(surface).into_iter().find_map(|triangle| {
            let [a, b, c] = triangle.map(|corner| corner.position - point.xyz());
            let facing = front(&triangle).try_normalize()?;
            let areas = DVec3::new(c.cross(b).dot(facing), a.cross(c).dot(facing), b.cross(a).dot(facing));
            let weights = areas / areas.element_sum();
            (a.dot(facing).abs() <= ON_SURFACE && weights.min_element() > -1e-6).then(|| Spot {
                shader: self.shader_of(surface),
                surface,
                facing,
                sample: blend(triangle, weights),
            })
        })
    }
}

fn tessellate(control: &[Sample], [width, height]: [usize; 2]) -> Vec<[Sample; 3]> {
    // The first control point of the piece that holds this step, and the weights of its three.
    let bezier = |step: usize| {
        let piece = step.saturating_sub(1) / PATCH_STEPS;
        let t = (step - piece * PATCH_STEPS) as f64 / PATCH_STEPS as f64;
        (2 * piece, DVec3::new((1.0 - t) * (1.0 - t), 2.0 * t * (1.0 - t), t * t))
    };
    let at = |x: usize, y: usize| {
        let ((left, across), (top, down)) = (bezier(x), bezier(y));
        let row = |row: usize| blend([0, 1, 2].map(|i| control[(top + row) * width + left + i]), across);
        blend([0, 1, 2].map(row), down)
    };
    let cells = (0..height / 2 * PATCH_STEPS).flat_map(|y| (0..width / 2 * PATCH_STEPS).map(move |x| (x, y)));
    let halves = |(x, y)| {
        let [a, b, c, d] = [at(x, y), at(x, y + 1), at(x + 1, y + 1), at(x + 1, y)];
        [[a, b, c], [a, c, d]]
    };
    cells.flat_map(halves).collect()
}
