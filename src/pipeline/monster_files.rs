//! The files for Doom 3's monsters that are on disk already, from whichever compiler.
//!
//! One that hotbrush wrote is replaced or removed like any output. Any other may hold work that no build can do again,
//! such as Quake 4's cover points, so it is never removed, and a copy is kept before it is replaced.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base::{Code, Diagnostic, staging};
use bstr::ByteSlice;
use doom3::monsters::{SizeName, is_own};

use crate::output::{File, find};
use crate::publish::Publisher;
use crate::{OutputKind, Places, Settings};

/// Enough of a file to hold its kind, its version and its checksum.
const HEADER_BYTES: u64 = 256;

/// The size that the navigation file at `path` is for, going by its extension.
pub fn size_of_file(path: &Path) -> Option<SizeName> {
    SizeName::new(path.extension()?.as_encoded_bytes())
}

/// Those that lie beside `map` or beside its outputs, by name.
pub(crate) fn beside(map: &Path, publisher: &Publisher) -> Vec<PathBuf> {
    // The engine writes them beside the source, and loads them from beside the outputs.
    let mut folders = vec![Places::new(map, &Settings::default()).folder, publisher.places.folder.clone()];
    folders.dedup();
    let is_the_maps = |path: &PathBuf| {
        path.file_stem().zip(map.file_stem()).is_some_and(|(its, own)| its.eq_ignore_ascii_case(own))
            && size_of_file(path).is_some()
            && path.is_file()
    };
    let entries = folders.iter().filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(is_the_maps).collect();
    files.sort();
    files
}

/// Sorts the `found` files by what a build that makes `outputs` does with them.
#[derive(Default)]
pub(crate) struct Fates {
    /// These are hotbrush's own, for sizes that the map no longer calls for.
    pub unwanted: Vec<PathBuf>,
    /// These are left as they are.
    pub left: Vec<PathBuf>,
}

impl Fates {
    pub fn of(found: &[PathBuf], outputs: &[File], publisher: &Publisher) -> Self {
        let mut fates = Self::default();
        for (path, size) in found.iter().filter_map(|path| Some((path, size_of_file(path)?))) {
            let is_made =
                |file: &File| matches!(file.kind, OutputKind::Monsters(made) if made.is(size.bytes()));
            if outputs.iter().any(is_made) {
                continue;
            }
            let is_unwanted = *path == publisher.path(OutputKind::Monsters(size))
                && fs::read(path).is_ok_and(|old| is_own(&old));
            if is_unwanted { &mut fates.unwanted } else { &mut fates.left }.push(path.clone());
        }
        fates
    }
}

/// Copies each file that one of `outputs` is about to replace, unless hotbrush wrote it. It returns a warning for each.
pub(crate) fn keep_copies(
    outputs: &[File],
    publisher: &mut Publisher,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let mut warnings = Vec::new();
    for file in outputs.iter().filter(|file| matches!(file.kind, OutputKind::Monsters(_))) {
        let path = publisher.path(file.kind);
        if publisher.is_intact(file.kind) || !path.is_file() {
            continue;
        }
        let refuse = |error: io::Error| {
            Diagnostic::error(
                Code::UnwritableOutput,
                format!("cannot keep a copy of {}: {error}", path.display()),
            )
            .hint("the last good output is still in place")
        };
        let old = fs::read(&path).map_err(refuse)?;
        if !old.is_empty() && !is_own(&old) {
            let copy = staging::copy_name(&path, &old);
            let written = staging::write_aside(path.parent().unwrap_or(&path), &old);
            written.and_then(|written| base::replace(written, &copy)).map_err(refuse)?;
            let message =
                format!("{} was not hotbrush's work, and is kept as {}", path.display(), copy.display());
            let hint = "to use another compiler's navigation, leave `aas` out of the stages";
            warnings.push(Diagnostic::warning(Code::ReplacedAas, message).hint(hint));
        }
    }
    Ok(warnings)
}

/// A warning for each of the `left` files that does not fit `outputs`.
pub(crate) fn stale(left: &[PathBuf], outputs: &[File]) -> Vec<Diagnostic> {
    let cm = find(outputs, OutputKind::Collision);
    left.iter().filter_map(|path| outdated_by(&cm?.bytes, path)).collect()
}

/// `idAASFileLocal::Load` refuses a file whose checksum is not the map's, unless that is 0.
pub fn outdated_by(cm: &[u8], path: &Path) -> Option<Diagnostic> {
    let checksum =
        |file: &[u8]| file.fields_with(char::is_whitespace).nth(2)?.to_str().ok()?.parse::<u32>().ok();
    let (ours, mut header) = (checksum(cm).filter(|&ours| ours != 0)?, Vec::new());
    fs::File::open(path).ok()?.take(HEADER_BYTES).read_to_end(&mut header).ok()?;
    (checksum(&header) != Some(ours)).then(|| {
        let message = format!(
            "{} was not made for the map as it is now, so monsters cannot find their way",
            path.display()
        );
        Diagnostic::warning(Code::StaleAas, message).hint(
            "build with the `aas` stage and the game's def files, or delete the file if no monster uses it",
        )
    })
}
