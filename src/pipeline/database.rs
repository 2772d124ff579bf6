//! One map's salsa database, with the inputs and the queries that every target has.
//!
//! There is a query for each stage, and one for each narrow view of the world that a stage reads. When a view comes
//! out equal to the last, salsa runs nothing that hangs from it: that is how a moved item never reaches the tree,
//! nor a retexture VIS. A query gives `None` if one before it has failed.
//!
//! A stage that does run reuses finer results through its memo. Memos are reached through an input that never changes.
//! They alter how long a query takes and never what it returns, so salsa need not track what is in them.

use std::ops::Deref;
use std::sync::Arc;

use assets::GameFiles;
use base::{Diagnostic, Digest, join_on_thread};
use mapfile::{Dialect, ImportInputs, Reader, Scene, standins};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use salsa::{Database as _, Setter};

use crate::context::BuildContext;
use crate::inputs::Inputs;
use crate::output::File;
use crate::{OutputKind, Stage};

#[salsa::db]
pub trait Db: salsa::Database {
    fn ctx(&self) -> &BuildContext;
}

/// Each map has its own, so that a save cancels no other map's build, and dropping it frees everything.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Self>,
    ctx: Arc<BuildContext>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn ctx(&self) -> &BuildContext {
        &self.ctx
    }
}

#[salsa::input]
pub struct Source {
    pub text: Arc<Vec<u8>>,
    pub game_files: Arc<GameFiles>,
    pub imports: Arc<ImportInputs>,
    pub name: Arc<[u8]>,
    reader: Arc<Mutex<Reader>>,
}

impl Database {
    /// Asks two sets of queries at once. They must share none that has yet to run: a thread that waits for the other's
    /// query would take its cancellation for a panic.
    pub fn join<T>(&self, aside: impl FnOnce(&Self) + Send, here: impl FnOnce() -> T) -> T {
        let db = self.clone();
        join_on_thread(move || aside(&db), here).1
    }
}

/// A database, with the map's source in it.
pub struct SourceDb {
    pub db: Database,
    pub source: Source,
    /// The names in every source that these game files have served, if all were noted.
    named: Option<FxHashSet<Digest>>,
}

impl SourceDb {
    pub fn new(ctx: Arc<BuildContext>, inputs: &Inputs) -> Self {
        let listener = ctx.clone();
        let on_event = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                listener.executed.lock().push(database_key.ingredient_index());
            }
        };
        let db = Database { storage: salsa::Storage::new(Some(Box::new(on_event))), ctx };
        let Inputs { text, game_files, imports, name, .. } = inputs.clone();
        let source = Source::new(&db, text, game_files, imports, name, Arc::default());
        Self { db, source, named: Some(FxHashSet::default()) }
    }

    pub fn game(&self) -> &'static base::game::Game {
        self.source.game_files(&self.db).game()
    }

    /// Setting an input makes salsa look again at all that reads it, so only those that differ are set.
    pub fn set(&mut self, Inputs { text, game_files, imports, .. }: &Inputs) {
        let (db, source) = (&mut self.db, self.source);
        if !Arc::ptr_eq(source.text(db), text) {
            source.set_text(db).to(text.clone());
        }
        if !Arc::ptr_eq(source.game_files(db), game_files) {
            source.set_game_files(db).to(game_files.clone());
            self.named = Some(FxHashSet::default());
        }
        if !Arc::ptr_eq(source.imports(db), imports) {
            source.set_imports(db).to(imports.clone());
        }
    }

    /// Notes the shaders and models that the source names. It returns false if the game files may have been asked for
    /// others too, on behalf of an earlier source.
    pub fn note_names(&mut self) -> bool {
        let Ok(scene) = scene(&self.db, self.source) else { return true };
        let names = scene.names();
        self.named.as_mut().is_some_and(|named| {
            named.extend(&names);
            named.len() == names.len()
        })
    }

    /// A build that cannot spare the time for [`note_names`](Self::note_names) calls this instead.
    pub fn lose_track_of_names(&mut self) {
        self.named = None;
    }

    /// Frees the results that the latest build replaced, which the next edit would otherwise wait for.
    pub fn sweep(&mut self) {
        self.db.trigger_lru_eviction();
    }

    /// The names of the queries that ran in the latest build, in the order in which they began.
    pub fn executed(&self) -> Vec<String> {
        self.db.ctx.executed.lock().iter().map(|&query| self.db.ingredient_debug_name(query).into()).collect()
    }
}

/// A large result, which equals another if it is the same one or has the same digest.
pub struct Shared<T>(pub Arc<T>, Option<Digest>);

impl<T> Shared<T> {
    pub fn new(value: impl Into<Arc<T>>) -> Self {
        Self(value.into(), None)
    }

    pub fn known_by(value: impl Into<Arc<T>>, digest: Digest) -> Self {
        Self(value.into(), Some(digest))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.1.is_some() && self.1 == other.1)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The source as it was written, with its prefabs in place.
#[salsa::tracked]
pub fn scene(db: &dyn Db, source: Source) -> Result<Shared<Scene>, Diagnostic> {
    let (text, game_files, imports) = (source.text(db), source.game_files(db), source.imports(db));
    // The first lookup indexes every shader script, which can be done while the map is parsed.
    let read = |reader: &mut Reader| {
        rayon::join(|| reader.import(text, imports), || game_files.shader(b"noshader")).0
    };
    db.ctx().run_counted(Stage::Parse, source.reader(db), read, Reader::reuse_count).map(Shared::new)
}

/// The archive of the shaders that stand in for another game's art, if the map is that game's.
pub fn stand_ins(db: &dyn Db, source: Source, engine: Dialect) -> Option<File> {
    let kind = if engine.is_doom() { OutputKind::DoomStandIns } else { OutputKind::StandIns };
    Some(File::new(kind, stand_in_archive(db, source, engine.is_doom())?))
}

#[salsa::tracked(returns(clone))]
fn stand_in_archive(db: &dyn Db, source: Source, for_doom: bool) -> Option<Arc<Vec<u8>>> {
    let scene = scene(db, source).as_ref().ok().filter(|_| Dialect::of(source.text(db)).is_foreign())?;
    let engine = if for_doom { Dialect::Doom3 } else { Dialect::Quake3 };
    db.ctx().timed(Stage::Write, || standins::archive(scene, engine)).map(|(_, bytes)| Arc::new(bytes))
}
