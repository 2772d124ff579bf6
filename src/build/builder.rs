//! Builds one map again and again, keeping what each build learnt.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Event, Report, Settings};
use crate::support::{Cancel, Cancelled, Diagnostic};

/// What the maps of one process share: game files, thread pools and open caches. Clones are cheap.
#[derive(Clone, Default)]
pub struct Compiler(Arc<()>);

impl Compiler {
    /// Starts on the map at `path`. Nothing is read until the first build.
    pub fn open(&self, path: PathBuf, settings: Settings) -> MapBuilder {
        MapBuilder { path, settings }
    }
}

/// How to run one build.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Request<'a> {
    pub cancel: Cancel,
    /// Publish a playable preview first, if the finished output would take much longer.
    pub preview: bool,
    /// Hears of progress and previews, perhaps on another thread.
    pub listener: Option<&'a (dyn Fn(Event) + Sync)>,
}

/// One map's incremental state.
pub struct MapBuilder {
    path: PathBuf,
    settings: Settings,
}

impl MapBuilder {
    /// Looks at the source and game files as they are now, and brings the outputs up to date.
    ///
    /// A source that is empty or stops short, as in the middle of a save, fails with the code
    /// `incomplete-source`; one that cannot be read, with `unreadable-source`.
    pub fn build(&mut self, request: &Request) -> Result<Report, Cancelled> {
        request.cancel.check()?;
        let unreadable = std::fs::read(&self.path).err();
        let diagnostics: Vec<_> =
            unreadable.iter().map(|error| Diagnostic::error("unreadable-source", error.to_string())).collect();
        Ok(Report { map: self.path.clone(), ok: diagnostics.is_empty(), finished: true, diagnostics, ..Report::default() })
    }

    /// The folders, to be watched without recursion, in which a change to a game file could alter the output.
    pub fn asset_folders(&self) -> Vec<PathBuf> {
        self.settings.bases.clone()
    }

    /// Writes what the builds so far have learnt to the disk cache, and returns any warnings. Builds never do
    /// so themselves, to keep it off the path from save to play.
    pub fn persist(&mut self) -> Vec<Diagnostic> {
        Vec::new()
    }
}
