//! Vertices and triangles, as they are drawn.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::Bounds;

/// Twice the area, in square units, under which a triangle is a line.
const FLAT_TRIANGLE: f32 = 0.01;

/// A corner of a drawn triangle.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    pub uv: Vec2,
    /// Where it lies in its surface's lightmap chart. Samples are at whole numbers.
    pub luxel: Vec2,
    pub normal: Vec3,
    pub colour: [u8; 4],
}

impl Vertex {
    pub fn new(position: Vec3, uv: Vec2, normal: Vec3) -> Self {
        Self { position, uv, luxel: Vec2::ZERO, normal, colour: [255; 4] }
    }

    /// A weighted sum; the weights add up to 1.
    pub fn blend<const N: usize>(parts: [(&Self, f32); N]) -> Self {
        let mut sum = Self::zeroed();
        let mut colour = [0.5; 4];
        for (vertex, weight) in parts {
            sum.position += vertex.position * weight;
            sum.uv += vertex.uv * weight;
            sum.luxel += vertex.luxel * weight;
            sum.normal += vertex.normal * weight;
            colour =
                std::array::from_fn(|channel| colour[channel] + f32::from(vertex.colour[channel]) * weight);
        }
        Self {
            normal: sum.normal.normalize_or(parts[0].0.normal),
            colour: colour.map(|value| value as u8),
            ..sum
        }
    }
}

/// Along the normal of a triangle that runs clockwise, and twice its area long.
pub fn area_vector([a, b, c]: [Vec3; 3]) -> Vec3 {
    (c - a).cross(b - a)
}

/// Triangles that run clockwise seen from the front.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

impl Mesh {
    /// Cuts a convex polygon into triangles. It may have extra vertices along its edges: each stays a corner of
    /// some triangle, and no triangle is a line.
    pub fn from_polygon(vertices: Vec<Vertex>, normal: Vec3) -> Self {
        let area =
            |corners: [u32; 3]| area_vector(corners.map(|at| vertices[at as usize].position)).dot(normal);
        let mut ring: Vec<u32> = (0..vertices.len() as u32).collect();
        let mut left: f32 = ring.windows(2).map(|edge| area([0, edge[0], edge[1]])).sum();
        let mut triangles = Vec::with_capacity(ring.len().saturating_sub(2));
        while ring.len() >= 3 {
            let ear =
                |at: usize| [ring[(at + ring.len() - 1) % ring.len()], ring[at], ring[(at + 1) % ring.len()]];
            let plumpness = |at: usize| {
                let [a, b, c] = ear(at).map(|at| vertices[at as usize].position);
                let (own, base) = (area(ear(at)), a.distance_squared(c));
                // An ear that leaves only a line would bring the T-junctions on that line back.
                let leaves_a_line = ring.len() > 3 && (left - own) * (left - own) < base * 0.1;
                let shape = own / (base + a.distance_squared(b) + b.distance_squared(c));
                (own > FLAT_TRIANGLE).then_some(if leaves_a_line { shape - 1.0 } else { shape })
            };
            let candidates = (0..ring.len()).filter_map(|at| Some((plumpness(at)?, at)));
            let Some((_, best)) = candidates.max_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            left -= area(ear(best));
            triangles.push(ear(best));
            ring.remove(best);
        }
        Self { vertices, triangles }
    }

    pub fn corners(&self, triangle: &[u32; 3]) -> [&Vertex; 3] {
        triangle.map(|at| &self.vertices[at as usize])
    }

    pub fn positions(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        self.triangles.iter().map(|triangle| self.corners(triangle).map(|vertex| vertex.position))
    }

    pub fn bounds(&self) -> Bounds {
        self.vertices.iter().map(|vertex| vertex.position).collect()
    }

    pub fn drop_flat_triangles(&mut self) {
        let area = |triangle: &[u32; 3]| {
            area_vector(triangle.map(|at| self.vertices[at as usize].position)).length()
        };
        self.triangles.retain(|triangle| area(triangle) > FLAT_TRIANGLE);
    }

    /// Swaps front and back.
    pub fn invert(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        self.vertices.iter_mut().for_each(|vertex| vertex.normal = -vertex.normal);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vertices_along_an_edge_stay_corners() {
        let outline = [(0.0, 0.0), (32.0, 8.0), (64.0, 0.0), (48.0, 0.0), (32.0, 0.0), (16.0, 0.0)];
        let vertices = outline.map(|(x, y)| Vertex::new(Vec3::new(x, y, 0.0), Vec2::ZERO, Vec3::Z));
        let mesh = Mesh::from_polygon(vertices.to_vec(), Vec3::Z);
        assert_eq!(mesh.triangles.len(), 4);
        assert_eq!(mesh.positions().map(|triangle| area_vector(triangle).z).sum::<f32>(), 64.0 * 8.0);
    }
}
