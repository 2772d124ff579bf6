//! From a map in one dialect to a scene that another can hold, by way of Quake 3's names.

use std::sync::Arc;

use assets::{CompileFlags, GameFiles};
use base::geometry::{ControlGrid, Mesh, Plane};
use base::{Code, Diagnostic};
use glam::{DAffine3, DVec3};

use crate::dialect::cod4::read::ignored_layers;
use crate::import::ImportReader;
use crate::layers::omitted_layer;
use crate::placement::moved_shape;
use crate::translate::{CAULK, Importer, export, for_quake3, for_sibling, share_names};
use crate::{
    Census, Dialect, Entity, ImportInputs, MapPatch, MapPrimitive, Mapping, Reader, Scene, Shape, Summary,
    slabs,
};

/// A map made ready for a writer: every face has a [`Mapping::World`], and every shape is one that the dialect has.
pub struct Converted {
    pub scene: Scene,
    /// What the source held, before it was converted.
    pub census: Census,
    pub lost: Summary,
}

/// Reads `text`, and makes it ready to be written in the dialect `to`. `game_files` gives the sizes of images, for
/// the dialects that count in texels.
pub fn convert(
    text: &[u8],
    to: Dialect,
    imports: &ImportInputs,
    game_files: &GameFiles,
) -> Result<Converted, Diagnostic> {
    let (from, mut lost) = (Dialect::of(text), Summary::default());
    let (mut scene, census) = if from.is_foreign() {
        ImportReader::default().expanded(text, from, imports)?
    } else {
        let scene = Reader::keeping_empty_values(from.is_doom() && to.is_doom()).read(text)?;
        let census = Census::of(&scene);
        (scene, census)
    };
    if scene.entities.first().is_none_or(|first| first.keys.class() != "worldspawn") {
        return Err(Diagnostic::error(Code::Syntax, "the first entity must be the worldspawn").on_line(1));
    }
    (0..census.prefabs).for_each(|_| lost.add("the links of", "prefabs"));
    if from == Dialect::Cod4 {
        lost.add("the layers and lightmap projections of", "the map");
        ignored_layers(text)?
            .into_iter()
            .for_each(|name| lost.add("all that is in the ignored layers", name));
    }
    let keeps_names = from == to || (from.is_doom() && to.is_doom());
    // Elsewhere the keys that mark a layer would be lost, and what it hides would join the map.
    if !keeps_names {
        scene.omit_layers();
        for (_, entity) in &scene.omitted {
            omitted_layer(&entity.keys)
                .into_iter()
                .for_each(|name| lost.add("all that is in the omitted layers", name));
        }
        if !scene.omitted.is_empty() && from == Dialect::Quake3 {
            scene.entities.retain(|it| it.keys.class() != "func_group" || !it.primitives.is_empty());
        }
    }
    if !keeps_names && from != Dialect::Quake3 {
        if from.is_doom() {
            scene.recast(&mut lost);
            for_quake3(&mut scene, from, (to == Dialect::Quake3).then_some(&mut lost));
            share_names(&mut scene, &mut lost);
            let materials =
                scene.entities.iter().flat_map(|it| &it.primitives).flat_map(|it| it.shape.shaders());
            materials
                .filter(|name| !name.starts_with(b"textures/"))
                .for_each(|name| lost.add("moved below textures/, the materials", name));
        }
        scene = Importer::default().import(&scene, from, &imports.translations, to)?;
        scene.entities.retain(|it| it.keys.class() != "func_group" || !it.primitives.is_empty());
    }
    if keeps_names && from != to {
        for_sibling(&mut scene, from, to, &mut lost);
    }
    let mut fitter = Fitter { from, to, game_files, lost: &mut lost };
    scene.entities.iter_mut().enumerate().for_each(|(at, entity)| fitter.entity(entity, at == 0));
    if !keeps_names && to != Dialect::Quake3 {
        scene.entities = export(&scene, to, &imports.translations, game_files, &mut lost);
    }
    Ok(Converted { scene, census, lost })
}

struct Fitter<'a> {
    from: Dialect,
    to: Dialect,
    game_files: &'a GameFiles,
    lost: &'a mut Summary,
}

