//! Writing for people. Colour is dropped for pipes and `NO_COLOR`, and a closed stream is never a panic.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Writes a line to stdout.
pub fn print(line: &str) -> io::Result<()> {
    anstream::stdout().write_all(format!("{line}\n").as_bytes())
}

/// Writes a line to stderr.
pub fn print_aside(line: &str) {
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Writes a line of JSON to stdout.
pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// Gives a command's one answer, as `value` or as `text`.
pub fn answer(json: bool, value: &serde_json::Value, text: &str) {
    let _ = if json { print_json(value) } else { print(text) };
}

pub fn stderr_has_colour() -> bool {
    anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never
}

/// `text` without the characters that could move the cursor, restyle the terminal or reorder the line.
pub fn printable(text: &str) -> String {
    let replace = |character: char| match character {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(replace).collect()
}

/// A printable `path`, relative to the current folder if it lies within.
pub fn short_path(path: &Path) -> String {
    static HERE: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    let within = path.strip_prefix(&*HERE).ok().filter(|rest| !rest.as_os_str().is_empty());
    printable(&within.unwrap_or(path).to_string_lossy())
}

/// "1 map", "2 maps".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
