//! Fits one piece to its neighbours, in every area, and cuts it into triangles.

use glam::Vec3;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Batch, Facet, MAX_VERTICES, REACH, Shell};
use crate::assets::Qualities;
use crate::geometry::{Bounds, Index, Item, Mesh, Vertex};
use crate::support::Digester;

/// A coordinate this near a whole number, in units, is that number.
const ON_GRID: f32 = 0.01;
/// Corners this close on every axis, in units, were meant to meet.
const WELD: f32 = 0.03;
/// A corner this near an edge, in units, is on it.
const ON_EDGE: f32 = 0.06;

fn gridded(point: Vec3) -> Vec3 {
    Vec3::select((point - point.round()).abs().cmplt(Vec3::splat(ON_GRID)), point.round(), point) + 0.0
}

/// Points, in order of x, then y, then z.
struct Corners(Vec<Vec3>);

impl Corners {
    fn within(&self, place: Bounds) -> impl Iterator<Item = Vec3> + '_ {
        let from = &self.0[self.0.partition_point(|corner| corner.x < place.min.x)..];
        from.iter()
            .copied()
            .take_while(move |corner| corner.x <= place.max.x)
            .filter(move |&corner| place.contains(corner))
    }

    /// The first of those that `point` was meant to meet, which is the same for every piece that meets there.
    fn weld(&self, point: Vec3) -> Vec3 {
        self.within(Bounds::point(point).grown(WELD)).next().unwrap_or(point)
    }
}

/// The facets with their corners welded, and with a vertex wherever another's corner lies on an edge.
pub(super) fn joined(shell: &Item<Shell>, shells: &Index<Shell>) -> Vec<Facet> {
    let place = shell.bounds.grown(REACH / 2.0);
    let neighbours =
        shells.near(shell.bounds.grown(REACH)).flat_map(|other| &other.0).filter(|facet| facet.joins);
    let near = neighbours.flat_map(|facet| &facet.outline).filter(|vertex| place.contains(vertex.position));
    let mut all = Corners(near.map(|vertex| gridded(vertex.position)).collect());
    all.0.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z)));
    all.0.dedup();
    let welded = Corners(all.0.iter().copied().filter(|&corner| all.weld(corner) == corner).collect());

    let join = |facet: &Facet| {
        let (mut outline, mut junctions) = (facet.outline.clone(), Vec::new());
        if facet.joins {
            outline.iter_mut().for_each(|vertex| vertex.position = all.weld(gridded(vertex.position)));
            outline.dedup_by_key(|vertex| vertex.position);
            if outline[0].position == outline[outline.len() - 1].position {
                outline.pop();
            }
            let bounds: Bounds = outline.iter().map(|vertex| vertex.position).collect();
            let is_other = |corner: &Vec3| outline.iter().all(|vertex| vertex.position != *corner);
            let corners: Vec<_> = welded.within(bounds.grown(ON_EDGE)).filter(is_other).collect();
            if !corners.is_empty() {
                (outline, junctions) = with_junctions(&outline, corners);
            }
        }
        (outline.len() >= 3).then(|| Facet { outline, junctions, material: facet.material.clone(), ..*facet })
    };
    shell.0.iter().filter_map(join).collect()
}

/// The outline with each of the `corners` that lies on an edge, and their places in it.
fn with_junctions(outline: &[Vertex], mut corners: Vec<Vec3>) -> (SmallVec<[Vertex; 4]>, Vec<usize>) {
    let (mut vertices, mut junctions) = (SmallVec::new(), Vec::new());
    for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        vertices.push(*from);
        let (along, length) = (to.position.as_dvec3() - from.position.as_dvec3()).normalize_and_length();
        let mut stops = Vec::new();
        // Near a sharp corner one point can lie on two edges, and only the first gets it.
        corners.retain(|&corner| {
            let offset = corner.as_dvec3() - from.position.as_dvec3();
            let distance = offset.dot(along);
            let is_on =
                distance > 0.0 && distance < length && offset.distance(along * distance) < ON_EDGE.into();
            stops.extend(is_on.then_some(((distance / length) as f32, corner)));
            !is_on
        });
        stops.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (share, position) in stops {
            junctions.push(vertices.len());
            vertices.push(Vertex { position, ..Vertex::blend([(from, 1.0 - share), (to, share)]) });
        }
    }
    (vertices, junctions)
}

/// The triangles of one piece, by the surface that they go into.
pub(super) fn batches(facets: &[Facet]) -> Vec<Batch> {
    let kind = |facet: &Facet| {
        (
            facet.area,
            facet.material.digest,
            if facet.material.is(Qualities::DISCRETE) { facet.origin } else { 0 },
        )
    };
    let mut sorted: Vec<_> = facets.iter().collect();
    sorted.sort_by_key(|facet| kind(facet));
    let mut batches = Vec::new();
    for alike in sorted.chunk_by(|a, b| kind(a) == kind(b)) {
        let (area, material) = (alike[0].area, &alike[0].material);
        let mut rest = alike.iter().peekable();
        while rest.peek().is_some() {
            let (mut mesh, mut numbers) = (Mesh::default(), FxHashMap::default());
            while let Some(facet) = rest.next_if(|facet| {
                mesh.vertices.is_empty() || mesh.vertices.len() + facet.outline.len() < MAX_VERTICES
            }) {
                add(facet, &mut mesh, &mut numbers);
            }
            let id = Digester::default()
                .put(material.digest)
                .put_all(&mesh.vertices)
                .put_all(&mesh.triangles)
                .finish();
            batches.extend((!mesh.triangles.is_empty()).then(|| Batch {
                id,
                area,
                material: material.clone(),
                mesh,
            }));
        }
    }
    batches
}

/// `numbers` has each vertex of `mesh` by its bits.
fn add(facet: &Facet, mesh: &mut Mesh, numbers: &mut FxHashMap<[u32; size_of::<Vertex>() / 4], u32>) {
    // In the outline's order, which the engine needs of a sprite.
    let number = |vertex: &Vertex| {
        *numbers.entry(bytemuck::cast(*vertex)).or_insert_with(|| {
            mesh.vertices.push(*vertex);
            mesh.vertices.len() as u32 - 1
        })
    };
    if facet.junctions.is_empty() {
        let corners: SmallVec<[u32; 8]> = facet.outline.iter().map(number).collect();
        mesh.triangles.extend(corners[1..].windows(2).map(|blade| [corners[0], blade[0], blade[1]]));
    } else {
        let cut = Mesh::from_polygon(facet.outline.to_vec(), |at| facet.junctions.contains(&at));
        let corners: SmallVec<[u32; 8]> = cut.vertices.iter().map(number).collect();
        mesh.triangles.extend(cut.triangles.iter().map(|triangle| triangle.map(|at| corners[at as usize])));
    }
}
