//! Joins a model's faces: welds their corners, merges those that make a convex polygon, and shares their edges.

use assets::MaterialFlags;
use base::Digest;
use base::geometry::{Bounds, Entry, Plane, SpatialSet, Winding};
use cache_format::collision::{Edge, Model, Polygon};
use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{corners, equation};
use crate::world::Face;

/// The most that the engine allows a polygon.
pub const MAX_EDGES: usize = 64;
/// A coordinate this near a whole number, in units, is that number.
const ON_GRID: f64 = 0.01;
/// Corners this close on every axis, in units, are one vertex; and an edge this near a polygon lies on it.
const WELD: f32 = 0.1;
/// Vertices are found by cells of this size, in units. They are set off from the editor's grid by [`CELL_OFFSET`],
/// so that most corners lie well within one.
const CELL: f32 = 8.0;
const CELL_OFFSET: f32 = 0.37;
/// Polygons merge if the corners of one lie this near the other's plane, in units.
const COPLANAR: f64 = 0.02;
/// A corner that stands out or in by less than this, in units, is none.
const STRAIGHT: f64 = 0.005;
/// The sine of the angle below which a joint is flat.
const FLAT_JOINT: f64 = 0.0001;

/// A convex polygon, by its vertices: anticlockwise, as the file has them. Empty once merged into another.
struct Outline<'a> {
    ring: SmallVec<[u32; 6]>,
    plane: Plane,
    face: &'a Face,
    primitive: Option<u32>,
}

impl Outline<'_> {
    fn edges(&self) -> impl Iterator<Item = [u32; 2]> + '_ {
        (0..self.ring.len()).map(|at| [self.ring[at], self.ring[(at + 1) % self.ring.len()]])
    }
}

#[derive(Default)]
pub struct Mesh<'a> {
    vertices: Vec<Vec3>,
    cells: FxHashMap<IVec3, SmallVec<[u32; 4]>>,
    outlines: Vec<Outline<'a>>,
}

impl<'a> Mesh<'a> {
    /// Adds `winding`, which is what is exposed of `face`.
    pub fn add(&mut self, face: &'a Face, winding: &Winding, primitive: Option<u32>) {
        let mut ring: SmallVec<[u32; 6]> = SmallVec::new();
        for &corner in winding.iter().rev() {
            let vertex = self.weld(corner);
            if !ring.contains(&vertex) {
                ring.push(vertex);
            }
        }
        // One with too many corners becomes a fan of several.
        for start in (1..ring.len().saturating_sub(1)).step_by(MAX_EDGES - 2) {
            let blade = || ring[..1].iter().chain(ring[start..].iter().take(MAX_EDGES - 1)).copied();
            self.outlines.push(Outline { ring: blade().collect(), plane: face.plane, face, primitive });
            if face.material.is(MaterialFlags::TWO_SIDED) {
                let mut back = Outline { ring: blade().collect(), plane: -face.plane, face, primitive };
                back.ring.reverse();
                self.outlines.push(back);
            }
        }
    }

    fn weld(&mut self, corner: DVec3) -> u32 {
        let is_whole = (corner - corner.round()).abs().cmplt(DVec3::splat(ON_GRID));
        let point = DVec3::select(is_whole, corner.round(), corner).as_vec3() + 0.0;
        let cell = |point: Vec3| ((point + CELL_OFFSET) / CELL).floor().as_ivec3();
        let (low, high) = (cell(point - WELD), cell(point + WELD));
        let around = (low.x..=high.x).flat_map(|x| {
            (low.y..=high.y).flat_map(move |y| (low.z..=high.z).map(move |z| IVec3::new(x, y, z)))
        });
        let mut near = around.filter_map(|cell| self.cells.get(&cell)).flatten().copied();
        near.find(|&known| self.vertices[known as usize].abs_diff_eq(point, WELD)).unwrap_or_else(|| {
            self.cells.entry(cell(point)).or_default().push(self.vertices.len() as u32);
            self.vertices.push(point);
            self.vertices.len() as u32 - 1
        })
    }

