//! Puts outputs in place. All are written aside before any is renamed, so a full disk or a kill leaves the last
//! good set, and the engine never reads half a file.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::staging::Refusal;
use base::{Code, Diagnostic, staging};
use rustc_hash::FxHashMap;
use tempfile::TempPath;

use crate::output::{File, find};
use crate::stamp::Stamp;
use crate::{OutputKind, Places, stamp};

/// This many bytes are few enough to stay in the processor's cache.
const COMPARED_AT_ONCE: usize = 64 << 10;

/// This many bytes of a page or a script tell who wrote it.
const HEADING_BYTES: u64 = 256;
/// The files after the first are written by this many threads.
const WRITERS: usize = 3;

/// What was last put at one path.
struct Written {
    file: File,
    /// The bytes as they are on disk.
    content: Arc<Vec<u8>>,
    stamp: Option<Stamp>,
    /// Whether the file was read after its stamp had settled, so that the stamp alone vouches for it.
    is_vouched: bool,
}

impl Written {
    fn new(file: &File) -> Self {
        Self { file: file.clone(), content: file.content(), stamp: None, is_vouched: false }
    }

    fn is_at(&mut self, path: &Path) -> bool {
        let stamp = Stamp::of(path);
        if self.is_vouched && stamp == self.stamp {
            return true;
        }
        let is_settled = stamp.is_some_and(Stamp::is_settled);
        let is_same = has_content(path, &self.content);
        if is_same {
            (self.stamp, self.is_vouched) = (stamp, is_settled);
        }
        is_same
    }
}

/// One map's outputs.
pub struct Publisher {
    pub places: Places,
    written: FxHashMap<OutputKind, Written>,
    /// Whether it has written since it last swept.
    has_written: bool,
}

fn has_content(path: &Path, bytes: &[u8]) -> bool {
    let is_as_long = |metadata: fs::Metadata| metadata.is_file() && metadata.len() == bytes.len() as u64;
    fs::metadata(path).is_ok_and(is_as_long)
        && fs::File::open(path).is_ok_and(|mut file| {
            let mut buffer = vec![0; COMPARED_AT_ONCE];
            bytes.chunks(COMPARED_AT_ONCE).all(|part| {
                file.read_exact(&mut buffer[..part.len()]).is_ok() && buffer[..part.len()] == *part
            })
        })
}

/// An output may be a link to the game's copy. One to another kind of file is replaced and not followed, since a checkout
/// from anywhere could hold it.
fn target_of(output: PathBuf) -> PathBuf {
    let target = output.is_symlink().then(|| output.canonicalize().ok()).flatten();
    target.filter(|target| target.extension() == output.extension()).unwrap_or(output)
}

fn unwritable(Refusal { path, error, is_undone }: Refusal) -> Diagnostic {
    let hint = match is_undone {
        true => "the last good output is still in place",
        false => "the other outputs could not be put back, so they do not match it; build again",
    };
    Diagnostic::error(Code::UnwritableOutput, format!("cannot write {}: {error}", path.display())).hint(hint)
}

impl Publisher {
    pub fn new(places: Places) -> Self {
        Self { places, written: FxHashMap::default(), has_written: false }
    }

    pub fn path(&self, kind: OutputKind) -> PathBuf {
        self.places.path(kind)
    }

    /// What lets another process tell that a file is the one that was last published.
    pub fn mark(&self, kind: OutputKind) -> Option<String> {
        self.written.get(&kind).map(|written| stamp::mark(written.stamp, &written.content))
    }

    /// Whether the file of this kind is still the one that was last published.
    pub fn is_intact(&mut self, kind: OutputKind) -> bool {
        let path = self.path(kind);
        self.written.get_mut(&kind).is_some_and(|written| written.is_at(&path))
    }

    /// The file of this kind that was last published.
    pub fn latest(&self, kind: OutputKind) -> Option<&File> {
        self.written.get(&kind).map(|written| &written.file)
    }

    /// Takes the minimap out of `files` if the one on disk came from elsewhere, since mappers often paint their own.
    pub fn spare_minimap(&mut self, files: &mut Vec<File>) -> Option<Diagnostic> {
        let kinds = [OutputKind::Minimap, OutputKind::MinimapScript];
        let mut made = kinds.into_iter().filter(|&kind| find(files, kind).is_some());
        let theirs = made.find(|&kind| kind.is_changed_by_hand(|| fs::read(self.path(kind)).ok()))?;
        files.retain(|file| !kinds.contains(&file.kind));
        self.written.retain(|kind, _| !kinds.contains(kind));
        let message =
            format!("{} was not drawn by hotbrush, so it is left as it is", self.path(theirs).display());
        Some(
            Diagnostic::warning(Code::ForeignMinimap, message)
                .hint("delete it to have one drawn at each build"),
        )
    }

