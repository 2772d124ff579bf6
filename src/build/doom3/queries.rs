//! The query graph from a scene to a `.cm` and a `.proc` file. As for Quake 3, a query gives `None` if one before it
//! has failed.
//!
//! ```text
//! scene ─ level ─┬─ world ─ structure ─ partition ─ reach ─ areas ─┬─ world collision ─────────── .cm
//!                │                                                 └─ world mesh ─┬─ area models ─ .proc
//!                ├─ lights ───────────────────────────────────────────────────────┴─ shadows ───── .proc
//!                └─ entities ───────────────────────────────────────────────────────────────────── both
//! ```

use std::sync::Arc;

use crate::bsp::{Areas, Blocked, Partition, Partitioner, Reach, Structure};
use crate::build::queries::{Db, Shared, Sources, scene};
use crate::collision;
use crate::geometry::Index;
use crate::level::{Body, Game, Gatherer, Level, Light};
use crate::output::{cm, proc};
use crate::render::{self, Mended, Mesher, Shadow};
use crate::source::{Dialect, Reader};
use crate::support::{Diagnostic, Memo};

/// Some blocks of a file.
type Text = Arc<Vec<u8>>;

/// What the stages keep from one build to the next.
#[derive(Default)]
pub struct Memory {
    gatherer: Gatherer,
    /// Reads a Quake 3 source as the engine would, for its checksum.
    engine_reader: Reader,
    partitioner: Partitioner,
    collision: collision::Maker,
    mesher: Mesher,
    writer: proc::Writer,
    entities: Memo<[Text; 2]>,
    shadows: Memo<Text>,
}

fn game(db: &dyn Db, map: Sources) -> Game {
    map.game(db).unwrap_or_default()
}

/// Whether the source is in one of these two games' dialects.
#[salsa::tracked]
fn is_native(db: &dyn Db, map: Sources) -> bool {
    Dialect::of(map.text(db)).is_doom()
}

#[salsa::tracked]
pub fn level(db: &dyn Db, map: Sources) -> Result<Shared<Level>, Diagnostic> {
    let (scene, library) = (scene(db, map).clone()?, map.library(db));
    let (game, is_native) = (game(db, map), *is_native(db, map));
    db.shop()
        .run("parse", |memory| memory.doom3.gatherer.gather(&scene, library, game, is_native))
        .map(Shared::new)
}

/// 0 for a source that the engine could not read at all.
#[salsa::tracked]
fn checksum(db: &dyn Db, map: Sources) -> u32 {
    let (text, game) = (map.text(db), game(db, map));
    if *is_native(db, map) {
        return scene(db, map).as_ref().map_or(0, |scene| game.checksum(scene));
    }
    let scene = db.shop().run("parse", |memory| memory.doom3.engine_reader.read_as(text, Dialect::Doom3));
    scene.map_or(0, |scene| game.checksum(&scene))
}

#[salsa::tracked]
fn world(db: &dyn Db, map: Sources) -> Option<Shared<Body>> {
    let world = &level(db, map).as_ref().ok()?.world;
    Some(Shared::known_by(world.clone(), world.digest))
}

#[salsa::tracked]
fn structure(db: &dyn Db, map: Sources) -> Option<Structure> {
    let pieces = &world(db, map).as_ref()?.pieces;
    let walls = pieces.iter().filter_map(|piece| piece.volume.as_ref()?.wall.as_ref());
    Some(db.shop().timed("tree", || Structure::of_walls(walls, pieces.bounds())))
}

#[salsa::tracked]
fn partition(db: &dyn Db, map: Sources) -> Option<Shared<Partition>> {
    let structure = structure(db, map).as_ref()?;
    let (partition, tally) = db
        .shop()
        .run("tree", |memory| (memory.doom3.partitioner.rough(structure), memory.doom3.partitioner.tally()));
    db.shop().count("tree", tally);
    Some(Shared::new(partition))
}

#[salsa::tracked]
pub fn reach(db: &dyn Db, map: Sources) -> Option<Result<Reach, Blocked>> {
    let (structure, partition) = (structure(db, map).as_ref()?, partition(db, map).as_ref()?);
    let occupants = &level(db, map).as_ref().ok()?.occupants;
    Some(db.shop().timed("tree", || Reach::flood(structure, partition, occupants)))
}

#[salsa::tracked]
pub fn areas(db: &dyn Db, map: Sources) -> Option<Shared<Areas>> {
    let (structure, partition) = (structure(db, map).as_ref()?, partition(db, map).as_ref()?);
    let reach = reach(db, map).as_ref()?.as_ref().ok()?;
    Some(Shared::new(db.shop().timed("tree", || Areas::find(structure, partition.0.clone(), reach))))
}