    fn point(&self, vertex: u32) -> DVec3 {
        self.vertices[vertex as usize].into()
    }

    fn bounds(&self, ring: &[u32]) -> Bounds {
        ring.iter().map(|&vertex| self.vertices[vertex as usize]).collect()
    }

    /// Each polygon in turn takes in its neighbours for as long as it can.
    fn merge(&mut self) {
        let mut owners = FxHashMap::default();
        for (at, outline) in self.outlines.iter().enumerate() {
            owners.extend(outline.edges().map(|edge| (edge, at)));
        }
        for at in 0..self.outlines.len() {
            loop {
                let across = |(side, [from, to]): (usize, [u32; 2])| {
                    let other = *owners.get(&[to, from])?;
                    Some((other, self.union(&self.outlines[at], side, &self.outlines[other])?))
                };
                let Some((other, ring)) = self.outlines[at].edges().enumerate().find_map(across) else {
                    break;
                };
                self.outlines[other].ring.clear();
                self.outlines[at].ring = ring;
                owners.extend(self.outlines[at].edges().map(|edge| (edge, at)));
            }
        }
        self.outlines.retain(|outline| !outline.ring.is_empty());
    }

    /// The ring of two polygons that meet along the edge of `own` at `side`, if they make one convex polygon.
    fn union(&self, own: &Outline, side: usize, other: &Outline) -> Option<SmallVec<[u32; 6]>> {
        let is_alike = own.face.material.digest == other.face.material.digest
            && own.plane.normal.dot(other.plane.normal) > 0.0
            && other.ring.iter().all(|&vertex| own.plane.distance(self.point(vertex)).abs() < COPLANAR);
        let (from, to) = (own.ring[side], own.ring[(side + 1) % own.ring.len()]);
        let seam = other.edges().position(|edge| edge == [to, from]).filter(|_| is_alike)?;
        let beyond = |ring: &[u32], edge: usize| {
            (1..ring.len()).map(|step| ring[(edge + step) % ring.len()]).collect::<SmallVec<[u32; 6]>>()
        };
        let mut ring = beyond(&own.ring, side);
        ring.extend(beyond(&other.ring, seam));
        for joint in [own.ring.len() - 1, 0] {
            let [a, b, c] = [ring.len() - 1, 0, 1].map(|step| self.point(ring[(joint + step) % ring.len()]));
            let bulge = (b - a).cross(c - a).dot(own.plane.normal) / a.distance(c);
            if a == c || bulge < -STRAIGHT {
                return None;
            } else if bulge <= STRAIGHT {
                ring.remove(joint);
            }
        }
        (3..=MAX_EDGES).contains(&ring.len()).then_some(ring)
    }

    /// Whether `other` keeps anything from reaching an edge of `own`: the edge lies on it, and it goes on flat from
    /// there, or rises in front. In doubt it does not, since a wrong yes would hide a real corner.
    fn shields(&self, other: &Outline, own: &Outline, ends: [DVec3; 2]) -> bool {
        let tolerance = f64::from(WELD);
        if other.face.material.contents != own.face.material.contents
            || ends.iter().any(|&end| other.plane.distance(end).abs() > tolerance)
        {
            return false;
        }
        let outward =
            |plane: &Plane, [from, to]: [DVec3; 2]| (to - from).cross(plane.normal).normalize_or_zero();
        let reaches =
            |way: DVec3| other.ring.iter().any(|&vertex| (self.point(vertex) - ends[0]).dot(way) > tolerance);
        let beyond = outward(&own.plane, ends);
        let is_sheltering = match -beyond.dot(other.plane.normal) {
            lean if lean < -FLAT_JOINT => false,
            _ if own.plane.normal.dot(other.plane.normal) > 0.0 => reaches(beyond),
            lean => lean > FLAT_JOINT && reaches(own.plane.normal),
        };
        is_sheltering
            && other.edges().all(|edge| {
                let side = edge.map(|vertex| self.point(vertex));
                let away = outward(&other.plane, side);
                ends.iter().all(|&end| (end - side[0]).dot(away) <= tolerance)
            })
    }

