//! Finding a shader's definition among the scripts, without parsing any but its own.
//!
//! Every `scripts/*.shader` counts, as in the engine. Of two definitions, the one in the winning game folder
//! is used; then the one in the first script by name; then the first in that script.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use crate::assets::blob::ContentId;
use crate::assets::disk::Loaded;
use crate::assets::search::{Entry, SearchPath, unreadable};
use crate::assets::text::Words;
use crate::assets::{Shelf, name};
use crate::support::Diagnostic;

/// Ends the title of a definition that only compilers read.
const COMPILER_ONLY: &str = ":q3map";

/// One script's text, and where each of its definitions lies.
pub struct Script {
    text: Vec<u8>,
    /// From the opening brace to the closing one, and the line of the first.
    bodies: FxHashMap<BString, (Range<usize>, u32)>,
    /// The line at which the braces first stop making sense.
    broken_at: Option<u32>,
}

impl Script {
    fn index(text: Vec<u8>) -> Result<Self, String> {
        if matches!(text[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            return Err("it is saved as UTF-16, and the engine reads only plain text or UTF-8".into());
        }
        let (mut bodies, mut broken_at) = (FxHashMap::default(), None);
        let mut words = Words::new(&text, 1);
        let mut title = None;
        while let Some(word) = words.next() {
            if word.text != b"{" {
                if title.replace(word.text).is_some() || word.text == b"}" {
                    broken_at.get_or_insert(word.line);
                }
                continue;
            }
            let mut depth = 1;
            let closing = words.find(|inner| {
                depth += i32::from(inner.text == b"{") - i32::from(inner.text == b"}");
                depth == 0
            });
            if closing.is_none() || title.is_none() {
                broken_at.get_or_insert(word.line);
            }
            if let Some(title) = title.take().map(name::fold) {
                let end = closing.map_or(text.len(), |brace| brace.end);
                bodies.entry(title).or_insert((word.end - 1..end, word.line));
            }
        }
        Ok(Self { text, bodies, broken_at })
    }
}

/// A shader's text, braces included.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub script: &'a [u8],
    pub line: u32,
    pub text: &'a [u8],
}

/// The scripts of one search path, winners first. None is read until a definition is wanted.
pub struct Scripts {
    shelf: Shelf,
    files: Vec<(BString, Entry, OnceLock<Loaded<Script>>)>,
    /// The first file that no thread has begun to index.
    unclaimed: AtomicUsize,
}

impl Scripts {
    pub fn list(path: &SearchPath, shelf: &Shelf) -> Self {
        let mut files = Vec::from_iter(path.list(b"scripts", b".shader"));
        files.sort_by_key(|(_, (rank, _))| *rank);
        let files = files.into_iter().map(|(name, (_, entry))| (name, entry, OnceLock::new())).collect();
        Self { shelf: shelf.clone(), files, unclaimed: AtomicUsize::new(0) }
    }

    /// Stands for the names, order and content of them all.
    pub fn id(&self) -> ContentId {
        let mut hasher = blake3::Hasher::new();
        for (name, entry, _) in &self.files {
            hasher.update(name).update(entry.id().as_bytes());
        }
        hasher.finalize()
    }

    /// The winning definition, or else the faults of the scripts that may be hiding one.
    pub fn find(&self, name: &[u8]) -> Result<Definition<'_>, Vec<Diagnostic>> {
        let faults = || self.scripts().filter_map(|(file, script)| fault(file, script, name)).collect();
        self.first_titled(&[name, &name::join(name, COMPILER_ONLY)]).ok_or_else(faults)
    }

    /// The definition that the engine uses.
    pub fn find_drawn(&self, name: &[u8]) -> Option<Definition<'_>> {
        self.first_titled(&[name])
    }

    fn first_titled(&self, titles: &[&[u8]]) -> Option<Definition<'_>> {
        // Threads that arrive together share out the indexing, instead of queueing behind the first.
        while self.script(self.unclaimed.fetch_add(1, Ordering::Relaxed)).is_some() {}

        self.scripts().find_map(|(file, script)| {
            let script = script.as_ref().ok()?;
            let bodies = titles.iter().filter_map(|title| script.bodies.get(title.as_bstr()));
            let (body, line) = bodies.min_by_key(|(body, _)| body.start)?;
            Some(Definition { script: file, line: *line, text: &script.text[body.clone()] })
        })
    }

    fn scripts(&self) -> impl Iterator<Item = (&BString, &Loaded<Script>)> {
        (0..).map_while(|index| self.script(index))
    }

    fn script(&self, index: usize) -> Option<(&BString, &Loaded<Script>)> {
        let (name, entry, script) = self.files.get(index)?;
        let load =
            || self.shelf.0.scripts.get(Some((name.clone(), entry.id())), || Script::index(entry.read()?));
        Some((name, script.get_or_init(load)))
    }
}

fn fault(file: &[u8], script: &Loaded<Script>, shader: &[u8]) -> Option<Diagnostic> {
    let script = match script {
        Ok(script) => script,
        Err(why) => return Some(unreadable("damaged-script", file, why)),
    };
    let line = script.broken_at?;
    script.text.to_ascii_lowercase().contains_str(shader).then(|| {
        let message = format!("a brace is missing or astray here, which may hide {}", shader.as_bstr());
        let hint = "braces must pair up, and each needs white space around it";
        Diagnostic::warning("damaged-script", message).in_file(file.to_str_lossy()).on_line(line).hint(hint)
    })
}
