//! A box as a model file, in each format that `misc_model` reads.

use std::fmt::Write;

use glam::DVec3;

use super::Point;

/// Of each side's four corners.
const UVS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

/// Flat-shaded triangles with one shader.
pub struct Mesh {
    shader: String,
    /// Position, normal and texture coordinates, with T running down the image.
    vertices: Vec<(DVec3, DVec3, [f32; 2])>,
    /// Anticlockwise, seen from outside.
    triangles: Vec<[usize; 3]>,
}

impl Mesh {
    /// `shader` is a whole name, such as `textures/test/wall`. On top, S runs along +X and T along +Y.
    pub fn cuboid(min: impl Point, max: impl Point, shader: &str) -> Self {
        let (min, max) = (min.xyz(), max.xyz());
        let mut mesh = Self { shader: shader.into(), vertices: Vec::new(), triangles: Vec::new() };
        for axis in 0..3 {
            let [normal, u, v] = [0, 1, 2].map(|turn| DVec3::AXES[(axis + turn) % 3]);
            for (base, normal, u, v) in [(normal, normal, u, v), (DVec3::ZERO, -normal, v, u)] {
                let first = mesh.vertices.len();
                mesh.triangles.extend([[first, first + 1, first + 2], [first, first + 2, first + 3]]);
                mesh.vertices.extend(UVS.map(|[s, t]| {
                    (min + (max - min) * (base + u * f64::from(s) + v * f64::from(t)), normal, [s, t])
                }));
            }
        }
        mesh
    }

    /// One frame, one surface. Triangles are clockwise and positions are in 64ths.
    pub fn md3(&self) -> Vec<u8> {
        let ints =
            |values: &[usize]| values.iter().flat_map(|&n| (n as u32).to_le_bytes()).collect::<Vec<_>>();
        let name = |text: &str| text.bytes().chain(std::iter::repeat(0)).take(64).collect::<Vec<_>>();
        let angle = |radians: f64| (radians / std::f64::consts::TAU * 256.0).round() as i32 as u8;

        let shader = [name(&self.shader), ints(&[0])].concat();
        let triangles: Vec<_> = self.triangles.iter().flat_map(|&[a, b, c]| ints(&[a, c, b])).collect();
        let (mut uvs, mut points) = (Vec::new(), Vec::new());
        for (position, normal, uv) in &self.vertices {
            uvs.extend(uv.iter().flat_map(|part| part.to_le_bytes()));
            points.extend(position.to_array().iter().flat_map(|part| ((part * 64.0) as i16).to_le_bytes()));
            points.extend([angle(normal.z.acos()), angle(normal.y.atan2(normal.x))]);
        }

        let (header_size, frame) = (108, vec![0; 56]);
        let at_triangles = header_size + shader.len();
        let at_uvs = at_triangles + triangles.len();
        let at_points = at_uvs + uvs.len();
        let counts = ints(&[0, 1, 1, self.vertices.len(), self.triangles.len()]);
        let offsets = ints(&[at_triangles, header_size, at_uvs, at_points, at_points + points.len()]);
        let surface = [b"IDP3".into(), name("box"), counts, offsets, shader, triangles, uvs, points].concat();

        let at_surface = header_size + frame.len();
        let layout = ints(&[0, 1, 0, 1, 0, header_size, at_surface, at_surface, at_surface + surface.len()]);
        [b"IDP3".into(), ints(&[15]), name("box"), layout, frame, surface].concat()
    }

    /// As 3ds Max exports it: Z is up, and V runs up the image.
    pub fn ase(&self) -> String {
        let [mut points, mut uvs, mut faces, mut uv_faces, mut normals] = [const { String::new() }; 5];
        for (i, (DVec3 { x, y, z }, _, [s, t])) in self.vertices.iter().enumerate() {
            writeln!(points, "*MESH_VERTEX {i} {x:.4} {y:.4} {z:.4}").unwrap();
            writeln!(uvs, "*MESH_TVERT {i} {s:.4} {:.4} 0.0000", 1.0 - t).unwrap();
        }
        for (i, &[a, b, c]) in self.triangles.iter().enumerate() {
            let edges = format!("AB: 1 BC: 1 CA: 1 *MESH_SMOOTHING {} *MESH_MTLID 0", 1 + i / 2);
            writeln!(faces, "*MESH_FACE {i}: A: {a} B: {b} C: {c} {edges}").unwrap();
            writeln!(uv_faces, "*MESH_TFACE {i} {a} {b} {c}").unwrap();
            let DVec3 { x, y, z } = self.vertices[a].1;
            writeln!(normals, "*MESH_FACENORMAL {i} {x:.4} {y:.4} {z:.4}").unwrap();
            for corner in [a, b, c] {
                writeln!(normals, "*MESH_VERTEXNORMAL {corner} {x:.4} {y:.4} {z:.4}").unwrap();
            }
        }
        let (shader, vertices, triangles) = (&self.shader, self.vertices.len(), self.triangles.len());
        format!(
            "*3DSMAX_ASCIIEXPORT 200\n*MATERIAL_LIST {{\n*MATERIAL_COUNT 1\n*MATERIAL 0 {{\n\
             *MATERIAL_NAME \"{shader}\"\n*MAP_DIFFUSE {{\n*BITMAP \"{shader}.tga\"\n}}\n}}\n}}\n\
             *GEOMOBJECT {{\n*NODE_NAME \"box\"\n*MESH {{\n\
             *MESH_NUMVERTEX {vertices}\n*MESH_NUMFACES {triangles}\n\
             *MESH_VERTEX_LIST {{\n{points}}}\n*MESH_FACE_LIST {{\n{faces}}}\n\
             *MESH_NUMTVERTEX {vertices}\n*MESH_TVERTLIST {{\n{uvs}}}\n\
             *MESH_NUMTVFACES {triangles}\n*MESH_TFACELIST {{\n{uv_faces}}}\n\
             *MESH_NORMALS {{\n{normals}}}\n}}\n*MATERIAL_REF 0\n}}\n"
        )
    }

    /// As Blender exports it: Y is up, and V runs up the image. The material's name is the shader.
    pub fn obj(&self) -> String {
        let y_up = |DVec3 { x, y, z }| format!("{x} {z} {}", -y);
        let mut text = String::from("o box\n");
        for &(position, normal, [s, t]) in &self.vertices {
            writeln!(text, "v {}\nvn {}\nvt {s} {}", y_up(position), y_up(normal), 1.0 - t).unwrap();
        }
        writeln!(text, "usemtl {}", self.shader).unwrap();
        for triangle in &self.triangles {
            writeln!(text, "f {}", triangle.map(|i| format!("{0}/{0}/{0}", i + 1)).join(" ")).unwrap();
        }
        text
    }
}
