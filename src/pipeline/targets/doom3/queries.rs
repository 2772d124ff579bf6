//! The queries from a scene to a `.cm` and a `.proc` file.
//!
//! ```text
//! scene ─ world ─┬─ worldspawn ─ structural brushes ─ rough tree ─ flood ─ areas ─┬─ world collision ─────────── .cm
//!                │                                                                └─ world mesh ─┬─ area models ─ .proc
//!                ├─ lights ──────────────────────────────────────────────────────────────────────┴─ shadows ───── .proc
//!                └─ entities ──────────────────────────────────────────────────────────────────────────────────── both
//! ```

use std::sync::Arc;

use base::geometry::SpatialSet;
use base::{Diagnostic, Memo};
use doom3::{
    Areas, BrushModel, CollisionBuilder, Engine, Light, Mesher, Shadow, Welded, World, WorldBuilder, cm, proc,
};
use mapfile::{Dialect, Reader};
use parking_lot::Mutex;
use tree::{Blocked, Flood, Partition, Partitioner, StructuralBrushes};

use crate::Stage;
use crate::database::{Database, Db, Shared, Source, scene};
use crate::units::{self, BlockUnit, Solved, Units};

/// Some blocks of a file.
type Text = Arc<Vec<u8>>;

#[salsa::input]
pub struct Map {
    pub source: Source,
    pub engine: Engine,
    pub memos: Arc<StageMemos>,
}

/// What each query keeps from one build to the next. No query reads another's.
#[derive(Default)]
pub struct StageMemos {
    world: Mutex<WorldBuilder>,
    /// It reads a Quake 3 source as the engine would, for its checksum.
    engine_reader: Mutex<Reader>,
    solved: Solved,
    rough_tree: Mutex<Partitioner>,
    collision: Mutex<CollisionBuilder>,
    mesh: Mutex<Mesher>,
    area_models: Mutex<proc::Writer>,
    entities: Mutex<Memo<[Text; 2]>>,
    shadows: Mutex<Memo<Text>>,
    pub monsters: Mutex<super::monsters::Navigators>,
}

/// Whether the source is in one of these two games' dialects.
#[salsa::tracked]
fn is_native(db: &dyn Db, map: Map) -> bool {
    Dialect::of(map.source(db).text(db)).is_doom()
}

#[salsa::tracked]
pub fn world(db: &dyn Db, map: Map) -> Result<Shared<World>, Diagnostic> {
    let (scene, game_files) = (scene(db, *map.source(db)).clone()?, map.source(db).game_files(db));
    let (engine, is_native, builder) = (*map.engine(db), *is_native(db, map), &map.memos(db).world);
    db.ctx()
        .run(Stage::Parse, || builder.lock().build(&scene, game_files, engine, is_native))
        .map(Shared::new)
}

/// The number by which the engine tells that a compiled file fits its map. It is 0 for a source that the engine could
/// not read at all.
#[salsa::tracked]
pub fn checksum(db: &dyn Db, map: Map) -> u32 {
    let (source, engine) = (*map.source(db), *map.engine(db));
    if *is_native(db, map) {
        return scene(db, source).as_ref().map_or(0, |scene| engine.checksum(scene));
    }
    let (text, reader) = (source.text(db), &map.memos(db).engine_reader);
    let scene = db.ctx().run(Stage::Parse, || reader.lock().read_as(text, Dialect::Doom3));
    scene.map_or(0, |scene| engine.checksum(&scene))
}

/// The world's own brushes and patches. An edit to any other entity leaves it equal.
#[salsa::tracked]
fn worldspawn(db: &dyn Db, map: Map) -> Option<Shared<BrushModel>> {
    let model = &world(db, map).as_ref().ok()?.world;
    Some(Shared::known_by(model.clone(), model.digest))
}

#[salsa::tracked]
fn structural_brushes(db: &dyn Db, map: Map) -> Option<StructuralBrushes> {
    let model = worldspawn(db, map).as_ref()?;
    Some(db.ctx().timed(Stage::Tree, || model.structure()))
}

#[salsa::tracked]
fn rough_blocks(db: &dyn Db, map: Map) -> Option<Units<BlockUnit<'_>>> {
    let brushes = structural_brushes(db, map).as_ref()?;
    Some(db.ctx().timed(Stage::Tree, || Units::of_blocks(db, brushes.rough_plans())))
}

/// Builds the blocks that are new on all cores.
pub fn solve_blocks(db: &Database, map: Map) {
    let (blocks, solved) = (rough_blocks(db, map).as_ref(), &map.memos(db).solved);
    units::solve(db, Stage::Tree, blocks, solved, |db, unit| _ = units::subtree(db, unit));
}

#[salsa::tracked]
fn rough_tree(db: &dyn Db, map: Map) -> Option<Shared<Partition>> {
    let (brushes, blocks) =
        (structural_brushes(db, map).as_ref()?, rough_blocks(db, map).as_ref()?.subtrees(db));
    let build = |partitioner: &mut Partitioner| partitioner.join(brushes, blocks);
    Some(Shared::new(db.ctx().run_counted(
        Stage::Tree,
        &map.memos(db).rough_tree,
        build,
        Partitioner::reuse_count,
    )))
}

#[salsa::tracked]
pub fn flood(db: &dyn Db, map: Map) -> Option<Result<Flood, Blocked>> {
    let (brushes, rough) = (structural_brushes(db, map).as_ref()?, rough_tree(db, map).as_ref()?);
    let occupants = &world(db, map).as_ref().ok()?.occupants;
    Some(db.ctx().timed(Stage::Tree, || Flood::new(brushes, rough, occupants)))
}

