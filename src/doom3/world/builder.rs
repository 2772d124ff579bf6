//! Walks a scene, prepares what is new in it, and puts the [`World`] together.

use std::sync::Arc;

use assets::{GameFiles, Material, MaterialFlags};
use base::game::{DoomRules, Game};
use base::{Code, Diagnostic, Digest, Digester, Memo, TriangleBudget};
use bstr::{BStr, BString};
use glam::{DVec2, DVec3};
use mapfile::{Keys, MapPrimitive, Mapping, Scene, Shape};
use rustc_hash::FxHashSet;
use tree::Occupant;

use super::{BrushModel, Engine, Light, Prepared, World, brush, model_mesh, patch, unread};

/// The side of the engine's own images, such as the one for a missing file, in texels (`DEFAULT_SIZE`).
const DEFAULT_IMAGE_SIZE: f64 = 16.0;

/// Something to prepare: a primitive, or else its entity's model file.
struct Job {
    key: Digest,
    /// The entity whose brush model it goes into.
    owner: usize,
    entity: usize,
    primitive: Option<usize>,
    shift: DVec3,
    /// It is of an inlined entity, and so is only drawn.
    is_inlined: bool,
}

/// A scene, and the rules by which it is read.
struct Source<'a> {
    scene: &'a Scene,
    game_files: &'a GameFiles,
    game: &'static Game,
    rules: &'static DoomRules,
    /// False for a map that was made for another game.
    is_native: bool,
    /// The entities that the world's keys do not remove.
    kept: Vec<usize>,
    only_material: Option<&'a BStr>,
}

/// Makes one map's [`World`] again and again.
#[derive(Default)]
pub struct WorldBuilder {
    prepared: Memo<Arc<Prepared>>,
    brush_models: Memo<Arc<BrushModel>>,
    triangles: TriangleBudget,
    /// The game files and the rules that `prepared` was made with.
    last: Option<(Arc<GameFiles>, (Engine, bool))>,
}

impl WorldBuilder {
    /// Makes the world of `scene`. `is_native` is false for a map that was made for another game.
    pub fn build(
        &mut self,
        scene: &Scene,
        game_files: &Arc<GameFiles>,
        engine: Engine,
        is_native: bool,
    ) -> Result<World, Diagnostic> {
        if scene.entities.first().is_none_or(|first| first.keys.class() != "worldspawn") {
            return Err(Diagnostic::error(Code::Syntax, "the first entity must be the worldspawn").on_line(1));
        }
        let last = self.last.replace((game_files.clone(), (engine, is_native)));
        if last.is_some_and(|(last, rules)| !Arc::ptr_eq(&last, game_files) || rules != (engine, is_native)) {
            self.prepared = Memo::default();
            self.triangles = TriangleBudget::default();
        }
        let source = Source::new(scene, game_files, engine, is_native);
        let jobs = source.jobs();
        let meshes: Vec<_> =
            jobs.iter().filter(|job| !matches!(source.shape(job), Some(Shape::Brush(_)))).collect();
        self.triangles
            .check(&meshes, |job| job.key, |job| source.triangle_count(job))
            .map_err(|(job, error)| scene.locate(error, job.entity, job.primitive))?;
        let prepared = self.prepared.update(&jobs, |job| job.key, |job| Arc::new(source.prepare(job)));
        let mut problems = source.problems(&jobs, &prepared);
        let done: Vec<_> = jobs.iter().zip(&prepared).collect();
        let mut owned: Vec<_> =
            done.chunk_by(|a, b| a.0.owner == b.0.owner).map(|all| (all[0].0.owner, all)).collect();
        if owned.first().is_none_or(|&(owner, _)| owner != 0) {
            owned.insert(0, (0, &[]));
        }
        if let Some(&(entity, _)) = owned.get(source.rules.limits.models.saturating_add(1)) {
            let message =
                format!("{} can load only {} brush entities", source.game.title, source.rules.limits.models);
            return Err(scene.locate(Diagnostic::error(Code::Limit, message), entity, None));
        }
        problems.extend(owned[1..].iter().filter_map(|&(entity, _)| source.misnamed(entity)));
        problems.extend(source.namesakes());
        problems.extend(source.crowding());
        problems.extend(unread::omitted_entities(scene));
        problems.extend((!is_native).then(|| unread::quake3_effects(scene)).into_iter().flatten());
        let id = |(_, prepared): &(&Job, &Arc<Prepared>)| {
            prepared.primitive.as_ref().map(|primitive| primitive.id).unwrap_or_default()
        };
        let key = |&(entity, done): &(usize, &[_])| {
            let (mut digester, [name, collision_name]) = (Digester::default(), source.names(entity));
            done.iter().for_each(|one| _ = digester.put(id(one)).put(one.0.is_inlined));
            digester.put_all(&name).put_all(&collision_name).finish()
        };
        let mut brush_models = self.brush_models.update(&owned, key, |owned @ &(entity, done)| {
            let [name, collision_name] = source.names(entity);
            let primitives =
                Arc::new(done.iter().filter_map(|(_, prepared)| prepared.primitive.clone()).collect());
            let file_order = done.iter().filter(|(job, _)| !job.is_inlined).map(id).collect();
            Arc::new(BrushModel { digest: key(owned), name, collision_name, primitives, file_order })
        });
        let (lights, occupants) = (source.lights(), source.occupants());
        let (owners, kept) = (owned[1..].iter().map(|&(entity, _)| entity).collect(), source.kept);
        Ok(World {
            world: brush_models.remove(0),
            entities: brush_models,
            owners,
            kept,
            lights,
            occupants,
            problems,
        })
    }
}

