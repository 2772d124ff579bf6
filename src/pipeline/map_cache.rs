//! What goes into the disk cache, and under which keys.
//!
//! | Artifact | Key, besides a hash of the compiler |
//! |---|---|
//! | the read sets of a source | its bytes, the game, the options and the translation tables |
//! | finished outputs | the same, and one read set, which has the map's name if an output does |
//! | visibility | the portals, and the quality |
//! | a block's subtree, a cell's surfaces | the digest of its plan |
//! | checkpoints | the map's name, and for light its quality: they are checked piece by piece |
//! | bot navigation | the collision and entities that bots read |
//! | marks, which only explain a miss | a source's bytes, or a map's name; not the compiler |
//!
//! No path, time or thread count is in any of these. Nothing is written until [`MapCache::persist`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use assets::Reads;
use base::{Diagnostic, Digest};
use cache::{Artifact, Batch, Store};
use cache_format::artifacts::{Finished, Output, ReadSets};
use cache_format::{Key, KeyBuilder};
use parking_lot::Mutex;
use rkyv::api::high::HighValidator;
use rkyv::bytecheck::CheckBytes;
use rkyv::{Archive, rancor};

use crate::inputs::Inputs;
use crate::output::{File, Outputs};
use crate::{FINGERPRINT, Miss, OutputKind, StageReport};

/// A source is remembered with this many sets of game files, so that branches do not evict each other.
const READ_SETS: usize = 4;
/// A checkpoint takes megabytes. A stage that took fewer milliseconds than this is as quickly run again.
const WORTH_A_CHECKPOINT_MS: f64 = 100.0;

/// What is wanted together is packed together, since a remote's packs are fetched whole. Outputs are written last,
/// so that whoever finds them finds the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PackKind {
    Checkpoint,
    Stages,
    Outputs,
    /// These notes stay on this machine.
    UpToDate,
}

type PendingWrite = Box<dyn FnOnce(&Store, &mut Batch) + Send>;

pub struct MapCache {
    pub(crate) store: Option<Arc<Store>>,
    /// The map's path from its `maps` folder, which is the same in every checkout.
    pub(crate) name: Vec<u8>,
    /// Only the latest result of each kind is worth writing.
    unsaved: Mutex<BTreeMap<(PackKind, &'static str), PendingWrite>>,
    /// For each kind, the key of the stages' results that the latest build looked for.
    sought: Mutex<BTreeMap<&'static str, Key>>,
    /// How many units the latest build took from the cache, if it looks there: only the one that finds a checkpoint does.
    pub(crate) units_found: Mutex<Option<usize>>,
    /// The latest outputs that were found or saved.
    pub(crate) latest: Arc<Mutex<Option<OutputsKey>>>,
}

/// What finished outputs are filed under: their source, and the game files that were read for it.
#[derive(Clone)]
pub(crate) struct OutputsKey {
    pub source: KeyBuilder,
    pub set: Vec<u8>,
}

impl OutputsKey {
    pub fn key(&self) -> Key {
        self.source.clone().put(&self.set).finish()
    }

    /// Whether the game files of `inputs` read as they did for these.
    pub fn fit(&self, inputs: &Inputs) -> bool {
        changes(&self.set, inputs).is_some_and(|mut all| all.next().is_none())
    }

