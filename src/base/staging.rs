//! Files that are written aside, and then put in place all together or not at all.

use std::fs::{self, DirEntry, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::TempPath;

use crate::replace;

const PREFIX: &str = ".hotbrush-";
const BACKUP_EXTENSION: &str = "old";
/// Of the files that are replaced together, only the last few are large.
const HELD_OPEN: usize = 4;
/// A temporary file this old was left by a build that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// Writes a file in `folder`, with the permissions of any new file rather than a temporary one's.
pub fn write_aside(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    write_new(folder, bytes, |names| names.make_in(folder, |path| File::create_new(path)))
}

/// Writes a file in `folder` that only its owner can read.
pub fn write_aside_privately(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    // On Windows it would be no more private, and would stay marked as temporary.
    if cfg!(windows) {
        write_aside(folder, bytes)
    } else {
        write_new(folder, bytes, |names| names.tempfile_in(folder))
    }
}

fn write_new(
    folder: &Path,
    bytes: &[u8],
    create: impl FnOnce(&tempfile::Builder) -> io::Result<tempfile::NamedTempFile>,
) -> io::Result<TempPath> {
    fs::create_dir_all(folder)?;
    let mut file = create(tempfile::Builder::new().prefix(PREFIX).suffix(".tmp"))?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}

/// Where to keep the user's `bytes` that are at `path`: the first of `PATH.1.bak`, `PATH.2.bak` and so on that is free, or
/// holds them already.
pub fn copy_name(path: &Path, bytes: &[u8]) -> PathBuf {
    let mut names = (1_u64..).map(|number| path.with_added_extension(format!("{number}.bak")));
    let is_copy = |name: &Path| name.is_file() && fs::read(name).is_ok_and(|kept| kept == bytes);
    names.find(|name| name.symlink_metadata().is_err() || is_copy(name)).unwrap_or_default()
}

/// The file that could not be replaced.
pub struct Refusal {
    pub path: PathBuf,
    pub error: io::Error,
    /// Whether all that had been replaced before it is as it was.
    pub is_undone: bool,
}

/// Renames each file to its path, in order. If one cannot be, those before it are put back.
pub fn replace_all(files: Vec<(TempPath, PathBuf)>) -> Result<(), Refusal> {
    // Freeing an old file takes longer than writing the new. While it is open, that waits.
    let olds = files.iter().map(|(_, path)| path).filter(|old| cfg!(unix) && old.is_file());
    let held: Vec<_> = olds.rev().take(HELD_OPEN).flat_map(File::open).collect();
    let (count, mut done) = (files.len(), Vec::new());
    for (new, path) in files {
        // Nothing can fail after the last.
        let backup = if done.len() + 1 < count { back_up(&path) } else { Ok(None) };
        match backup.and_then(|backup| replace(new, &path).map(|()| backup)) {
            Ok(backup) => done.push((backup, path)),
            Err(error) => {
                let lost = done.into_iter().filter_map(|(backup, path)| put_back(backup, &path).err());
                return Err(Refusal { path, error, is_undone: lost.count() == 0 });
            }
        }
    }
    drop(done);
    if !held.is_empty() {
        let _ = std::thread::Builder::new().spawn(move || drop(held));
    }
    Ok(())
}

/// Nothing if there is no file to keep.
fn back_up(path: &Path) -> io::Result<Option<TempPath>> {
    if !path.is_file() {
        return Ok(None);
    }
    // A link has the age of its file, so its name tells when it was made.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let (suffix, mut names) = (format!(".{now}.{BACKUP_EXTENSION}"), tempfile::Builder::new());
    let (names, folder) = (names.prefix(PREFIX).suffix(&suffix), path.parent().unwrap_or(path));
    // Windows would not remove a link to a file that is held open, and FAT has no links.
    if cfg!(unix)
        && let Ok(link) = names.make_in(folder, |link| fs::hard_link(path, link))
    {
        return Ok(Some(link.into_temp_path()));
    }
    let mut copy = names.make_in(folder, |path| File::create_new(path))?;
    io::copy(&mut File::open(path)?, copy.as_file_mut())?;
    Ok(Some(copy.into_temp_path()))
}

fn put_back(backup: Option<TempPath>, path: &Path) -> io::Result<()> {
    backup.map_or_else(|| fs::remove_file(path), |backup| replace(backup, path))
}

/// Removes what killed builds left in `folder`.
pub fn sweep(folder: &Path) {
    let is_abandoned = |entry: &DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && time_made(entry).is_some_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER))
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(is_abandoned).for_each(|entry| drop(fs::remove_file(entry.path())));
}

fn time_made(entry: &DirEntry) -> Option<SystemTime> {
    let name = entry.file_name();
    match name.to_str()?.rsplit('.').collect::<Vec<_>>()[..] {
        [BACKUP_EXTENSION, seconds, ..] => {
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds.parse().ok()?))
        }
        _ => entry.metadata().ok()?.modified().ok(),
    }
}
