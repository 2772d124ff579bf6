//! Whether a build would find its output in the cache, and if not, why. Nothing is compiled.

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::cached::Cached;
use super::inputs::{Inputs, is_compiled};
use super::{Compiler, Recipe, Settings, game_folders, read};
use crate::assets::Library;
use crate::source::Imports;
use crate::support::Diagnostic;

/// Why a map has to be compiled.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "cause", content = "files", rename_all = "kebab-case")]
pub enum Miss {
    /// The cache is off, or the map is a compiled one that only needs bots.
    Uncached,
    /// The cache knows nothing of the map, or has lost its output.
    New,
    Source,
    Settings,
    Compiler,
    /// These game files or prefabs read differently from how they did in the build that is most like this one.
    Files(Vec<String>),
}

impl Compiler {
    /// Nothing if the map's output is cached. What a remote holds of it is fetched. Warnings about the cache go
    /// to `warnings`.
    pub(crate) fn forecast(
        &self,
        map: &Path,
        settings: &Settings,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<Miss>, Diagnostic> {
        let (settings, text) = (settings.for_map(map), read(map)?);
        if is_compiled(map) {
            return Ok(Some(Miss::Uncached));
        }
        let library = Library::open(&game_folders(map, &settings.bases), &self.shelf);
        let imports = Imports::open(map, &settings.bases, &settings.translations, &self.shelf);
        let cached = Cached::new(self.store(&settings), map);
        let recipe = Recipe::for_source(&settings, &text);
        let inputs =
            Inputs { text: Arc::new(text), library: Arc::new(library), imports: Arc::new(imports), recipe };
        let miss = cached.finished(&inputs).is_none().then(|| cached.explain(&inputs));
        warnings.extend(cached.take_warnings());
        Ok(miss)
    }
}