    /// Puts this read set first among its source's.
    fn list(&self, store: &Store, batch: &mut Batch) {
        let others = read_sets(store, &self.source).filter(|other| *other != self.set);
        let sets = [self.set.clone()].into_iter().chain(others).take(READ_SETS).collect();
        batch.add(self.source.finish(), &ReadSets { sets });
    }
}

pub(crate) fn key(kind: &str, content: &[u8]) -> KeyBuilder {
    let mut key = Key::builder(kind);
    key.put(FINGERPRINT.as_bytes()).put(content);
    key
}

pub(crate) fn unit_key(kind: &str, plan: Digest) -> Key {
    cache::unlisted(key(kind, bytemuck::bytes_of(&plan)).finish())
}

pub(crate) fn source_key(Inputs { text, options, imports, game_files, .. }: &Inputs) -> KeyBuilder {
    let mut key = key("source", text);
    key.put(format!("{options:?}{:?}", imports.translations).as_bytes());
    key.put(bytemuck::bytes_of(&game_files.game().digest()));
    key
}

/// The map's name if `outputs` hold it, the reads of game files, and those of prefabs. The first two have their lengths.
fn read_set(inputs: &Inputs, outputs: &Outputs) -> Vec<u8> {
    let [game, prefabs] =
        [&*inputs.game_files, &inputs.imports.prefabs].map(|game_files| game_files.reads().to_bytes());
    let name = if outputs.files.iter().any(|file| file.kind.holds_name()) { &inputs.name[..] } else { &[] };
    let [name, game] = [name, &game].map(|part| [&(part.len() as u32).to_le_bytes(), part].concat());
    [name, game, prefabs].concat()
}

/// This machine's, latest first, and only then the remote's.
fn read_sets(store: &Store, source: &KeyBuilder) -> impl Iterator<Item = Vec<u8>> {
    let mut seen = BTreeSet::new();
    let lists = store.versions::<ReadSets>(source.finish());
    let sets = lists.flat_map(|list| Vec::from_iter(list.sets.iter().map(|set| set.to_vec())));
    sets.filter(move |set| seen.insert(set.clone()))
}

/// The files that no longer read as they did for `set`. Nothing if it is no read set.
fn changes(set: &[u8], inputs: &Inputs) -> Option<impl Iterator<Item = String>> {
    fn part(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (length, rest) = bytes.split_first_chunk()?;
        rest.split_at_checked(u32::from_le_bytes(*length) as usize)
    }
    let (name, rest) = part(set)?;
    let (game, prefabs) = part(rest)?;
    let (game, prefabs) = (Reads::from_bytes(game)?, Reads::from_bytes(prefabs)?);
    let renamed =
        (!name.is_empty() && *name != *inputs.name).then(|| format!("{}.map", String::from_utf8_lossy(name)));
    Some(
        renamed
            .into_iter()
            .chain(inputs.imports.prefabs.differences(prefabs))
            .chain(inputs.game_files.differences(game)),
    )
}

fn mark_of(source: &KeyBuilder) -> String {
    format!("{} {:?}", *FINGERPRINT, source.finish())
}

/// Under each is the [`mark_of`] the last build of this text, or of a map of this name.
fn mark_keys(text: &[u8], name: &[u8]) -> [Key; 2] {
    [("built source", text), ("built name", name)].map(|(kind, what)| Key::builder(kind).put(what).finish())
}

impl MapCache {
    pub fn new(store: Option<Arc<Store>>, map: &Path) -> Self {
        let mut parts: Vec<_> = map.iter().rev().map(|part| part.as_encoded_bytes()).collect();
        parts.truncate(parts.iter().position(|part| part.eq_ignore_ascii_case(b"maps")).unwrap_or(1));
        let name = parts.join(&b'/');
        let (unsaved, sought, units_found, latest) = Default::default();
        Self { store, name, unsaved, sought, units_found, latest }
    }

    pub(crate) fn defer(
        &self,
        pack_kind: PackKind,
        kind: &'static str,
        write: impl FnOnce(&Store, &mut Batch) + Send + 'static,
    ) {
        if self.store.is_some() {
            self.unsaved.lock().insert((pack_kind, kind), Box::new(write));
        }
    }

    /// The store in which to look for a stage's result, which will then go wherever the outputs are pushed.
    pub(crate) fn seek(&self, kind: &'static str, key: Key) -> Option<&Store> {
        self.sought.lock().insert(kind, key);
        self.store.as_deref()
    }

    /// The result of a block or a cell. It came with the checkpoint, so the remote is not asked.
    pub(crate) fn unit<T: Archive>(&self, kind: &str, plan: Digest) -> Option<Artifact<T>>
    where
        T::Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>>,
    {
        (*self.units_found.lock())?;
        let found = self.store.as_ref()?.get_local(unit_key(kind, plan))?;
        self.units_found.lock().iter_mut().for_each(|count| *count += 1);
        Some(found)
    }

    /// Whether a stage with this cost did most of its work afresh, and was slow. A remote wants a checkpoint however
    /// quick it was, since those who read there may have far fewer cores.
    pub fn wants_checkpoint(&self, cost: StageReport) -> bool {
        let is_worth_it = |store: &Arc<Store>| cost.ms > WORTH_A_CHECKPOINT_MS || store.pushes();
        cost.computed > cost.reused && self.store.as_ref().is_some_and(is_worth_it)
    }

    pub fn persist(&self) {
        let Some(store) = &self.store else { return };
        let unsaved = std::mem::take(&mut *self.unsaved.lock());
        let mut batches = BTreeMap::<_, Batch>::new();
        for ((pack_kind, _), write) in unsaved {
            write(store, batches.entry(pack_kind).or_default());
        }
        let are_outputs_new = batches.contains_key(&PackKind::Outputs);
        let notes = batches.remove(&PackKind::UpToDate);
        batches.into_values().for_each(|batch| store.commit(batch));
        notes.inspect(|notes| store.save(notes));
        let latest = self.latest.lock().clone();
        if let Some(outputs) = latest.filter(|_| store.pushes()) {
            push_earlier_work(store, &outputs, are_outputs_new);
        }
    }

