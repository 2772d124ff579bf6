//! Reading a Call of Duty or Reflex map whole: the file, its prefabs, and then Quake 3's names for all of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::port::Importer;
use super::prefabs::Expander;
use super::{Census, Dialect, Scene, Translations, cod4, reflex};
use crate::assets::{Library, Shelf};
use crate::support::{Diagnostic, Digest, Tally};

/// The folder that Call of Duty's prefab names start from.
const SOURCE_FOLDER: &str = "map_source";

/// What a map's meaning depends on, besides its own text.
pub struct Imports {
    /// Apart from the game's files, so that editing a prefab leaves every shader, and all made from it, alone.
    pub prefabs: Library,
    pub translations: Translations,
}

impl Imports {
    /// Prefabs are sought in the `map_source` above `map`, then beside it, then in the `map_source` of each base.
    pub fn open(map: &Path, bases: &[PathBuf], translations: &Translations, shelf: &Shelf) -> Self {
        let is_root =
            |folder: &&Path| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case(SOURCE_FOLDER));
        let own = map.parent().into_iter().chain(map.ancestors().find(is_root)).map(Path::to_owned);
        // The folder of `a.map` has an empty path.
        let own = own.map(|folder| if folder.as_os_str().is_empty() { ".".into() } else { folder });
        let folders: Vec<_> = bases.iter().map(|base| base.join(SOURCE_FOLDER)).chain(own).collect();
        Self { prefabs: Library::loose(&folders, shelf), translations: translations.clone() }
    }
}

/// Reads one map again and again.
#[derive(Default)]
pub(super) struct Foreign {
    files: Files,
    expander: Expander,
    importer: Importer,
}

/// Call of Duty files by name and content.
#[derive(Default)]
struct Files {
    latest: FxHashMap<Digest, Arc<Scene>>,
    /// Those of earlier readings that this one has not asked for yet.
    earlier: FxHashMap<Digest, Arc<Scene>>,
    tally: Tally,
}

impl Files {
    fn parse(&mut self, text: &[u8], name: Option<&str>) -> Result<Arc<Scene>, Diagnostic> {
        let key = Digest::of_bytes(text).then(Digest::of_bytes(name.unwrap_or_default().as_bytes()));
        let known = self.earlier.remove(&key);
        let counter = if known.is_some() { &mut self.tally.reused } else { &mut self.tally.computed };
        let scene = known.map_or_else(|| cod4::parse(text, name).map(Arc::new), Ok)?;
        *counter += scene.entities.iter().map(|entity| entity.primitives.len()).sum::<usize>();
        self.latest.insert(key, scene.clone());
        Ok(scene)
    }

    fn prefab(&mut self, name: &[u8], imports: &Imports) -> Result<Arc<Scene>, Diagnostic> {
        let title = name.to_str_lossy();
        if let Some(text) = imports.prefabs.read(name) {
            return self.parse(&text, Some(&title));
        }
        let message = format!("the prefab `{title}` is missing or unreadable");
        Err(if imports.translations.skip_missing_prefabs {
            Diagnostic::warning("missing-prefab", message)
        } else {
            Diagnostic::error("missing-prefab", message).hint(
                "names start from the map_source folder; `skip-missing-prefabs = true` under [dialects] in \
                 config.toml builds without it",
            )
        })
    }
}

impl Foreign {
    /// With its prefabs in place, but in its own game's names. The census is of `text` alone.
    pub fn expanded(
        &mut self,
        text: &[u8],
        dialect: Dialect,
        imports: &Imports,
    ) -> Result<(Scene, Census), Diagnostic> {
        let Self { files, expander, .. } = self;
        files.earlier.extend(files.latest.drain());
        files.tally = Tally::default();
        let read = if dialect == Dialect::Cod4 {
            let map = files.parse(text, None)?;
            (expander.expand(&map, &mut |name| files.prefab(name, imports))?, Census::of(&map))
        } else {
            let reflex::File { global, prefabs, census } = reflex::parse(text)?;
            files.tally.computed = census.brushes;
            // Maps that ship with the game do this.
            let undefined = |name: &[u8]| {
                Diagnostic::warning("missing-prefab", format!("no prefab is named `{}`", name.as_bstr()))
            };
            let scene = expander
                .expand(&global, &mut |name| prefabs.get(name).cloned().ok_or_else(|| undefined(name)))?;
            (scene, census)
        };
        files.earlier.clear();
        Ok(read)
    }

    pub fn read(&mut self, text: &[u8], dialect: Dialect, imports: &Imports) -> Result<Scene, Diagnostic> {
        let (scene, _) = self.expanded(text, dialect, imports)?;
        self.importer.import(&scene, dialect, &imports.translations, true)
    }

    /// Of brushes and patches in the latest reading, each file counting once.
    pub fn tally(&self) -> Tally {
        self.files.tally
    }
}
