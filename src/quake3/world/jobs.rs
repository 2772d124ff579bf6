//! Walks a scene for what is to be prepared. This reads ids and keys, and looks into no brush that it has met before.

use std::sync::Arc;

use assets::{GameFiles, Shader};
use base::geometry::{Bounds, Entry, WORLD_LIMIT};
use base::{Code, Diagnostic, Digest};
use glam::DVec3;
use mapfile::{Entity, Keys, MapPatch, MapPrimitive, Scene, Shape, Targets};
use rustc_hash::{FxHashMap, FxHashSet};

use super::entities::Role;
use super::entity_settings::Inherited;
use super::terrain::Terrain;
use super::{
    EntitySettings, ModelId, Patch, Prepared, Primitive, Projector, WorldOptions, brush, keyed, model_mesh,
    patch_meta, terrain_mesh, unread,
};

/// Something to prepare.
pub struct Job<'a> {
    /// It covers all that it is prepared from but the game files. Duplicates have the same.
    pub key: Digest,
    pub entity: usize,
    pub brush: Option<usize>,
    /// Its places among the settings and among the models.
    pub settings: u32,
    pub model: u32,
    source: Source<'a>,
}

enum Source<'a> {
    Shape(&'a MapPrimitive),
    /// A patch that is drawn as triangles, with this many steps to each curved span.
    CutPatch(&'a MapPatch, usize),
    /// A patch of a `_decal`, with the entity's origin and how far it throws.
    Decal(&'a MapPatch, Box<[DVec3; 2]>),
    ModelMesh(&'a Keys),
}

/// The settings of each entity, by all that they are made from but the game files and the options.
pub type KnownSettings = FxHashMap<Digest, (Arc<EntitySettings>, Option<Diagnostic>)>;

/// A scene's jobs, in file order.
#[derive(Default)]
pub struct Jobs<'a> {
    pub list: Vec<Job<'a>>,
    pub settings: Vec<Arc<EntitySettings>>,
    /// The entity of each model, and its id.
    pub owners: Vec<usize>,
    pub models: Vec<ModelId>,
    pub warnings: Vec<Diagnostic>,
    /// The shaders that entities' keys name, each with its entity.
    pub named: Vec<(usize, Arc<Shader>)>,
    pub known_settings: KnownSettings,
    earlier_settings: KnownSettings,
    options: WorldOptions,
}

impl<'a> Jobs<'a> {
    pub fn new(
        scene: &'a Scene,
        roles: &[Role],
        options: WorldOptions,
        game_files: &GameFiles,
        earlier_settings: KnownSettings,
    ) -> Self {
        let mut jobs =
            Self { owners: vec![0], models: vec![0], options, earlier_settings, ..Self::default() };
        jobs.list.reserve(scene.entities.iter().map(|entity| entity.primitives.len().max(1)).sum());
        let mut taken = FxHashSet::from_iter([0]);
        for at in (0..roles.len()).filter(|&at| roles[at] == Role::Model) {
            let first = scene.entities[at].primitives[0].id.0[0];
            jobs.owners.push(at);
            jobs.models.extend((0..).map(|step| first.wrapping_add(step)).find(|&id| taken.insert(id)));
        }
        let targets = Targets::new(scene);
        for (at, &role) in roles.iter().enumerate() {
            let entity = &scene.entities[at];
            let unread = unread::warnings(entity, role, &roles[..at]).into_iter();
            jobs.warnings.extend(unread.map(|warning| scene.locate(warning, at, None)));
            let named = |key: &str| entity.keys.get(key).map(|name| game_files.shader(name));
            let shader = match role {
                Role::World if at == 0 => keyed::fog_name(&entity.keys)
                    .map(|name| game_files.shader(name))
                    .filter(|shader| shader.fog.is_some()),
                Role::Light => named("_flareshader"),
                _ => None,
            };
            jobs.named.extend(shader.map(|shader| (at, shader)));
            if let Err(problem) = jobs.add_entity(scene, at, role, &targets, game_files) {
                jobs.warnings.push(scene.locate(problem, at, None));
            }
        }
        jobs.cut_patches(scene, roles, game_files);
        jobs
    }

    /// Marks the patches that are drawn as triangles.
    fn cut_patches(&mut self, scene: &Scene, roles: &[Role], game_files: &GameFiles) {
        let (mut jobs, mut patches) = (Vec::new(), Vec::new());
        for of_entity in self.list.chunk_by_mut(|a, b| a.entity == b.entity) {
            let (at, model) = (of_entity[0].entity, of_entity[0].model);
            let world = (roles[at] == Role::World).then(|| &*scene.entities[0].keys);
            let tolerance =
                patch_meta::tolerance(&scene.entities[at].keys, world, &self.options, game_files.game());
            let Some(tolerance) = tolerance else { continue };
            for job in of_entity {
                if let Source::Shape(primitive) = job.source
                    && let Shape::Patch(patch) = &*primitive.shape
                {
                    patches.push((&patch.grid, model, tolerance));
                    jobs.push((job, patch));
                }
            }
        }
        for ((job, patch), steps) in jobs.into_iter().zip(patch_meta::steps(&patches)) {
            (job.key, job.source) = (job.key.and([steps as u64; 2]), Source::CutPatch(patch, steps));
        }
    }

    /// Adds the jobs of one entity. The error is a warning, and what could be added has been.
    fn add_entity(
        &mut self,
        scene: &'a Scene,
        at: usize,
        role: Role,
        targets: &Targets,
        game_files: &GameFiles,
    ) -> Result<(), Diagnostic> {
        let Entity { keys, primitives, .. } = &scene.entities[at];
        match role {
            Role::World | Role::Model => {
                let content = primitives.iter().map(|primitive| primitive.id).sum();
                let problem = self.add_settings(scene, [at, at], content, || {
                    let bounds = || primitives.iter().map(|primitive| bounds_of(&primitive.shape)).collect();
                    let terrain = Terrain::of(keys, game_files, bounds);
                    let volumes = (role == Role::World && at > 0)
                        .then(|| colour_volumes(primitives, game_files))
                        .flatten();
                    (
                        Inherited {
                            terrain: terrain.clone().ok().flatten(),
                            volumes,
                            ..Inherited::default()
                        },
                        terrain.err(),
                    )
                });
                let shapes =
                    primitives.iter().enumerate().map(|(brush, it)| (it.id, Some(brush), Source::Shape(it)));
                self.add_jobs([at, at], shapes);
                problem.map_or(Ok(()), Err)?;
            }
            Role::ModelMesh => {
                for owner in self.owners_of(keys, scene)? {
                    let inherited =
                        Inherited { owner: Some(&scene.entities[owner].keys), ..Inherited::default() };
                    self.add_settings(scene, [at, owner], Digest::default(), || (inherited, None));
                    self.add_jobs([at, owner], [(keys.digest(), None, Source::ModelMesh(keys))]);
                }
            }
            Role::Decal => {
                let name = keys
                    .get("target")
                    .ok_or_else(|| Diagnostic::warning(Code::MissingTarget, "a _decal has no target"))?;
                let (origin, target) = (keys.origin(), scene.entities[targets.find(name)?].keys.origin());
                let bounds: Bounds = primitives.iter().map(|primitive| bounds_of(&primitive.shape)).collect();
                let throw = target - if origin == DVec3::ZERO { bounds.centre().as_dvec3() } else { origin };
                self.add_settings(scene, [at, 0], Digest::default(), Default::default);
                let decals = primitives.iter().enumerate().filter_map(|(brush, primitive)| {
                    let Shape::Patch(patch) = &*primitive.shape else { return None };
                    Some((
                        primitive.id.and([origin, throw]),
                        Some(brush),
                        Source::Decal(patch, [origin, throw].into()),
                    ))
                });
                self.add_jobs([at, 0], decals);
            }
            Role::Clone(_) | Role::Light | Role::Skybox | Role::Point => {}
        }
        Ok(())
    }

    /// The world, or the brush entities that a `misc_model` targets.
    fn owners_of(&self, keys: &Keys, scene: &Scene) -> Result<Vec<usize>, Diagnostic> {
        let Some(target) = keys.get("target _target") else { return Ok(vec![0]) };
        let is_named = |&owner: &usize| {
            scene.entities[owner]
                .keys
                .get("_targetname targetname")
                .is_some_and(|name| name.eq_ignore_ascii_case(target))
        };
        let owners: Vec<_> = self.owners.iter().copied().filter(is_named).collect();
        let message = || format!("a model is left out: no brush entity has the targetname `{target}`");
        Some(owners)
            .filter(|owners| !owners.is_empty())
            .ok_or_else(|| Diagnostic::warning(Code::MissingTarget, message()))
    }

    /// The number of the model that the entity `owner` has, or else the world's.
    fn model_of(&self, owner: usize) -> usize {
        self.owners.binary_search(&owner).unwrap_or(0)
    }

    /// Starts the jobs that take the settings of `entity`, in the model of `owner`. `content` covers what `inherit` reads
    /// besides their keys. That gives a warning too, which is returned.
    fn add_settings(
        &mut self,
        scene: &'a Scene,
        [entity, owner]: [usize; 2],
        content: Digest,
        inherit: impl FnOnce() -> (Inherited<'a>, Option<Diagnostic>),
    ) -> Option<Diagnostic> {
        let model = self.models[self.model_of(owner)];
        let [keys, owner, world] = [entity, owner, 0].map(|at| &*scene.entities[at].keys);
        let key = content.and([
            keys.digest(),
            owner.digest(),
            world.digest(),
            Digest([model, u64::from(entity == 0)]),
        ]);
        let make = || {
            let ((inherited, problem), shift) =
                (inherit(), if model == 0 { DVec3::ZERO } else { owner.origin() });
            (
                Arc::new(EntitySettings::new(
                    keys,
                    world,
                    &self.options,
                    Inherited { model, shift, ..inherited },
                )),
                problem,
            )
        };
        let known = self.known_settings.entry(key);
        let (settings, problem) =
            known.or_insert_with(|| self.earlier_settings.remove(&key).unwrap_or_else(make)).clone();
        self.settings.push(settings);
        problem
    }

    /// Each of `sources` comes after the digest of what the source says of it, and its number in the entity.
    fn add_jobs(
        &mut self,
        [entity, owner]: [usize; 2],
        sources: impl IntoIterator<Item = (Digest, Option<usize>, Source<'a>)>,
    ) {
        let (settings, model) = (self.settings.len() as u32 - 1, self.model_of(owner) as u32);
        let digest = self.settings[settings as usize].digest;
        let job = |(content, brush, source): (Digest, _, _)| Job {
            key: content.then(digest),
            entity,
            brush,
            settings,
            model,
            source,
        };
        self.list.extend(sources.into_iter().map(job));
    }
}

impl Job<'_> {
    /// What it counts for against the map's limit. A brush's few triangles are bounded by the size of the source.
    pub fn triangle_count(&self, game_files: &GameFiles) -> u64 {
        match self.source {
            Source::Shape(primitive) => match &*primitive.shape {
                Shape::Brush(_) => 0,
                Shape::TerrainMesh(terrain) => 2 * terrain.grid.points.len() as u64,
                Shape::Patch(patch) => patch.grid.triangle_count(),
            },
            Source::Decal(patch, _) => patch.grid.triangle_count(),
            Source::CutPatch(patch, steps) => patch.grid.triangle_count_in(steps),
            Source::ModelMesh(keys) => model_mesh::triangle_count(keys, game_files),
        }
    }

    pub fn is_brush(&self) -> bool {
        matches!(self.source, Source::Shape(primitive) if matches!(*primitive.shape, Shape::Brush(_)))
    }

    /// `copy` tells duplicates apart, so that each has primitives with ids of its own.
    pub fn prepare(&self, copy: usize, settings: &Arc<EntitySettings>, game_files: &GameFiles) -> Prepared {
        let key = if copy == 0 { self.key } else { self.key.and(copy as u64) };
        let mut prepared = self.primitives(key, settings, game_files);
        prepared.note_overlays(settings, game_files);
        prepared.reads_models |= matches!(self.source, Source::ModelMesh(_));
        prepared
    }

    fn primitives(&self, key: Digest, settings: &Arc<EntitySettings>, game_files: &GameFiles) -> Prepared {
        let (patch, shift) = match self.source {
            Source::Shape(primitive) => match &*primitive.shape {
                Shape::Brush(faces) => return brush::prepare(faces, primitive.id, key, settings, game_files),
                Shape::TerrainMesh(mesh) => return terrain_mesh::prepare(mesh, key, settings, game_files),
                Shape::Patch(patch) => (patch, settings.shift),
            },
            Source::ModelMesh(keys) => return model_mesh::prepare(keys, key, settings, game_files),
            Source::CutPatch(patch, _) => (patch, settings.shift),
            Source::Decal(patch, ref beam) => (patch, beam[0]),
        };
        let mut prepared = Prepared::default();
        let shader = prepared.shader(game_files, &patch.shader);
        let mut grid = patch.grid.clone();
        grid.points.iter_mut().for_each(|point| point.position += shift.as_vec3());
        let bounds = grid.bounds();
        let in_world = bounds.min.abs().max(bounds.max.abs()).max_element() <= WORLD_LIMIT as f32;
        if !grid.has_area() || !in_world {
            let warning = Diagnostic::warning(
                Code::DegeneratePatch,
                "a patch is left out: it has no area, or reaches past the edge of the world",
            );
            prepared
                .problems
                .push(warning.at(bounds.centre().as_dvec3()).hint("delete it, or draw it again"));
        } else if let Source::Decal(_, beam) = &self.source {
            prepared.primitives = Projector::all(&grid.tessellate(), beam[1], &shader, key);
        } else {
            let steps = if let Source::CutPatch(_, steps) = self.source { Some(steps) } else { None };
            prepared.primitives.push(Entry::new(
                key.and(shader.digest),
                bounds,
                Primitive::Patch(Patch { shader, settings: settings.clone(), grid, steps }),
            ));
        }
        prepared
    }
}

/// The digest of those of `primitives` that are colour volumes, if any is.
fn colour_volumes(primitives: &[MapPrimitive], game_files: &GameFiles) -> Option<Digest> {
    let is_volume = |primitive: &&MapPrimitive| match &*primitive.shape {
        Shape::Brush(faces) => {
            let mut alike = faces.chunk_by(|a, b| a.shader == b.shader);
            alike.any(|faces| game_files.shader(&faces[0].shader).colour_volume)
        }
        _ => false,
    };
    let mut ids = primitives.iter().filter(is_volume).map(|volume| volume.id).peekable();
    ids.peek().is_some().then(|| ids.sum())
}

fn bounds_of(shape: &Shape) -> Bounds {
    match shape {
        Shape::Brush(faces) => brush::bounds_of(faces),
        Shape::Patch(patch) => patch.grid.bounds(),
        Shape::TerrainMesh(terrain) => terrain.mesh().bounds(),
    }
}
