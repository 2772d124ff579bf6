//! Puts outputs in place. All are written aside before any is renamed, so a full disk or a kill leaves the last
//! good set, and the engine never reads half a file.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tempfile::{NamedTempFile, TempPath};

use crate::output::{aas, standins};
use crate::support::{Diagnostic, replace};

/// Every kind of file that a build makes.
const EXTENSIONS: [&str; 8] =
    ["bsp", "prt", "aas", "lin", "proc", "cm", standins::EXTENSION, standins::DOOM_EXTENSION];
const TEMPORARY_PREFIX: &str = ".hotbrush-";
/// A temporary file this old was left by a build that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);
/// In bytes: few enough to stay in the processor's cache.
const COMPARED_AT_ONCE: usize = 64 << 10;

#[derive(Clone)]
pub struct File {
    pub extension: &'static str,
    /// An AAS file gets its checksum only as it is written, or cached.
    pub bytes: Arc<Vec<u8>>,
}

impl File {
    /// An AAS file that will be stamped anew, even if it came from the cache.
    pub fn unstamped(mut self) -> Self {
        if !aas::lacks_stamp(&self.bytes) {
            aas::restamp(&mut Arc::make_mut(&mut self.bytes)[..], 0);
        }
        self
    }
}

/// Shared, so that one BSP's checksum is worked out once.
pub type Stamper = Arc<Mutex<aas::Checksummer>>;

/// What tells that a file is still the one that was written.
type Stamp = (u64, Option<SystemTime>);

/// What was last put at one path.
struct Written {
    bytes: Arc<Vec<u8>>,
    /// For an AAS file, the BSP that it is stamped for.
    companion: Option<Arc<Vec<u8>>>,
    stamp: Stamp,
}

/// One map's outputs.
pub struct Publisher {
    folder: PathBuf,
    stem: OsString,
    written: FxHashMap<&'static str, Written>,
    /// Whether it has written since it last swept.
    has_written: bool,
    pub stamper: Stamper,
}

/// For a name out of the cache, which may stand only for a kind of file that a build makes.
pub fn known_extension(name: &str) -> Option<&'static str> {
    EXTENSIONS.into_iter().find(|known| name == *known)
}

