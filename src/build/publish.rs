//! Puts outputs in place. All are written aside before any is renamed, so a full disk or a kill leaves the last
//! good set, and the engine never reads half a file.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tempfile::{NamedTempFile, TempPath};

use crate::output::{aas, standins};
use crate::support::{Diagnostic, replace};

/// Every kind of file that a build makes.
pub const EXTENSIONS: [&str; 8] =
    ["bsp", "prt", "aas", "lin", "proc", "cm", standins::EXTENSION, standins::DOOM_EXTENSION];
const TEMPORARY_PREFIX: &str = ".hotbrush-";
/// A temporary file this old was left by a build that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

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
    pub stamper: Stamper,
}

fn stamp(metadata: &fs::Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

impl Publisher {
    pub fn new(map: &Path, out: Option<&Path>) -> Self {
        let folder =
            out.or(map.parent()).filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self {
            folder: folder.to_owned(),
            stem: map.file_stem().unwrap_or_default().to_owned(),
            written: FxHashMap::default(),
            stamper: Stamper::default(),
        }
    }

    pub fn path(&self, extension: &str) -> PathBuf {
        self.folder.join(&self.stem).with_added_extension(extension)
    }

    /// Makes the disk hold `files`, and returns how many had to be written. An AAS file is stamped for `bsp`.
    pub fn publish(&mut self, files: &[File], bsp: Option<&Arc<Vec<u8>>>) -> Result<usize, Diagnostic> {
        let companion = |file: &File| bsp.filter(|_| file.extension == "aas").cloned();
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

    /// Writes a file aside, unless an earlier process left just that in place.
    fn stage(&self, file: &File, companion: Option<&Arc<Vec<u8>>>) -> io::Result<(Option<TempPath>, Stamp)> {
        let stamped = companion.filter(|_| aas::lacks_stamp(&file.bytes)).map(|bsp| {
            let mut bytes = file.bytes.to_vec();
            aas::restamp(&mut bytes, self.stamper.lock().checksum(bsp));
            bytes
        });
        let (bytes, path) = (stamped.as_ref().unwrap_or(&file.bytes), self.path(file.extension));
        if !self.written.contains_key(file.extension)
            && let Some(metadata) =
                fs::metadata(&path).ok().filter(|metadata| metadata.len() == bytes.len() as u64)
            && fs::read(&path).is_ok_and(|old| old == *bytes)
        {
            return Ok((None, stamp(&metadata)));
        }
        let mut temporary = self.temporary()?;
        temporary.write_all(bytes)?;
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

    /// Removes what killed builds left behind.
    pub fn sweep(&self) {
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
