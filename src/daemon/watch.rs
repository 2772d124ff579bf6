//! The loop behind `watch`: decides what each change means for each map, and when to build.
//!
//! There is no debounce. A saved file starts a build at once and cancels the one before it. Only a file that is
//! missing or half-written is given time, and whatever happens to it next ends the wait.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use base::has_extension;
use crossbeam_channel::{Receiver, Sender, select_biased};
use pipeline::Settings;

use crate::pool::Pool;
use crate::protocol::Reply;
use crate::relay::{Client, reply_to};
use crate::sources::{Sources, is_map, is_same_name, output_clashes};
use crate::watched::{Cause, Ticket, WatchedMap};
use crate::watcher::{Change, Watcher};
use crate::worker::{News, failure};

/// How long a missing or half-written file is given to become whole: longer than an editor pauses within a
/// save, and short enough that a file that really is broken still seems to be reported at once.
const SETTLE: Duration = Duration::from_millis(500);

/// A saved map need not wait for another's build, but a branch switch must not start fifty.
const BUILDS_AT_ONCE: usize = 2;

/// The game files that a build may read. Our outputs, and the engine's logs and settings, are not among them.
const ASSET_EXTENSIONS: &[&str] = &[
    "pk3", "pk4", "dpk", "crn", "shader", "mtr", "guide", "def", "txt", "tga", "jpg", "png", "dds", "webp",
    "bmp", "pcx", "md3", "ase", "lwo", "obj", "mtl", "skin", "mdr", "iqm", "wav", "ogg", "opus",
];

/// The files by which a dpkdir names other packs. They have no extension.
const PACK_FILES: [&str; 2] = ["DEPS", "DELETED"];

struct Watch<'a> {
    pool: &'a Pool,
    client: Client<'a>,
    roots: Vec<PathBuf>,
    settings: Settings,
    /// The file that the settings came from, and when it will have had its time if it is half-written.
    config: PathBuf,
    config_due: Option<Instant>,
    settle: Duration,
    watcher: Watcher,
    maps: BTreeMap<PathBuf, WatchedMap>,
    /// Maps that are not built because another has their outputs' names.
    clashing: BTreeSet<PathBuf>,
    /// The folders in which maps are looked for.
    searched: BTreeSet<PathBuf>,
    /// Every folder in which a change could matter, whether it exists or not.
    folders: BTreeSet<PathBuf>,
    /// Whether the maps or the folders to watch may have changed.
    rescan_due: bool,
    news: Sender<(PathBuf, Ticket, News)>,
    last_ticket: Ticket,
}

/// Watches `roots` until `hangup` closes or `client` fails.
pub fn run(
    pool: &Pool,
    roots: Vec<PathBuf>,
    (settings, config): (Settings, PathBuf),
    poll: Option<Duration>,
    hangup: &Receiver<()>,
    client: Client,
) -> io::Result<()> {
    let (changed, changes) = crossbeam_channel::unbounded();
    let (news, inbox) = crossbeam_channel::unbounded();
    let watcher = match Watcher::new(poll, changed) {
        Ok(watcher) => watcher,
        Err(error) => return client(Reply::Notice(error)),
    };
    let mut watch = Watch {
        pool,
        client,
        roots,
        settings,
        config,
        config_due: None,
        settle: SETTLE + poll.unwrap_or_default(),
        watcher,
        maps: BTreeMap::new(),
        clashing: BTreeSet::new(),
        searched: BTreeSet::new(),
        folders: BTreeSet::new(),
        rescan_due: false,
        news,
        last_ticket: Ticket(0),
    };
    watch.rescan(Cause::Found)?;
    (watch.client)(Reply::Watching { maps: watch.maps.len() })?;
    loop {
        watch.start_builds();
        let due = watch.maps.values().filter_map(WatchedMap::due).chain(watch.config_due).min();
        // Changes go first: they may make the news stale.
        select_biased! {
            recv(hangup) -> _ => return Ok(()),
            recv(changes) -> first => {
                // Only those already queued, so that a storm of events cannot hold builds back.
                let queued = changes.try_iter().take(changes.len());
                first.into_iter().chain(queued).try_for_each(|change| watch.apply(change))?;
            }
            recv(inbox) -> news => news.into_iter().try_for_each(|news| watch.hear(news))?,
            recv(due.map_or_else(crossbeam_channel::never, crossbeam_channel::at)) -> _ => {}
        }
        if watch.config_due.take_if(|due| *due <= Instant::now()).is_some() {
            (watch.client)(Reply::SettingsSaved)?;
        }
        if watch.rescan_due {
            watch.rescan(Cause::Saved)?;
        }
    }
}