#[salsa::tracked]
fn world_collision(db: &dyn Db, map: Sources) -> Option<Text> {
    let (world, areas, game) = (world(db, map).as_ref()?, areas(db, map).as_ref()?, game(db, map));
    // The engine learns what is outside from the nodes, and a map of one area has none.
    let areas = Some(&areas.0).filter(|areas| areas.count > 1);
    let (text, tally) = db.shop().run("collision", |memory| {
        (cm::model(&memory.doom3.collision.make(world, areas), game), memory.doom3.collision.tally())
    });
    db.shop().count("collision", tally);
    Some(text.into())
}

#[salsa::tracked]
fn world_mesh(db: &dyn Db, map: Sources) -> Option<Shared<Index<Mended>>> {
    let (world, areas) = (world(db, map).as_ref()?, areas(db, map).as_ref()?);
    let (mesh, tally) = db.shop().run("surfaces", |memory| {
        (memory.doom3.mesher.make(&world.pieces, Some(&areas.0)), memory.doom3.mesher.tally())
    });
    db.shop().count("surfaces", tally);
    let digest = mesh.digest();
    Some(Shared::known_by(mesh, digest))
}

#[salsa::tracked]
fn area_models(db: &dyn Db, map: Sources) -> Option<Text> {
    let (mesh, count, game) = (world_mesh(db, map).as_ref()?, areas(db, map).as_ref()?.count, game(db, map));
    Some(
        db.shop()
            .run("write", |memory| memory.doom3.writer.areas(count, &render::surfaces(mesh), game))
            .into(),
    )
}

#[salsa::tracked]
fn layout(db: &dyn Db, map: Sources) -> Option<Text> {
    let areas = areas(db, map).as_ref()?;
    Some(db.shop().timed("write", || proc::layout(areas)).into())
}

/// For each brush entity, its collision model and then its render model.
#[salsa::tracked]
fn entities(db: &dyn Db, map: Sources) -> Option<Vec<[Text; 2]>> {
    let (bodies, game) = (&level(db, map).as_ref().ok()?.entities, game(db, map));
    let models = |body: &Arc<Body>| {
        let (touched, drawn) =
            (collision::Maker::default().make(body, None), Mesher::default().make(&body.pieces, None));
        [cm::model(&touched, game), proc::entity(&body.name, &render::surfaces(&drawn))].map(Arc::new)
    };
    let key = |body: &Arc<Body>| body.digest.and(game == Game::Quake4);
    let (texts, tally) = db.shop().run("entities", |memory| {
        (memory.doom3.entities.update(bodies, key, models), memory.doom3.entities.tally())
    });
    db.shop().count("entities", tally);
    Some(texts)
}

#[salsa::tracked]
fn lights(db: &dyn Db, map: Sources) -> Option<Vec<Light>> {
    Some(level(db, map).as_ref().ok()?.lights.clone())
}

#[salsa::tracked]
fn shadows(db: &dyn Db, map: Sources) -> Option<Vec<Text>> {
    let (lights, mesh) = (lights(db, map).as_ref()?, world_mesh(db, map).as_ref()?);
    let model = |light: &Light| {
        Arc::new(
            Shadow::cast(light, mesh).map(|shadow| proc::shadow(&light.name, &shadow)).unwrap_or_default(),
        )
    };
    let (texts, tally) = db.shop().run("shadows", |memory| {
        (
            memory.doom3.shadows.update(lights, |light| Shadow::key(light, mesh), model),
            memory.doom3.shadows.tally(),
        )
    });
    db.shop().count("shadows", tally);
    Some(texts)
}

fn file<'a>(db: &dyn Db, header: &[u8], blocks: impl Iterator<Item = &'a Text>) -> Shared<Vec<u8>> {
    let parts: Vec<_> = blocks.map(|block| &block[..]).collect();
    Shared::new(db.shop().timed("write", || [&[header], &parts[..]].concat().concat()))
}

#[salsa::tracked(returns(clone))]
pub fn cm_file(db: &dyn Db, map: Sources) -> Option<Shared<Vec<u8>>> {
    let (world, entities) = (world_collision(db, map).as_ref()?, entities(db, map).as_ref()?);
    let blocks = [world].into_iter().chain(entities.iter().map(|[touched, _]| touched));
    Some(file(db, &cm::header(game(db, map), *checksum(db, map)), blocks))
}

/// Only Quake 4's has the checksum, so that Doom 3's outlasts an edit that nobody sees.
#[salsa::tracked]
fn proc_header(db: &dyn Db, map: Sources) -> Vec<u8> {
    proc::header(game(db, map), *checksum(db, map))
}

#[salsa::tracked(returns(clone))]
pub fn proc_file(db: &dyn Db, map: Sources, with_shadows: bool) -> Option<Shared<Vec<u8>>> {
    let world = [area_models(db, map).as_ref()?, layout(db, map).as_ref()?];
    let entities = entities(db, map).as_ref()?.iter().map(|[_, drawn]| drawn);
    let shadows = if with_shadows { &shadows(db, map).as_ref()?[..] } else { &[] };
    Some(file(db, proc_header(db, map), world.into_iter().chain(entities).chain(shadows)))
}
