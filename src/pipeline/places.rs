//! Where each of a map's outputs goes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::game::Game;
use base::{Code, Diagnostic, has_extension};

use crate::{OutputKind, Settings, own_game_folder};

/// The places of one map's outputs.
pub struct Places {
    /// The folder of the BSP, and its name without its extension.
    pub(crate) folder: PathBuf,
    pub(crate) stem: OsString,
    /// The folder of the external lightmaps.
    pub(crate) pages: PathBuf,
    game: &'static Game,
}

impl Places {
    /// `settings` are those of this one map.
    pub fn new(map: &Path, settings: &Settings) -> Self {
        let folder = settings.out.as_deref().or(map.parent()).filter(|folder| !folder.as_os_str().is_empty());
        let stem = settings.out_name.as_deref().unwrap_or(map).file_stem().unwrap_or_default().to_owned();
        let folder = folder.unwrap_or(Path::new(".")).to_owned();
        let pages = settings.lightmap_folder.clone().unwrap_or_else(|| folder.join(&stem));
        Self { folder, stem, pages, game: settings.game() }
    }

    pub fn path(&self, kind: OutputKind) -> PathBuf {
        match kind {
            OutputKind::Page(number) => self.pages.join(quake3::page_name(number)),
            OutputKind::Script | OutputKind::Minimap | OutputKind::MinimapScript => {
                self.game_folder().join(self.name_in_game(kind))
            }
            _ => self.folder.join(&self.stem).with_added_extension(&*kind.tag()),
        }
    }

    /// The path, from the game folder, at which the engine looks for an output.
    pub fn name_in_game(&self, kind: OutputKind) -> PathBuf {
        let maps = Path::new("maps").join(&self.stem);
        match kind {
            OutputKind::Page(number) => maps.join(quake3::page_name(number)),
            OutputKind::Script => {
                let name = OsString::from_iter(["q3map2_".as_ref(), &*self.stem, ".shader".as_ref()]);
                Path::new(self.game.script_folder).join(name)
            }
            OutputKind::Minimap | OutputKind::MinimapScript => {
                let name = OsString::from_iter([&*self.stem, self.game.minimap.suffix.as_ref()]);
                Path::new(self.game.minimap.folder).join(name).with_added_extension(&*kind.tag())
            }
            _ => maps.with_added_extension(&*kind.tag()),
        }
    }

    /// The folder above the outputs' own, if that is `maps`. Otherwise nothing is written outside their folder, where it
    /// could belong to another BSP of the same name.
    fn game_folder(&self) -> &Path {
        let is_maps = self.folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("maps"));
        self.folder.parent().filter(|_| is_maps).unwrap_or(&self.folder)
    }

    /// A warning if the generated script lies in a folder below `maps`. That may be a game's or any folder of that name,
    /// so nothing is written above it.
    pub(crate) fn check_script(&self) -> Option<Diagnostic> {
        let script = self.path(OutputKind::Script);
        (self.game_folder() == self.folder && own_game_folder(&script).is_some()).then(|| {
            let message = format!(
                "the game does not read {}, since the map is in a folder below maps",
                script.display()
            );
            Diagnostic::warning(Code::MisplacedScript, message)
                .hint("move the map up into maps, or play it through `pack` or `watch --play`")
        })
    }

    /// The external lightmaps that are on disk now, in order.
    pub fn pages_on_disk(&self) -> Vec<OutputKind> {
        let number = |name: OsString| {
            let number = name.to_str()?.strip_prefix("lm_")?.strip_suffix(".tga")?.parse().ok()?;
            (name == *quake3::page_name(number)).then_some(number)
        };
        let entries = self.pages.read_dir().into_iter().flatten().flatten();
        let mut numbers = Vec::from_iter(entries.filter_map(|entry| number(entry.file_name())));
        numbers.sort_unstable();
        numbers.into_iter().map(OutputKind::Page).collect()
    }

    /// The files that go with the BSP and do not lie beside it, as far as they are on disk now.
    pub fn companions(&self) -> Vec<OutputKind> {
        let minimap = [OutputKind::Minimap, OutputKind::MinimapScript]
            .into_iter()
            .filter(|_| self.game.minimap.is_needed);
        let others = minimap.chain([OutputKind::Script]).filter(|&kind| self.path(kind).is_file());
        self.pages_on_disk().into_iter().chain(others).collect()
    }
}

/// Whether the output at `path` is an external lightmap.
pub fn is_page(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"lm_"))
        && has_extension(path, &["tga"])
}
