//! Diagnostics as GitHub's workflow commands, which put them on the lines of a pull request.

use std::path::{Path, PathBuf};

use crate::cli::diagnostics::place;
use crate::cli::terminal::{self, printable};
use crate::support::Diagnostic;

/// Prints to stderr, which the runner reads too, so that stdout can stay JSON.
pub fn show(diagnostics: &[Diagnostic], map: Option<&Path>) {
    let root =
        std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from).or_else(|| std::env::current_dir().ok());
    for diagnostic in diagnostics {
        terminal::print_aside(&command(diagnostic, map, &root.clone().unwrap_or_default()));
    }
}

/// A problem in a file outside the checkout at `root` is put on its map, and names that file in its text.
fn command(diagnostic: &Diagnostic, map: Option<&Path>, root: &Path) -> String {
    let in_checkout = |path: &Path| {
        let parts: Vec<_> = path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
        path.is_file().then(|| parts.join("/"))
    };
    // The name of a game file or a prefab starts from some folder above the map.
    let find = |name| map.unwrap_or(root).ancestors().find_map(|folder| in_checkout(&folder.join(name)));
    let own = diagnostic.file.as_ref().and_then(find);
    let elsewhere = diagnostic.file.as_ref().filter(|_| own.is_none()).map(|file| match diagnostic.line {
        Some(line) => format!("in {file}:{line}"),
        None => format!("in {file}"),
    });
    let properties = [
        ("line", diagnostic.line.filter(|_| own.is_some()).map(|line| line.to_string())),
        ("file", own.or_else(|| map.and_then(in_checkout))),
        ("title", Some(diagnostic.code.clone())),
    ];
    let property = |(name, value): (&str, Option<String>)| {
        Some(format!("{name}={}", escape(&value?).replace(':', "%3A").replace(',', "%2C")))
    };
    let properties: Vec<_> = properties.into_iter().filter_map(property).collect();
    let lines = [Some(diagnostic.message.clone()), elsewhere, place(diagnostic), diagnostic.hint.clone()];
    let lines: Vec<_> = lines.iter().flatten().map(|line| escape(line)).collect();
    let level = if diagnostic.is_error() { "error" } else { "warning" };
    format!("::{level} {}::{}", properties.join(","), lines.join("%0A"))
}

/// Line ends go with the other control characters, so a map's text cannot start a command of its own.
fn escape(text: &str) -> String {
    printable(text).replace('%', "%25")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_lands_on_its_own_file_or_else_on_the_map_and_stays_text() {
        let root = tempfile::tempdir().unwrap();
        let map = root.path().join("mod/maps/a,b.map");
        std::fs::create_dir_all(map.parent().unwrap()).unwrap();
        std::fs::write(&map, "").unwrap();
        std::fs::write(root.path().join("mod/own.shader"), "").unwrap();
        let about = |file: &str| {
            let warning = Diagnostic::warning("odd", "100%\n::error::").in_file(file).on_line(7);
            command(&warning, Some(&map), root.path())
        };
        let text = "title=odd::100%25\u{fffd}::error::";
        assert_eq!(about(map.to_str().unwrap()), format!("::warning line=7,file=mod/maps/a%2Cb.map,{text}"));
        assert_eq!(about("own.shader"), format!("::warning line=7,file=mod/own.shader,{text}"));
        assert_eq!(
            about("base.shader"),
            format!("::warning file=mod/maps/a%2Cb.map,{text}%0Ain base.shader:7")
        );
    }
}
