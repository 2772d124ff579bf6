//! The files that a mode makes, and how they are put in place.
//!
//! Build scripts run these modes, so a file in the way cannot stop one. A model, a page or a list of entities may have
//! been edited by hand, though. Those are sealed, and any that is in the way without its seal is kept under a new name.

use std::fs;
use std::path::{Path, PathBuf};

use base::staging::{self, Refusal};
use base::{Code, Diagnostic};
use pipeline::Report;

use crate::failure::Failure;
use crate::overwrite;
use crate::seal::Format;
use crate::text::short_path;

#[derive(Default)]
pub struct Product {
    /// Each path and its bytes, with their seal if the file is one that people edit.
    files: Vec<(PathBuf, Vec<u8>, Option<Format>)>,
    pub warnings: Vec<Diagnostic>,
}

impl Product {
    /// Adds a file that, like a BSP, replaces whatever has its name.
    pub(super) fn with_output(mut self, path: PathBuf, bytes: Vec<u8>) -> Self {
        self.files.push((path, bytes, None));
        self
    }

    pub(super) fn with_editable(mut self, path: PathBuf, bytes: Vec<u8>, format: Format) -> Self {
        self.files.push((path, format.seal(bytes), Some(format)));
        self
    }

    /// Puts all the files in place, or none, and gives the report for `map`.
    pub fn save(self, map: &Path) -> Result<Report, Failure> {
        let Self { files, mut warnings } = self;
        let (mut moves, mut folders) = (Vec::new(), Vec::new());
        let mut stage = |path: &Path, bytes: &[u8]| {
            let folder = path.parent().unwrap_or(path);
            let staged = staging::write_aside(folder, bytes).map_err(|error| unwritable(path, error))?;
            moves.push((staged, path.to_owned()));
            folders.push(folder.to_owned());
            Ok(())
        };
        for (path, bytes, format) in &files {
            if path.exists() && !path.is_file() {
                return Err(unwritable(path, "it is not a plain file"));
            }
            if format.is_some_and(|format| overwrite::check(path, |old| format.is_intact(old)).is_err()) {
                let old = fs::read(path).map_err(|error| unwritable(path, error))?;
                let kept = staging::copy_name(path, &old);
                stage(&kept, &old)?;
                let (path, kept) = (short_path(path), short_path(&kept));
                let message =
                    format!("{path} was not the unchanged work of hotbrush, so it is kept as {kept}");
                warnings.push(
                    Diagnostic::warning(Code::WouldOverwrite, message)
                        .hint("delete that if it is not needed"),
                );
            }
            stage(path, bytes)?;
        }
        staging::replace_all(moves).map_err(|Refusal { path, error, .. }| unwritable(&path, error))?;
        folders.dedup();
        folders.iter().for_each(|folder| staging::sweep(folder));
        let mut report = Report::new(map.to_owned(), warnings);
        report.outputs = files.into_iter().map(|(path, ..)| path).collect();
        Ok(report)
    }
}

pub(super) fn unwritable(path: &Path, why: impl std::fmt::Display) -> Failure {
    Failure::fault(Diagnostic::error(
        Code::UnwritableOutput,
        format!("cannot write {}: {why}", path.display()),
    ))
}