fn stamp(metadata: &fs::Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

/// Nothing for a time in whole seconds: such a clock cannot tell one build from the next.
fn spelled((length, time): Stamp) -> Option<String> {
    let time = time?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    (time.subsec_nanos() != 0).then(|| format!("{length} {}", time.as_nanos()))
}

impl Publisher {
    pub fn new(map: &Path, out: Option<&Path>) -> Self {
        let folder =
            out.or(map.parent()).filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self {
            folder: folder.to_owned(),
            stem: map.file_stem().unwrap_or_default().to_owned(),
            written: FxHashMap::default(),
            has_written: false,
            stamper: Stamper::default(),
        }
    }

    pub fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.stem).with_added_extension(extension)
    }

    /// What lets another process tell that a file is the one that was last published.
    pub fn mark(&self, extension: &str) -> Option<String> {
        spelled(self.written.get(extension)?.stamp)
    }

    pub fn mark_on_disk(&self, extension: &str) -> Option<String> {
        spelled(stamp(&fs::metadata(self.path(extension)).ok()?))
    }

    /// Makes the disk hold `files`, and returns how many had to be written. An AAS file is stamped for `bsp`.
    pub fn publish(&mut self, files: &[File], bsp: Option<&Arc<Vec<u8>>>) -> Result<usize, Diagnostic> {
        let companion = |file: &File| bsp.filter(|_| file.extension == "aas").cloned();
        files.iter().for_each(|file| self.adopt(file, companion(file)));
        let outdated: Vec<_> =
            files.iter().filter(|file| !self.holds(file, companion(file).as_ref())).collect();
        // The checksum takes as long as the write does, so the two go side by side.
        let staged: Vec<_> = std::thread::scope(|scope| {
            let this = &*self;
            let stage = move |file: &File| {
                this.stage(file, companion(file).as_ref()).map_err(|error| this.failure(file, &error))
            };
            let others: Vec<_> =
                outdated.iter().skip(1).map(|file| scope.spawn(move || stage(file))).collect();
            let first = outdated.first().map(|file| stage(file));
            first
                .into_iter()
                .chain(
                    others
                        .into_iter()
                        .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
                )
                .collect::<Result<_, _>>()
        })?;
        let (mut count, mut replaced) = (0, Vec::new());
        for (file, (temporary, stamp)) in outdated.into_iter().zip(staged) {
            if let Some(temporary) = temporary {
                // Freeing the old file takes longer than writing the new. While it is open, that waits.
                let old = Some(self.path(file.extension)).filter(|old| cfg!(unix) && old.is_file());
                replaced.extend(old.and_then(|old| fs::File::open(old).ok()));
                replace(temporary, &self.path(file.extension)).map_err(|error| self.failure(file, &error))?;
                count += 1;
            }
            self.written.insert(
                file.extension,
                Written { bytes: file.bytes.clone(), companion: companion(file), stamp },
            );
        }
        if !replaced.is_empty() {
            let _ = std::thread::Builder::new().spawn(move || drop(replaced));
        }
        self.has_written |= count > 0;
        Ok(count)
    }

    fn holds(&self, file: &File, companion: Option<&Arc<Vec<u8>>>) -> bool {
        self.written.get(file.extension).is_some_and(|written| {
            Arc::ptr_eq(&written.bytes, &file.bytes)
                && written.companion.as_ref().map(Arc::as_ptr) == companion.map(Arc::as_ptr)
                && fs::metadata(self.path(file.extension))
                    .is_ok_and(|metadata| stamp(&metadata) == written.stamp)
        })
    }

    /// Takes what an earlier process left in place for its own, if that is `file`. It saves staging's threads.
    fn adopt(&mut self, file: &File, companion: Option<Arc<Vec<u8>>>) {
        let is_final = companion.is_none() || !aas::lacks_stamp(&file.bytes);
        if let Some(stamp) = is_final.then(|| self.left_in_place(file.extension, &file.bytes)).flatten() {
            self.written.insert(file.extension, Written { bytes: file.bytes.clone(), companion, stamp });
        }
    }

    fn left_in_place(&self, extension: &str, bytes: &[u8]) -> Option<Stamp> {
        let path = (!self.written.contains_key(extension)).then(|| self.path(extension))?;
        let metadata = fs::metadata(&path).ok().filter(|metadata| metadata.len() == bytes.len() as u64)?;
        let (mut old, mut buffer) = (fs::File::open(path).ok()?, vec![0; COMPARED_AT_ONCE]);
        let is_same =
            |part: &[u8]| old.read_exact(&mut buffer[..part.len()]).is_ok() && buffer[..part.len()] == *part;
        bytes.chunks(COMPARED_AT_ONCE).all(is_same).then(|| stamp(&metadata))
    }

    /// Writes a file aside, unless an earlier process left just that in place.
    fn stage(&self, file: &File, companion: Option<&Arc<Vec<u8>>>) -> io::Result<(Option<TempPath>, Stamp)> {
        let stamped = companion.filter(|_| aas::lacks_stamp(&file.bytes)).map(|bsp| {
            let mut bytes = file.bytes.to_vec();
            aas::restamp(&mut bytes, self.stamper.lock().checksum(bsp));
            bytes
        });
        if let Some(stamp) = stamped.as_ref().and_then(|bytes| self.left_in_place(file.extension, bytes)) {
            return Ok((None, stamp));
        }
        let mut temporary = self.temporary()?;
        temporary.write_all(stamped.as_ref().unwrap_or(&file.bytes))?;
        let stamp = stamp(&temporary.as_file().metadata()?);
        Ok((Some(temporary.into_temp_path()), stamp))
    }

    /// With the permissions of any new file, rather than a temporary one's.
    fn temporary(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.folder)?;
        tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .suffix(".tmp")
            .make_in(&self.folder, |path| fs::File::create_new(path))
    }

    fn failure(&self, file: &File, error: &io::Error) -> Diagnostic {
        let message = format!("cannot write {}: {error}", self.path(file.extension).display());
        Diagnostic::error("unwritable-output", message).hint("the last good output is still in place")
    }

    /// A trail that outlived its leak would mislead.
    pub fn remove_trail(&mut self) {
        self.written.remove("lin");
        let _ = fs::remove_file(self.path("lin"));
    }

    /// Removes what killed builds left behind. Only after a write, or each map of a project would list the folder of all.
    pub fn sweep(&mut self) {
        if !std::mem::take(&mut self.has_written) {
            return;
        }
        let is_abandoned = |entry: &fs::DirEntry| {
            entry.file_name().as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
                && entry
                    .metadata()
                    .and_then(|metadata| metadata.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
        };
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(is_abandoned)
            .for_each(|entry| drop(fs::remove_file(entry.path())));
    }
}
