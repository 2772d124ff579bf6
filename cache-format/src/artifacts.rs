//! The archived types. Their keys include a hash of the compiler, so one is only ever read by the code that wrote it.

use rkyv::{Archive, Serialize};

/// The sets of game files that builds of one source have read, the latest first.
#[derive(Archive, Serialize, Default)]
pub struct ReadSets {
    pub sets: Vec<Vec<u8>>,
}

/// A file that a build made.
#[derive(Archive, Serialize)]
pub struct Output {
    pub extension: String,
    pub bytes: Vec<u8>,
}

/// The whole result of a build, or of a stage that makes a file.
#[derive(Archive, Serialize)]
pub struct Finished {
    pub outputs: Vec<Output>,
    /// As JSON, and without the map's path.
    pub warnings: Vec<u8>,
}

/// Which clusters see which.
#[derive(Archive, Serialize)]
pub struct Visibility {
    pub clusters: u32,
    pub row_bytes: u32,
    pub rows: Vec<u8>,
}