impl<'a> Source<'a> {
    fn new(scene: &'a Scene, game_files: &'a GameFiles, engine: Engine, is_native: bool) -> Self {
        let world = &scene.entities[0].keys;
        let removals =
            world.pairs().iter().filter(|(key, _)| key.to_ascii_lowercase().starts_with(b"removeentities"));
        let removed: Vec<_> = removals.map(|(_, class)| class).collect();
        let is_kept = |&at: &usize| {
            at == 0
                || !removed.iter().any(|class| class.eq_ignore_ascii_case(scene.entities[at].keys.class()))
        };
        let kept = (0..scene.entities.len()).filter(is_kept).collect();
        let (game, rules) = engine.game(game_files.game());
        Self { scene, game_files, game, rules, is_native, kept, only_material: world.get("overrideMaterial") }
    }

    fn keys(&self, entity: usize) -> &'a Keys {
        &self.scene.entities[entity].keys
    }

    /// Lists the jobs, with those of each brush model together, the world's first.
    fn jobs(&self) -> Vec<Job> {
        let joins_groups = !self.is_native || self.rules.joins_groups || self.keys(0).flag("moveFuncGroups");
        let inlines_all = self.keys(0).flag("inlineAllStatics");
        let inherited = Digest::of_bytes(self.only_material.unwrap_or_default());
        let mut jobs = Vec::new();
        for &entity in &self.kept {
            let (keys, primitives) = (self.keys(entity), &self.scene.entities[entity].primitives);
            let is_joined = joins_groups && keys.class() == "func_group";
            let owner = if is_joined { 0 } else { entity };
            let shift = if is_joined && self.is_native && self.rules.shifts_groups {
                keys.origin()
            } else {
                DVec3::ZERO
            };
            let inherited = inherited.and(shift);
            let is_inlined = match &**keys.class() {
                b"misc_model" if !self.is_native => true,
                b"func_static" | b"misc_model" => inlines_all || keys.flag("inline"),
                _ => false,
            };
            let all = || primitives.iter().enumerate();
            let job = |(at, primitive): (usize, &MapPrimitive)| Job {
                key: primitive.id.then(inherited),
                owner,
                entity,
                primitive: Some(at),
                shift,
                is_inlined: false,
            };
            jobs.extend(all().map(job));
            if is_inlined && primitives.is_empty() && keys.get("model").is_some() {
                jobs.push(Job { key: keys.digest(), owner: 0, entity, primitive: None, shift, is_inlined });
            } else if is_inlined && self.is_native && keys.class() == "func_static" {
                // The entity keeps its own models too, since the game loads them before it hides it.
                let placed = keys.digest();
                jobs.extend(all().map(job).map(|job| Job {
                    key: job.key.then(placed),
                    owner: 0,
                    is_inlined,
                    ..job
                }));
            }
        }
        jobs.sort_by_key(|job| job.owner);
        jobs
    }

    /// Looks a material up, with the size of its image, for a face whose mapping is `in_texels`.
    fn material(&self, name: &[u8], in_texels: bool) -> (Arc<Material>, DVec2) {
        let mut declared = self.game_files.material(name);
        if let Some(undefined) = declared.unless_nested().filter(|_| !self.rules.reads_material_folders) {
            declared = Arc::new(undefined);
        }
        if !self.is_native {
            let shader = self.game_files.shader(name);
            let declared =
                if declared.is_defined { declared } else { Arc::new(Material::from_shader(&shader)) };
            return (declared, shader.size.as_dvec2());
        } else if !in_texels {
            return (declared, DVec2::ONE);
        }
        let size = self.game_files.editor_size(name).map(|size| size.as_dvec2()).unwrap_or_else(|problem| {
            if problem.is_some() && declared.problem.is_none() && declared.is(MaterialFlags::DRAWN) {
                Arc::make_mut(&mut declared).problem = problem;
            }
            DVec2::splat(DEFAULT_IMAGE_SIZE)
        });
        (declared, size)
    }

    /// The shape that a job prepares. A model file has none.
    fn shape(&self, job: &Job) -> Option<&'a Shape> {
        Some(&self.scene.entities[job.entity].primitives[job.primitive?].shape)
    }

    /// What a job counts for against the map's limit. A brush's few triangles are bounded by the size of the source.
    fn triangle_count(&self, job: &Job) -> u64 {
        match self.shape(job) {
            Some(Shape::Brush(_)) => 0,
            Some(Shape::Patch(patch)) => patch::triangle_count(patch),
            Some(Shape::TerrainMesh(terrain)) => 2 * terrain.grid.points.len() as u64,
            None => model_mesh::triangle_count(self.keys(job.entity), self.game_files),
        }
    }

    fn prepare(&self, &Job { key, entity, primitive, shift, is_inlined, .. }: &Job) -> Prepared {
        let Some(primitive) = primitive else {
            let mut prepared = model_mesh::prepare(self.keys(entity), key, self.game_files, |name| {
                self.material(name, false).0
            });
            prepared.problems.extend(unread::model_keys(self.keys(entity)));
            return prepared;
        };
        let shape = &*self.scene.entities[entity].primitives[primitive].shape;
        let in_texels = matches!(shape, Shape::Brush(faces)
            if faces.iter().any(|face| matches!(face.mapping, Mapping::Axial { .. } | Mapping::Valve { .. })));
        let look_up = |name: &[u8]| self.material(self.only_material.map_or(name, |only| only), in_texels);
        let prepared = match shape {
            Shape::Brush(faces) => {
                brush::prepare(faces, key, shift, self.is_native && self.rules.overlooks_sides, look_up)
            }
            Shape::Patch(patch) => patch::prepare(patch, key, shift, look_up(&patch.shader).0),
            Shape::TerrainMesh(terrain) => {
                patch::prepare_mesh(terrain.mesh(), key, shift, look_up(&terrain.shader).0)
            }
        };
        if !is_inlined {
            return prepared;
        }
        // The entity's own copy reports its problems.
        let own = Prepared { problems: Vec::new(), ..prepared };
        model_mesh::baked(own, key, &model_mesh::placement(self.keys(entity)))
    }

    fn problems(&self, jobs: &[Job], prepared: &[Arc<Prepared>]) -> Vec<Diagnostic> {
        let (mut problems, mut reported) = (Vec::new(), FxHashSet::default());
        for (job, prepared) in jobs.iter().zip(prepared) {
            let materials = || prepared.primitive.iter().flat_map(|primitive| primitive.materials());
            let troubled =
                materials().filter(|material| material.problem.is_some() && reported.insert(material.digest));
            let misplaced = (job.owner != 0
                && materials().any(|material| material.is(MaterialFlags::PORTAL)))
            .then(|| {
                Diagnostic::warning(Code::MisplacedBrush, "a visportal in an entity parts nothing")
                    .hint("move it into the world")
            });
            let found = troubled
                .filter_map(|material| material.problem.clone())
                .chain(prepared.problems.iter().cloned());
            problems.extend(found.chain(misplaced).map(|problem| {
                match (&problem.file, &prepared.primitive) {
                    (Some(_), _) => problem,
                    (None, Some(primitive)) if job.owner == 0 => self.scene.locate(
                        problem.at(primitive.bounds.centre().as_dvec3()),
                        job.entity,
                        job.primitive,
                    ),
                    (None, _) => self.scene.locate(problem, job.entity, job.primitive),
                }
            }));
        }
        problems
    }

    /// An entity's name: its own, or the one that `forceEntityNames` has the engine give it.
    fn name(&self, entity: usize) -> BString {
        let numbered =
            || format!("{}{}", self.keys(entity).class(), self.kept.partition_point(|&at| at < entity));
        self.keys(entity).get("name").map_or_else(|| numbered().into(), BString::from)
    }

    /// A brush model's name in the render file, then in the collision file.
    fn names(&self, entity: usize) -> [BString; 2] {
        let name = if entity == 0 {
            self.keys(0).get("name").unwrap_or("worldMap".into()).into()
        } else {
            self.name(entity)
        };
        [name.clone(), self.keys(entity).get("model").map_or(name, BString::from)]
    }

    fn misnamed(&self, entity: usize) -> Option<Diagnostic> {
        let keys = self.keys(entity);
        let is_named = keys.get("name").is_some() || self.keys(0).flag("forceEntityNames");
        let agrees =
            is_named && keys.get("model").is_none_or(|model| model.eq_ignore_ascii_case(&self.name(entity)));
        (self.is_native && !agrees).then(|| {
            let warning = Diagnostic::warning(
                Code::MisnamedEntity,
                format!("the game will not find this {}'s brushes", keys.class()),
            );
            self.scene.locate(warning.hint("give its `name` and `model` keys the same value"), entity, None)
        })
    }

    fn namesakes(&self) -> Vec<Diagnostic> {
        let mut taken = FxHashSet::default();
        let warning = |&entity: &usize| {
            let name =
                self.keys(entity).get("name").filter(|name| !taken.insert(name.to_ascii_lowercase()))?;
            let warning =
                Diagnostic::warning(Code::DuplicateName, format!("an earlier entity is named `{name}` too"));
            Some(self.scene.locate(warning.hint("the game stops at the second; rename one"), entity, None))
        };
        self.kept.iter().filter(|_| self.is_native).filter_map(warning).collect()
    }

    /// Only a warning, since the game leaves some entities out by skill and by mode.
    fn crowding(&self) -> Option<Diagnostic> {
        let (title, limits) = (self.game.title, self.rules.limits);
        let mut spawned = self.kept[1..].iter().filter(|&&at| self.keys(at).class() != "func_group");
        let entity = *spawned.nth(limits.live_entities)?;
        let message =
            format!("{title} has room for only {} entities, and stops if more spawn", limits.live_entities);
        let warning = Diagnostic::warning(Code::TooManyEntities, message);
        Some(self.scene.locate(
            warning.hint("join func_statics, or move their brushes into the world"),
            entity,
            None,
        ))
    }

    /// What a light's material says, if it has one that is defined.
    fn light_material(&self, keys: &Keys) -> Option<Arc<Material>> {
        Some(self.game_files.material(keys.get("texture")?)).filter(|material| material.is_defined)
    }

    fn lights(&self) -> Vec<Light> {
        let casts = |keys: &Keys| {
            keys.class() == "light"
                && !keys.flag("noshadows")
                && !keys.flag("noPrelight")
                && (keys.get("name").is_some() || self.keys(0).flag("forceEntityNames"))
                && self.light_material(keys).is_none_or(|material| material.is(MaterialFlags::SHADOWS))
        };
        let casting = self.kept.iter().filter(|&&at| casts(self.keys(at)));
        casting.filter_map(|&at| Light::new(self.name(at), self.keys(at))).collect()
    }

    fn occupants(&self) -> Vec<Occupant> {
        let occupant = |&entity: &usize| {
            let keys = self.keys(entity);
            // These two kinds of light often have their origin outside the map.
            let is_remote = keys.class() == "light"
                && (keys.get("light_start").is_some()
                    || self
                        .light_material(keys)
                        .is_some_and(|material| material.is(MaterialFlags::FOG_LIGHT)));
            let is_idle = keys.get("noFlood").is_some()
                || (!self.is_native && !self.scene.entities[entity].primitives.is_empty());
            let lift = if self.is_native { DVec3::ZERO } else { DVec3::Z };
            let position = keys.vector("origin").filter(|_| !is_remote && !is_idle)? + lift;
            Some(Occupant { entity, position })
        };
        self.kept[1..].iter().filter_map(occupant).collect()
    }
}