impl Fitter<'_> {
    fn entity(&mut self, entity: &mut Entity, is_world: bool) {
        // Where id's games move an entity's brushes by its origin, the others have them in place.
        let is_placed = self.to.is_foreign() && !is_world && !entity.primitives.is_empty();
        // A group's brushes are in place already, as a build reads them.
        if is_placed
            && self.from == Dialect::Quake3
            && entity.keys.class() == "func_group"
            && entity.keys.origin() != DVec3::ZERO
        {
            self.lost.add("the origin of", "func_group");
            entity.keys = Arc::new(entity.keys.without("origin"));
        }
        let motion =
            DAffine3::from_translation(entity.keys.origin() * f64::from(is_placed && entity.place.is_none()));
        let fit = |old: &MapPrimitive| {
            let shapes = self.shapes(&old.shape);
            shapes
                .iter()
                .map(|shape| MapPrimitive::new(moved_shape(shape, &motion), old.line))
                .collect::<Vec<_>>()
        };
        entity.primitives = entity.primitives.iter().flat_map(fit).collect();
        if motion != DAffine3::IDENTITY {
            entity.keys = Arc::new(entity.keys.without("origin"));
        }
    }

    fn shapes(&mut self, shape: &Shape) -> Vec<Shape> {
        let shapes = match (shape, self.to) {
            (Shape::Brush(_), _) | (Shape::TerrainMesh(_), Dialect::Cod4) => vec![shape.clone()],
            (Shape::TerrainMesh(terrain), _) => self.as_brushes(&terrain.mesh(), &terrain.shader, "meshes"),
            (Shape::Patch(patch), Dialect::Reflex) => {
                self.as_brushes(&patch.grid.tessellate(), &patch.shader, "curves")
            }
            (Shape::Patch(patch), _) => self.as_patches(patch),
        };
        shapes.into_iter().map(|shape| self.projected(shape)).collect()
    }

    fn as_brushes(&mut self, mesh: &Mesh, shader: &[u8], what: &str) -> Vec<Shape> {
        self.lost.add("made into brushes:", what);
        self.note_colours(&mesh.vertices);
        slabs(mesh, shader, CAULK.as_bytes()).into_iter().map(Shape::Brush).collect()
    }

    /// Cuts a patch along whole spans into patches that the dialect's editor can open.
    fn as_patches(&mut self, patch: &MapPatch) -> Vec<Shape> {
        let ControlGrid { size: [width, height], points } = &patch.grid;
        let most = match self.to {
            Dialect::Cod4 => 15,
            Dialect::Quake3 => 31,
            _ => *width.max(height),
        };
        if self.to != Dialect::Cod4 {
            self.note_colours(points);
        }
        if patch.steps.is_some() && !self.to.is_doom() {
            self.lost.add("the fixed subdivisions of", "curves");
        }
        let runs =
            |side: usize| (0..side - 1).step_by(most - 1).map(move |start| start..side.min(start + most));
        let pieces = runs(*height).flat_map(|rows| runs(*width).map(move |columns| (rows.clone(), columns)));
        let piece = |(rows, columns): (std::ops::Range<usize>, std::ops::Range<usize>)| {
            let size = [columns.len(), rows.len()];
            let points = rows.flat_map(|row| &points[row * width..][columns.clone()]).copied().collect();
            let steps = patch.steps.filter(|_| self.to.is_doom());
            Shape::Patch(MapPatch { shader: patch.shader.clone(), grid: ControlGrid { size, points }, steps })
        };
        pieces.map(piece).collect()
    }

    fn note_colours(&mut self, vertices: &[base::geometry::Vertex]) {
        if vertices.iter().any(|vertex| vertex.colour != [255; 4]) {
            self.lost.add("the vertex colours of", "patches");
        }
    }

    fn projected(&mut self, mut shape: Shape) -> Shape {
        let Shape::Brush(faces) = &mut shape else { return shape };
        faces.retain_mut(|face| {
            let Some(plane) = Plane::from_points(face.points) else {
                self.lost.add("degenerate", "faces");
                return false;
            };
            let mut size = glam::DVec2::ONE;
            if matches!(face.mapping, Mapping::Axial { .. } | Mapping::Valve { .. }) {
                let material = self.game_files.shader(&face.shader);
                let doom_size = self.from.is_doom().then(|| self.game_files.editor_size(&face.shader).ok());
                size = doom_size.flatten().unwrap_or(material.size).as_dvec2();
                let hides_size = |problem: &Diagnostic| {
                    matches!(problem.code, Code::MissingShader | Code::MissingImage | Code::DamagedImage)
                };
                let is_guess =
                    doom_size.map_or_else(|| material.problems.iter().any(hides_size), |size| size.is_none());
                if is_guess && !material.flags.contains(CompileFlags::NO_DRAW) {
                    self.lost.add("for want of its image (see --base), the scale of", &material.name);
                }
            }
            face.mapping = Mapping::World(face.mapping.projection(plane.normal, size));
            true
        });
        shape
    }
}
