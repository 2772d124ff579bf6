//! `-convert -readmap`: the BSP stage of a source, run in a temporary folder so that no output changes.
//!
//! A map that is drawn to become a model is seldom sealed, and seldom has an entity. If so, a copy is built that
//! allows leaks and has an entity outside it, which keeps the faces that can be seen from there.

use std::fs;
use std::path::Path;

use base::geometry::WORLD_LIMIT;
use base::{Code, Diagnostic, has_extension};
use bstr::ByteSlice;
use pipeline::{Report, Settings};

use super::compiled::Compiled;
use super::product::unwritable;
use crate::failure::Failure;

/// Has `build` run the BSP stage of a map with some settings. The BSP is absent if the report has an error.
pub fn compile_as_model(
    map: &Path,
    settings: &Settings,
    mut build: impl FnMut(&Path, Settings) -> Result<Report, Failure>,
) -> Result<(Option<Compiled>, Vec<Diagnostic>), Failure> {
    let folder = tempfile::tempdir().map_err(|error| unwritable(&std::env::temp_dir(), error))?;
    let settings =
        Settings { out: Some(folder.path().to_owned()), overrides: Vec::new(), ..settings.for_map(map) };
    let mut report = build(map, settings.clone())?;
    if report.diagnostics.iter().any(|it| matches!(it.code, Code::Leak | Code::NoEntity)) {
        let copy = folder.path().join(map.file_name().unwrap_or_default());
        let text = pipeline::read(map).map_err(Failure::fault)?;
        fs::write(&copy, opened(&text)).map_err(|error| unwritable(&copy, error))?;
        report = build(&copy, Settings { bases: pipeline::game_folders(map, &settings.bases), ..settings })?;
        let files = report.diagnostics.iter_mut().flat_map(|it| &mut it.file);
        files
            .filter(|file| **file == copy.to_string_lossy())
            .for_each(|file| *file = map.to_string_lossy().into());
    }
    let built = report.outputs.iter().find(|path| report.ok && has_extension(path, &["bsp"]));
    let bsp = built.map(|path| Compiled::read(path)).transpose()?;
    Ok((bsp.map(|bsp| Compiled { path: map.with_extension("bsp"), ..bsp }), report.diagnostics))
}

/// The source with `_ignoreleaks` in its world, and an entity in a far corner. Every line keeps its number.
fn opened(text: &[u8]) -> Vec<u8> {
    let text = base::without_byte_order_mark(text);
    let lines = text.split_inclusive(|byte| b"\r\n".contains(byte));
    let before = lines.take_while(|line| !line.trim_ascii_start().starts_with(b"{"));
    let line = before.map(<[u8]>::len).sum::<usize>();
    let (start, rest) = text.split_at(text[line..].find_byte(b'{').map_or(0, |brace| line + brace + 1));
    let far = WORLD_LIMIT - 2.0;
    let onlooker = format!("\n{{\n\"classname\" \"info_null\"\n\"origin\" \"{far} {far} {far}\"\n}}\n");
    [start, b" \"_ignoreleaks\" \"1\" ", rest, onlooker.as_bytes()].concat()
}