#[salsa::tracked]
pub fn areas(db: &dyn Db, map: Map) -> Option<Shared<Areas>> {
    let (brushes, rough) = (structural_brushes(db, map).as_ref()?, rough_tree(db, map).as_ref()?);
    let flood = flood(db, map).as_ref()?.as_ref().ok()?;
    Some(Shared::new(db.ctx().timed(Stage::Tree, || Areas::find(brushes, rough.0.clone(), flood))))
}

#[salsa::tracked]
fn world_collision(db: &dyn Db, map: Map) -> Option<Text> {
    let (model, areas, engine) = (worldspawn(db, map).as_ref()?, areas(db, map).as_ref()?, *map.engine(db));
    // The engine learns what is outside from the nodes, and a map of one area has none.
    let areas = Some(&areas.0).filter(|areas| areas.count > 1);
    let make = |builder: &mut CollisionBuilder| Arc::new(cm::model(&builder.make(model, areas), engine));
    Some(db.ctx().run_counted(
        Stage::Collision,
        &map.memos(db).collision,
        make,
        CollisionBuilder::reuse_count,
    ))
}

#[salsa::tracked]
fn world_mesh(db: &dyn Db, map: Map) -> Option<Shared<SpatialSet<Welded>>> {
    let (model, areas) = (worldspawn(db, map).as_ref()?, areas(db, map).as_ref()?);
    let make = |mesher: &mut Mesher| mesher.make(model, Some(&areas.0));
    let mesh = db.ctx().run_counted(Stage::Surfaces, &map.memos(db).mesh, make, Mesher::reuse_count);
    let digest = mesh.digest();
    Some(Shared::known_by(mesh, digest))
}

#[salsa::tracked]
fn area_models(db: &dyn Db, map: Map) -> Option<Text> {
    let (mesh, count) = (world_mesh(db, map).as_ref()?, areas(db, map).as_ref()?.count);
    let (engine, writer) = (*map.engine(db), &map.memos(db).area_models);
    Some(db.ctx().run(Stage::Write, || writer.lock().areas(count, &doom3::surfaces(mesh), engine)).into())
}

/// The blocks that list the portals and the nodes.
#[salsa::tracked]
fn portals_and_nodes(db: &dyn Db, map: Map) -> Option<Text> {
    let areas = areas(db, map).as_ref()?;
    Some(db.ctx().timed(Stage::Write, || proc::layout(areas)).into())
}

/// Each brush entity has its collision model here, and then its render model.
#[salsa::tracked]
pub fn entities(db: &dyn Db, map: Map) -> Option<Vec<[Text; 2]>> {
    let (models, engine) = (&world(db, map).as_ref().ok()?.entities, *map.engine(db));
    let texts = |model: &Arc<BrushModel>| {
        let (touched, drawn) =
            (CollisionBuilder::default().make(model, None), Mesher::default().make(model, None));
        [cm::model(&touched, engine), proc::entity(&model.name, &doom3::surfaces(&drawn))].map(Arc::new)
    };
    let key = |model: &Arc<BrushModel>| model.digest.and(engine == Engine::Quake4);
    let update = |memo: &mut Memo<_>| memo.update(models, key, texts);
    Some(db.ctx().run_counted(Stage::Entities, &map.memos(db).entities, update, Memo::reuse_count))
}

#[salsa::tracked]
fn lights(db: &dyn Db, map: Map) -> Option<Vec<Light>> {
    Some(world(db, map).as_ref().ok()?.lights.clone())
}

#[salsa::tracked]
fn shadows(db: &dyn Db, map: Map) -> Option<Vec<Text>> {
    let (lights, mesh) = (lights(db, map).as_ref()?, world_mesh(db, map).as_ref()?);
    let model = |light: &Light| {
        Arc::new(
            Shadow::cast(light, mesh).map(|shadow| proc::shadow(&light.name, &shadow)).unwrap_or_default(),
        )
    };
    let update = |memo: &mut Memo<_>| memo.update(lights, |light| Shadow::key(light, mesh), model);
    Some(db.ctx().run_counted(Stage::Shadows, &map.memos(db).shadows, update, Memo::reuse_count))
}

fn file<'a>(db: &dyn Db, header: &[u8], blocks: impl Iterator<Item = &'a Text>) -> Shared<Vec<u8>> {
    let parts: Vec<_> = blocks.map(|block| &block[..]).collect();
    Shared::new(db.ctx().timed(Stage::Write, || [&[header], &parts[..]].concat().concat()))
}

#[salsa::tracked(returns(clone))]
pub fn cm_file(db: &dyn Db, map: Map) -> Option<Shared<Vec<u8>>> {
    let (world, entities) = (world_collision(db, map).as_ref()?, entities(db, map).as_ref()?);
    let blocks = [world].into_iter().chain(entities.iter().map(|[touched, _]| touched));
    Some(file(db, &cm::header(*map.engine(db), *checksum(db, map)), blocks))
}

/// Only Quake 4's has the checksum, so that Doom 3's outlasts an edit that nobody sees.
#[salsa::tracked]
fn proc_header(db: &dyn Db, map: Map) -> Vec<u8> {
    proc::header(*map.engine(db), *checksum(db, map))
}

#[salsa::tracked(returns(clone))]
pub fn proc_file(db: &dyn Db, map: Map, with_shadows: bool) -> Option<Shared<Vec<u8>>> {
    let world = [area_models(db, map).as_ref()?, portals_and_nodes(db, map).as_ref()?];
    let entities = entities(db, map).as_ref()?.iter().map(|[_, drawn]| drawn);
    let shadows = if with_shadows { &shadows(db, map).as_ref()?[..] } else { &[] };
    Some(file(db, proc_header(db, map), world.into_iter().chain(entities).chain(shadows)))
}
