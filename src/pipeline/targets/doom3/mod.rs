//! Doom 3's and Quake 4's pipeline: a `.proc`, a `.cm` and the monsters' navigation files. No stage is slow enough to
//! need a preview or a checkpoint.

mod collision_file;
mod monsters;
mod queries;

use std::sync::Arc;

use base::{Code, Diagnostic};
use mapfile::Dialect;
use salsa::Setter;

pub use self::collision_file::CollisionFile;
use self::queries::Map;
use super::pipeline::{Failure, Pipeline, answered, worth_telling};
use crate::database::{self, Database, SourceDb};
use crate::options::Doom3Options;
use crate::output::{File, Outputs};
use crate::{Options, OutputKind};

pub struct Doom3Pipeline {
    db: SourceDb,
    map: Map,
    with_shadows: bool,
    with_monsters: bool,
}

impl Doom3Pipeline {
    pub fn new(db: SourceDb, options: Doom3Options) -> Self {
        Self {
            map: Map::new(&db.db, db.source, options.engine, Arc::default()),
            db,
            with_shadows: options.shadows,
            with_monsters: options.monsters,
        }
    }

    /// Runs every query after the world, so that the monsters, the collision and the surfaces each keep the cores busy
    /// while another is in a step that uses only one. A leak thus waits for the monsters, whose work serves the next build.
    fn solve(&self) {
        let (db, map, with_monsters) = (&self.db.db, self.map, self.with_monsters);
        queries::checksum(db, map);
        let navigate = move |db: &Database| _ = with_monsters.then(|| monsters::files(db, map));
        db.join(navigate, || {
            queries::solve_blocks(db, map);
            if queries::areas(db, map).is_some() {
                queries::entities(db, map);
                db.join(
                    move |db| _ = queries::cm_file(db, map),
                    || queries::proc_file(db, map, self.with_shadows),
                );
            }
        });
    }
}

impl Pipeline for Doom3Pipeline {
    fn source_db(&mut self) -> &mut SourceDb {
        &mut self.db
    }

    fn set_options(&mut self, options: Options) -> bool {
        let Options::Doom3(Doom3Options { engine, shadows, monsters }) = options else { return false };
        if *self.map.engine(&self.db.db) != engine {
            self.map.set_engine(&mut self.db.db).to(engine);
        }
        self.with_shadows = shadows;
        self.with_monsters = monsters;
        true
    }

    fn check(&self, warnings: &mut Vec<Diagnostic>) -> Result<(), Failure> {
        let (db, source, map) = (&self.db.db, self.db.source, self.map);
        let scene = database::scene(db, source).clone()?;
        warnings.extend_from_slice(&scene.warnings);
        let world = queries::world(db, map).clone()?;
        warnings.extend(worth_telling(
            db,
            source,
            world.problems.iter().filter(|problem| !problem.is_error()),
        ));
        if let Some(error) = world.problems.iter().find(|problem| problem.is_error()) {
            return Err(error.clone().into());
        }
        self.solve();
        if let Err(blocked) = answered(queries::flood(db, map).as_ref())? {
            return Err(Failure::blocked(
                blocked,
                &scene,
                "only brushes whose materials are all opaque seal",
            ));
        }
        for &place in &answered(queries::areas(db, map).as_ref())?.idle_portals {
            let warning =
                Diagnostic::warning(Code::IdlePortal, "a visportal has the same area on both sides");
            warnings
                .push(warning.at(place).hint("every other way between its two sides needs a visportal too"));
        }
        if self.with_monsters { monsters::check(db, map, warnings) } else { Ok(()) }
    }

    fn finish(&mut self) -> Result<Outputs, Diagnostic> {
        let (db, map) = (&self.db.db, self.map);
        let mut files = vec![
            File::new(OutputKind::Proc, answered(queries::proc_file(db, map, self.with_shadows))?.0),
            File::new(OutputKind::Collision, answered(queries::cm_file(db, map))?.0),
        ];
        if self.with_monsters {
            files.extend(monsters::files(db, map)?);
        }
        files.extend(database::stand_ins(db, self.db.source, Dialect::Doom3));
        Ok(Outputs { files, warnings: Vec::new() })
    }
}