    /// Marks the edges that nothing can hit. `users` has, for each of the `edges`, a polygon that follows it and its
    /// two vertices.
    fn mark_internal(&self, edges: &mut [Edge], users: &[(usize, [u32; 2])]) {
        let place = |(at, outline): (usize, &Outline)| {
            Entry::new(Digest([at as u64, 0]), self.bounds(&outline.ring).grown(WELD), at)
        };
        let index: SpatialSet<usize> = self.outlines.iter().enumerate().map(place).collect();
        let mut jobs = Vec::from_iter(edges.iter_mut().zip(users));
        // One search serves all the edges that a polygon was the first to use.
        jobs.par_chunk_by_mut(|a, b| a.1.0 == b.1.0).for_each(|jobs| {
            let (at, own) = (jobs[0].1.0, &self.outlines[jobs[0].1.0]);
            if own.face.material.is(MaterialFlags::TWO_SIDED) {
                return;
            }
            let spans = SmallVec::<[_; 8]>::from_iter(jobs.iter().map(|(_, (_, pair))| self.bounds(pair)));
            for other in index.near(spans.iter().copied().collect()).filter(|other| ***other != at) {
                for ((edge, (_, pair)), span) in jobs.iter_mut().zip(&spans) {
                    // Most boxes miss, each on another side, so this is one test and not six branches.
                    let overhang =
                        (other.bounds.min - span.min).max(span.max - other.bounds.max).max_element();
                    if overhang <= 0.0 && !edge.internal {
                        edge.internal =
                            self.shields(&self.outlines[**other], own, pair.map(|vertex| self.point(vertex)));
                    }
                }
            }
        });
    }

    /// Merges the polygons, and makes a model that has only vertices, edges, polygons and their materials.
    pub fn finish(mut self) -> Model {
        self.merge();
        let mut model = Model { edges: vec![Edge::default()], ..Model::default() };
        let (mut numbers, mut materials) = (vec![None; self.vertices.len()], FxHashMap::default());
        // The edges that one polygon has, and that another may follow backwards.
        let mut unpaired = FxHashMap::default();
        let mut first_users = Vec::new();
        for (at, outline) in self.outlines.iter().enumerate() {
            let edges = outline.edges().map(|pair @ [from, to]| {
                if let Some(shared) = unpaired.remove(&[to, from]) {
                    model.edges[shared as usize].users = 2;
                    return -(shared as i32);
                }
                let ends = pair.map(|vertex| {
                    *numbers[vertex as usize].get_or_insert_with(|| {
                        model.vertices.push(self.vertices[vertex as usize].into());
                        model.vertices.len() as u32 - 1
                    })
                });
                unpaired.insert(pair, model.edges.len() as u32);
                first_users.push((at, pair));
                model.edges.push(Edge { ends, internal: false, users: 1 });
                model.edges.len() as i32 - 1
            });
            let (edges, bounds, name) =
                (edges.collect(), self.bounds(&outline.ring), &outline.face.material.name);
            let material = *materials.entry(name).or_insert_with(|| {
                model.materials.push(name.to_vec());
                model.materials.len() as u32 - 1
            });
            let (mut along, longest) = (bounds.min, bounds.size().max_position());
            along[longest] = bounds.max[longest];
            let uvs = [bounds.min, bounds.max, along]
                .map(|point| outline.face.projection.at(point.into()).as_vec2().into());
            let (plane, primitive) = (equation(&outline.plane), outline.primitive);
            model.polygons.push(Polygon { edges, plane, bounds: corners(bounds), material, uvs, primitive });
        }
        self.mark_internal(&mut model.edges[1..], &first_users);
        model
    }
}
