//! What a map source holds, whatever its dialect.

use std::sync::Arc;

use bstr::BString;
use glam::DVec3;

use super::{Keys, Mapping};
use crate::geometry::ControlGrid;
use crate::support::{Diagnostic, Digest, Digester};

/// Entities in file order. The first is the world.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    pub entities: Vec<Entity>,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub line: u32,
    pub keys: Arc<Keys>,
    pub primitives: Vec<Primitive>,
}

/// A brush or patch, and where it was written.
#[derive(Clone, Debug)]
pub struct Primitive {
    pub line: u32,
    /// Of the shape alone: editors renumber and respell on every save.
    pub id: Digest,
    pub shape: Arc<Shape>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Brush(Vec<Face>),
    Patch(Patch),
}

/// One bounding plane of a brush.
#[derive(Clone, Debug, PartialEq)]
pub struct Face {
    /// Clockwise seen from outside.
    pub points: [DVec3; 3],
    /// The whole name, such as `textures/base/floor`.
    pub shader: BString,
    pub mapping: Mapping,
    pub detail: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Patch {
    pub shader: BString,
    pub grid: ControlGrid,
}

impl Primitive {
    pub fn new(shape: Shape, line: u32) -> Self {
        let mut digester = Digester::default();
        match &shape {
            Shape::Brush(faces) => {
                for face in faces {
                    digester.put(face.points).put(face.detail).put_all(&face.shader.to_ascii_lowercase());
                    face.mapping.digest_into(&mut digester);
                }
            }
            Shape::Patch(Patch { shader, grid }) => {
                digester.put_all(&shader.to_ascii_lowercase()).put(grid.size[0] as u32).put_all(&grid.points);
            }
        }
        Self { line, id: digester.finish(), shape: Arc::new(shape) }
    }
}

impl Scene {
    /// Points `problem` at an entity, or at one of its brushes.
    pub fn locate(&self, mut problem: Diagnostic, entity: usize, brush: Option<usize>) -> Diagnostic {
        let source = &self.entities[entity];
        problem.entity = Some(entity as u32);
        problem.brush = brush.map(|brush| brush as u32);
        problem.position = problem.position.or(source.keys.vector("origin").map(Into::into));
        problem.on_line(brush.map_or(source.line, |brush| source.primitives[brush].line))
    }
}