    /// Whether the latest outputs are to be pushed, but have been evicted since they were saved.
    pub fn cannot_push_latest(&self) -> bool {
        let is_unsaved = self.unsaved.lock().keys().any(|(pack_kind, _)| *pack_kind == PackKind::Outputs);
        let (Some(store), Some(outputs)) = (&self.store, self.latest.lock().clone()) else { return false };
        !is_unsaved && store.pushes() && !store.has(&outputs.key())
    }

    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        self.store.as_ref().map(|store| store.take_warnings()).unwrap_or_default()
    }

    /// The outputs of an earlier build of this source, with game files that read the same.
    pub fn finished(&self, inputs: &Inputs) -> Option<Outputs> {
        let (store, source) = (self.store.as_ref()?, source_key(inputs));
        let known = read_sets(store, &source).map(|set| OutputsKey { source: source.clone(), set });
        known.filter(|outputs| outputs.fit(inputs)).find_map(|outputs| {
            read_outputs(store, &outputs.key()).inspect(|_| *self.latest.lock() = Some(outputs))
        })
    }

    /// Why [`finished`](Self::finished) has found nothing.
    pub fn explain(&self, inputs @ Inputs { text, .. }: &Inputs) -> Miss {
        let Some(store) = &self.store else { return Miss::Uncached };
        let source = source_key(inputs);
        let changed =
            read_sets(store, &source).filter_map(|set| changes(&set, inputs).map(BTreeSet::from_iter));
        if let Some(files) = changed.min_by_key(BTreeSet::len) {
            return if files.is_empty() { Miss::New } else { Miss::Files(Vec::from_iter(files)) };
        }
        let [of_text, of_name] = mark_keys(text, &self.name);
        match store.get::<String>(&of_text) {
            Some(mark) if *mark == mark_of(&source) => Miss::New,
            Some(mark) if mark.starts_with(&*FINGERPRINT) => Miss::Settings,
            Some(_) => Miss::Compiler,
            None => store.get::<String>(&of_name).map_or(Miss::New, |_| Miss::Source),
        }
    }

    pub fn keep_finished(&self, inputs: &Inputs, outputs: &Outputs) {
        let (inputs, outputs) = (inputs.clone(), outputs.clone());
        let (name, latest) = (self.name.clone(), self.latest.clone());
        let stages = self.sought.lock().values().map(|key| key.0).collect();
        self.defer(PackKind::Outputs, "finished", move |store, batch| {
            let named = OutputsKey { source: source_key(&inputs), set: read_set(&inputs, &outputs) };
            batch.add(named.key(), &Finished { stages, ..archived(&outputs) });
            named.list(store, batch);
            mark_keys(&inputs.text, &name)
                .into_iter()
                .for_each(|key| batch.add(key, &mark_of(&named.source)));
            *latest.lock() = Some(named);
        });
    }
}

/// Gives the remote what it lacks of a build that was made without `--push`, or whose push failed.
fn push_earlier_work(store: &Store, outputs: &OutputsKey, are_pushed: bool) {
    let is_wanted =
        !are_pushed && (store.remote_wants(&outputs.key()) || store.remote_wants(&outputs.source.finish()));
    let Some(found) = (are_pushed || is_wanted).then(|| store.get::<Finished>(&outputs.key())).flatten()
    else {
        return;
    };
    found.stages.iter().for_each(|&key| store.share(&Key(key)));
    if is_wanted {
        // Its own pack will not do: that one's list of read sets would replace those that others have pushed.
        let mut batch = Batch::default();
        batch.copy(outputs.key(), &found);
        outputs.list(store, &mut batch);
        store.push(&batch);
    }
}

/// A bot file goes in with its checksum, which would be much of the cost of a build that finds it here.
pub fn archived(outputs: &Outputs) -> Finished {
    let files = outputs
        .files
        .iter()
        .map(|file| Output { extension: file.kind.tag().into(), bytes: file.content().to_vec() })
        .collect();
    Finished {
        outputs: files,
        warnings: serde_json::to_vec(&outputs.warnings).unwrap_or_default(),
        stages: Vec::new(),
    }
}

pub fn read_outputs(store: &Store, key: &Key) -> Option<Outputs> {
    let found = store.get::<Finished>(key).filter(|found| !found.outputs.is_empty())?;
    let files = found
        .outputs
        .iter()
        .map(|output| Some(File::new(OutputKind::with_tag(&output.extension)?, output.bytes.to_vec())));
    Some(Outputs {
        files: files.collect::<Option<_>>()?,
        warnings: serde_json::from_slice(&found.warnings).ok()?,
    })
}