impl Watch<'_> {
    /// Tells each map what `change` means for it, and notes whether the folders need scanning again.
    fn apply(&mut self, change: Change) -> io::Result<()> {
        let (path, settle) = match change {
            Change::Saved(path) => (path, None),
            Change::Disturbed(path) => (path, Some(self.settle)),
            Change::Overflow => {
                self.distrust(Path::new(""));
                self.config_due = Some(Instant::now());
                return Ok(());
            }
        };
        if is_same_name(&self.config, &path) {
            self.config_due = Some(Instant::now() + settle.unwrap_or_default());
        }
        // A build writes these itself, in folders that it also reads.
        let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
        if assets::is_generated_script(name.as_encoded_bytes()) {
            return Ok(());
        }
        let parent = path.parent().unwrap_or(&path);
        if !self.maps.contains_key(&path) && self.searched.contains(parent) && is_map(&path) {
            self.rescan(Cause::Saved)?;
        }
        // Any map may be another's prefab, but one that is built itself seldom is, so it cancels nothing.
        let is_sibling = self.maps.contains_key(&path);
        let is_pack_file =
            PACK_FILES.iter().any(|name| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)));
        let is_asset = has_extension(&path, ASSET_EXTENSIONS) || is_pack_file || is_map(&path);
        for (source, map) in &mut self.maps {
            if map.link_target.iter().chain([source]).any(|name| is_same_name(name, &path)) {
                map.source_changed(settle);
                // A link may now lead elsewhere.
                self.rescan_due |= *source == path && (map.link_target.is_some() || path.is_symlink());
            } else if is_asset && map.asset_folders.contains(parent) {
                match settle {
                    Some(_) if is_sibling => {}
                    None if is_sibling => map.want(Cause::Doubt),
                    _ => map.asset_changed(settle),
                }
            }
        }
        let holds_folders = self.folders.range(path.clone()..).next().is_some_and(|it| it.starts_with(&path));
        if holds_folders || (self.folders.contains(parent) && path.is_dir()) {
            self.distrust(&path);
        }
        Ok(())
    }

    /// Starts afresh with `folder`, which has come, gone or been replaced.
    fn distrust(&mut self, folder: &Path) {
        self.watcher.forget(|watched| watched.starts_with(folder));
        self.rescan_due = true;
        let touched = |other: &Path| other.starts_with(folder) || folder.parent() == Some(other);
        for (source, map) in &mut self.maps {
            if source.starts_with(folder) {
                map.want(Cause::Found);
            } else if map.folders().any(touched) {
                map.want(Cause::Doubt);
            }
        }
    }

    /// Brings the maps and the watched folders up to date with the disk; new maps are built for `cause`.
    fn rescan(&mut self, cause: Cause) -> io::Result<()> {
        self.rescan_due = false;
        let mut warnings = Vec::new();
        // A folder counts as known only once it has been listed with its watch already in place.
        loop {
            let sources = Sources::find(&self.roots);
            self.adopt(&sources.maps, cause)?;
            let named = self
                .roots
                .iter()
                .map(|root| if self.maps.contains_key(root) { root.parent() } else { Some(&**root) });
            let of_maps = self.maps.values().flat_map(WatchedMap::folders);
            self.folders =
                named.flatten().chain(of_maps).chain(self.config.parent()).map(Path::to_owned).collect();
            self.folders.extend(sources.folders.iter().cloned());
            self.searched = sources.folders;
            if !self.watcher.watch(&self.folders, &mut warnings) {
                warnings.extend(sources.warnings);
                break;
            }
        }
        self.pool.trim();
        warnings.into_iter().try_for_each(|warning| (self.client)(Reply::Notice(warning)))
    }

    /// Takes on those of `found` that are new, and lets go of the maps whose loss has been reported.
    fn adopt(&mut self, found: &[PathBuf], cause: Cause) -> io::Result<()> {
        self.maps.retain(|source, map| !map.is_lost() || found.contains(source));
        let new = found.iter().filter(|source| !self.maps.contains_key(*source));
        let clashes = output_clashes(self.maps.keys().chain(new), &self.settings);
        let reported = std::mem::take(&mut self.clashing);
        for (source, error) in clashes {
            if !reported.contains(source) {
                (self.client)(Reply::Report(failure(source, error)))?;
            }
            self.clashing.insert(source.clone());
        }
        for source in found.iter().filter(|source| !self.clashing.contains(*source)) {
            if !self.maps.contains_key(source) {
                let worker = self.pool.worker(source, &self.settings)?;
                self.maps.insert(
                    source.clone(),
                    WatchedMap::new(worker, self.settings.for_map(source).light, cause),
                );
            }
        }
        for (source, map) in &mut self.maps {
            // macOS reports a folder under one of its names, whichever were asked for.
            if !source.is_symlink() && !cfg!(target_os = "macos") {
                map.link_target = None;
            } else if let Ok(target) = source.canonicalize() {
                map.link_target = Some(target);
            }
        }
        Ok(())
    }

    /// Starts the most pressing builds, while there is room. Only a save may start one beside another.
    fn start_builds(&mut self) {
        let now = Instant::now();
        self.maps.values_mut().for_each(|map| map.end_wait(now));
        loop {
            let running = self.maps.values().filter(|map| map.is_building()).count();
            let ready = self.maps.iter_mut().filter_map(|(source, map)| Some((map.ready()?, source, map)));
            let Some((cause, source, map)) = ready.min_by_key(|(cause, ..)| *cause) else { return };
            if running >= if cause <= Cause::Settled { BUILDS_AT_ONCE } else { 1 } {
                return;
            }
            self.last_ticket.0 += 1;
            let (sender, source, ticket) = (self.news.clone(), source.clone(), self.last_ticket);
            map.start(ticket, Box::new(move |news| drop(sender.send((source.clone(), ticket, news)))));
        }
    }

    /// Passes on the news of a build, unless that build has been cancelled since.
    fn hear(&mut self, (source, ticket, news): (PathBuf, Ticket, News)) -> io::Result<()> {
        let Some(map) = self.maps.get_mut(&source).filter(|map| map.is_running(ticket)) else {
            return Ok(());
        };
        match news {
            News::Event(event) => {
                map.break_silence();
                (self.client)(reply_to(&source, event))
            }
            News::Ended { report, asset_folders } => {
                let tell = map.end(&report, self.settle);
                self.rescan_due |= map.learn_folders(asset_folders) || map.is_lost();
                if tell { (self.client)(Reply::Report(report)) } else { Ok(()) }
            }
        }
    }
}
