//! Problems in a mapper's files, with the place to look and what to try.

use serde::{Deserialize, Serialize};

/// Whether a problem stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Nothing is written; the last good output stays.
    Error,
    /// The map is built, but perhaps not as its author meant.
    Warning,
}

/// One problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for the kind of problem, such as `leak`.
    pub code: String,
    pub message: String,
    /// The map's path, or a game file's name. Stages leave it empty to mean the map.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
    /// Counted from 0 in file order, as the editors do.
    pub entity: Option<u32>,
    /// Counted from 0 within the entity; patches share the counter.
    pub brush: Option<u32>,
    /// World coordinates.
    pub position: Option<[f64; 3]>,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub(crate) fn error(code: &str, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code: code.into(),
            message: message.into(),
            file: None,
            line: None,
            entity: None,
            brush: None,
            position: None,
            hint: None,
        }
    }

    pub(crate) fn warning(code: &str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub(crate) fn in_file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    pub(crate) fn on_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn at(self, position: impl Into<[f64; 3]>) -> Self {
        Self { position: Some(position.into()), ..self }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
