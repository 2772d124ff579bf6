//! What goes into the disk cache, and under which keys.
//!
//! | Artifact | Key, besides a hash of the compiler |
//! |---|---|
//! | the read sets of a source | its bytes, the recipe and the translation tables |
//! | finished outputs | the same, and one read set |
//! | visibility | the portals, and the quality |
//! | traced light | the map's name and the quality of light: it is checked tile by tile |
//! | bot navigation | the collision and entities that bots read |
//!
//! No path, time or thread count is in any key. Nothing is written until [`Cached::persist`].

use std::collections::BTreeMap;
use std::sync::Arc;

use cache_format::artifacts::{Finished, Output, ReadSets, Visibility};
use cache_format::{Key, KeyBuilder};
use parking_lot::Mutex;

use super::Recipe;
use super::publish::{EXTENSIONS, File};
use crate::assets::{Library, Reads};
use crate::cache::{Batch, Store};
use crate::source::Imports;
use crate::support::{Diagnostic, Digest, FINGERPRINT};
use crate::vis::{Pvs, Quality};

/// A source is remembered with this many sets of game files, so that branches do not evict each other.
const READ_SETS: usize = 4;

/// Files, and the warnings that go with them.
#[derive(Clone)]
pub struct Product {
    pub files: Vec<File>,
    pub warnings: Vec<Diagnostic>,
}

type Deferred = Box<dyn FnOnce(&Store, &mut Batch) + Send>;

pub struct Cached {
    pub(super) store: Option<Arc<Store>>,

    /// Only the latest result of each kind is worth writing.
    unsaved: Mutex<BTreeMap<&'static str, Deferred>>,
}

pub(super) fn key(kind: &str, content: &[u8]) -> KeyBuilder {
    let mut key = Key::builder(kind);
    key.put(FINGERPRINT.as_bytes()).put(content);
    key
}

fn source_key(text: &[u8], recipe: Recipe, imports: &Imports) -> KeyBuilder {
    let mut key = key("source", text);
    key.put(format!("{recipe:?}{:?}", imports.translations).as_bytes());
    key
}

/// The reads of game files, with their length, and then those of prefabs.
fn read_set(library: &Library, imports: &Imports) -> Vec<u8> {
    let [game, prefabs] = [library, &imports.prefabs].map(|library| library.reads().to_bytes());
    [&(game.len() as u32).to_le_bytes(), &game[..], &prefabs].concat()
}

fn still_holds(set: &[u8], library: &Library, imports: &Imports) -> bool {
    let holds = |library: &Library, reads| {
        Reads::from_bytes(reads).is_some_and(|reads| library.first_difference(&reads).is_none())
    };
    let parts = set
        .split_first_chunk()
        .and_then(|(length, rest)| rest.split_at_checked(u32::from_le_bytes(*length) as usize));
    parts.is_some_and(|(game, prefabs)| holds(&imports.prefabs, prefabs) && holds(library, game))
}

fn visibility_key(portals: Digest, quality: Quality) -> Key {
    key("visibility", bytemuck::bytes_of(&portals)).put(&[quality as u8]).finish()
}

fn bots_key(collision: Digest) -> Key {
    key("bots", bytemuck::bytes_of(&collision)).finish()
}

impl Cached {
    pub fn new(store: Option<Arc<Store>>) -> Self {
        Self { store, unsaved: Mutex::default() }
    }

    pub(super) fn defer(&self, kind: &'static str, write: impl FnOnce(&Store, &mut Batch) + Send + 'static) {
        if self.store.is_some() {
            self.unsaved.lock().insert(kind, Box::new(write));
        }
    }

    pub fn persist(&self) {
        let unsaved = std::mem::take(&mut *self.unsaved.lock());
        if let Some(store) = self.store.as_ref().filter(|_| !unsaved.is_empty()) {
            let mut batch = Batch::default();
            unsaved.into_values().for_each(|write| write(store, &mut batch));
            store.commit(batch);
        }
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.store.as_ref().map(|store| store.take_warnings()).unwrap_or_default()
    }

    /// The outputs of an earlier build of `text` with game files that read the same as `library`'s.
    pub fn finished(
        &self,
        text: &[u8],
        library: &Library,
        imports: &Imports,
        recipe: Recipe,
    ) -> Option<Product> {
        let store = self.store.as_ref()?;
        let mut source = source_key(text, recipe, imports);
        let sets = store.get::<ReadSets>(&source.finish())?;
        let set = sets.sets.iter().find(|set| still_holds(set, library, imports))?;
        read_product(store, &source.put(set).finish())
    }

    pub fn keep_finished(
        &self,
        text: &Arc<Vec<u8>>,
        library: &Arc<Library>,
        imports: &Arc<Imports>,
        recipe: Recipe,
        product: &Product,
    ) {
        let (text, library, imports, product) =
            (text.clone(), library.clone(), imports.clone(), product.clone());
        self.defer("finished", move |store, batch| {
            let mut source = source_key(&text, recipe, &imports);
            let (sets_key, set) = (source.finish(), read_set(&library, &imports));
            batch.add(source.put(&set).finish(), &archived(&product));
            let earlier = store.get::<ReadSets>(&sets_key);
            let others = earlier
                .iter()
                .flat_map(|earlier| earlier.sets.iter())
                .map(|other| other.to_vec())
                .filter(|other| *other != set);
            batch.add(
                sets_key,
                &ReadSets { sets: [set.clone()].into_iter().chain(others).take(READ_SETS).collect() },
            );
        });
    }

    pub fn visibility(&self, portals: Digest, quality: Quality) -> Option<Pvs> {
        let found = self.store.as_ref()?.get::<Visibility>(&visibility_key(portals, quality))?;
        Some(Pvs {
            clusters: found.clusters.to_native() as usize,
            row_bytes: found.row_bytes.to_native() as usize,
            rows: found.rows.to_vec(),
        })
    }

    pub fn keep_visibility(&self, portals: Digest, quality: Quality, pvs: &Arc<Pvs>) {
        let pvs = pvs.clone();
        self.defer("visibility", move |_, batch| {
            batch.add(
                visibility_key(portals, quality),
                &Visibility {
                    clusters: pvs.clusters as u32,
                    row_bytes: pvs.row_bytes as u32,
                    rows: pvs.rows.clone(),
                },
            );
        });
    }

    pub fn bots(&self, collision: Digest) -> Option<Product> {
        read_product(self.store.as_ref()?, &bots_key(collision))
    }

    pub fn keep_bots(&self, collision: Digest, product: &Product) {
        let product = product.clone();
        self.defer("bots", move |_, batch| batch.add(bots_key(collision), &archived(&product)));
    }
}

fn archived(product: &Product) -> Finished {
    let outputs = product
        .files
        .iter()
        .map(|file| Output { extension: file.extension.into(), bytes: file.bytes.to_vec() })
        .collect();
    Finished { outputs, warnings: serde_json::to_vec(&product.warnings).unwrap_or_default() }
}

/// An artifact can name only the kinds of file that a build makes.
fn read_product(store: &Store, key: &Key) -> Option<Product> {
    let found = store.get::<Finished>(key)?;
    let files = found.outputs.iter().map(|output| {
        let extension = EXTENSIONS.into_iter().find(|known| output.extension == *known)?;
        Some(File { extension, bytes: Arc::new(output.bytes.to_vec()) })
    });
    Some(Product {
        files: files.collect::<Option<_>>()?,
        warnings: serde_json::from_slice(&found.warnings).ok()?,
    })
}