    /// Makes the disk hold all of `files` or none, and returns how many had to be written.
    pub fn publish(&mut self, files: &[File]) -> Result<usize, Diagnostic> {
        let outdated: Vec<_> = files.iter().filter(|file| !self.holds(file)).collect();
        // One file may have work left that takes as long as writing another does, so they go side by side.
        let staged: Vec<_> = std::thread::scope(|scope| {
            let this = &*self;
            let stage = move |file: &File| {
                let refusal = |error| Refusal { path: this.path(file.kind), error, is_undone: true };
                this.stage(file).map_err(refusal).map_err(unwritable)
            };
            let others = outdated.get(1..).unwrap_or_default();
            let shares = others.chunks(others.len().div_ceil(WRITERS).max(1));
            let shares = Vec::from_iter(
                shares.map(|files| scope.spawn(move || Vec::from_iter(files.iter().map(|file| stage(file))))),
            );
            let first = outdated.first().map(|file| stage(file));
            let others = shares
                .into_iter()
                .flat_map(|share| share.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            first.into_iter().chain(others).collect::<Result<_, _>>()
        })?;
        let (temporaries, written): (Vec<_>, Vec<_>) = staged.into_iter().unzip();
        // The first file is the largest, and the last to be renamed needs no backup.
        let moves = temporaries.into_iter().zip(&outdated).rev();
        let moves: Vec<_> =
            moves.filter_map(|(new, file)| Some((new?, target_of(self.path(file.kind))))).collect();
        let count = moves.len();
        staging::replace_all(moves).map_err(unwritable)?;
        for (file, written) in outdated.into_iter().zip(written) {
            // Another process may have replaced it already.
            let renamed = |earlier| Stamp::of(&self.path(file.kind)).filter(|now| now.continues(earlier));
            let stamp = if written.is_vouched { written.stamp } else { written.stamp.and_then(renamed) };
            self.written.insert(file.kind, Written { stamp, ..written });
        }
        self.has_written |= count > 0;
        if find(files, OutputKind::Bsp).is_some() {
            self.remove_stale_light(files);
        }
        Ok(count)
    }

    /// Removes the external lightmaps and the generated script that an earlier BSP had, and this one has not.
    ///
    /// An engine loads every page that it finds, so a build that has pages removes any compiler's. One that has none
    /// removes only hotbrush's, since a mapper's own shaders may name the others.
    fn remove_stale_light(&mut self, files: &[File]) {
        let has_pages = files.iter().any(|file| matches!(file.kind, OutputKind::Page(_)));
        for kind in self.places.companions().into_iter().filter(|&kind| find(files, kind).is_none()) {
            let (path, mut start) = (self.path(kind), Vec::new());
            let _ = fs::File::open(&path).and_then(|file| file.take(HEADING_BYTES).read_to_end(&mut start));
            let is_stale = match kind {
                OutputKind::Page(_) => has_pages || quake3::is_own_page(&start),
                OutputKind::Script => !start.is_empty() && !kind.is_changed_by_hand(|| Some(start)),
                _ => false,
            };
            if is_stale && fs::remove_file(path).is_ok() {
                self.written.remove(&kind);
                // This fails while anything else is in it.
                let _ = matches!(kind, OutputKind::Page(_)).then(|| fs::remove_dir(&self.places.pages));
            }
        }
    }

    /// What an earlier process left in place counts too, if it can be compared at once. That saves staging's threads.
    fn holds(&mut self, file: &File) -> bool {
        if file.is_ready() {
            self.written.entry(file.kind).or_insert_with(|| Written::new(file));
        }
        self.latest(file.kind).is_some_and(|latest| latest.is_same_as(file)) && self.is_intact(file.kind)
    }

    /// Writes a file aside, unless an earlier process left just that in place.
    fn stage(&self, file: &File) -> io::Result<(Option<TempPath>, Written)> {
        let (mut written, path) = (Written::new(file), self.path(file.kind));
        if !self.written.contains_key(&file.kind) && written.is_at(&path) {
            return Ok((None, written));
        }
        if file.kind.is_changed_by_hand(|| fs::read(&path).ok()) {
            return Err(io::Error::other("it has been changed by hand; move it away"));
        }
        let path = target_of(path);
        let temporary = staging::write_aside(path.parent().unwrap_or(&path), &written.content)?;
        written.stamp = Stamp::of(&temporary);
        Ok((Some(temporary), written))
    }

    /// A pointfile that outlived its leak would mislead.
    pub fn remove_pointfile(&mut self) {
        self.written.remove(&OutputKind::Pointfile);
        let _ = fs::remove_file(self.path(OutputKind::Pointfile));
    }

    /// Removes what killed builds left behind. Only after a write, or each map of a project would list the folder of all.
    pub fn sweep(&mut self) {
        if std::mem::take(&mut self.has_written) {
            let paths = Vec::from_iter(self.written.keys().map(|&kind| self.path(kind)));
            let folders = paths.iter().filter_map(|path| path.parent()).chain([&*self.places.folder]);
            BTreeSet::from_iter(folders).into_iter().for_each(staging::sweep);
        }
    }
}
