//! The on-disk format of hotbrush's build cache: keys, and packs of artifacts.
//!
//! A pack treats artifacts as bytes, so it can be listed and verified without knowing their types. Nothing
//! here touches the file system, or decides what to keep.

pub mod artifacts;
pub mod collision;
mod key;
mod pack;

pub use key::{Key, KeyBuilder};
pub use pack::{ALIGNMENT, Entry, Index, PackError, VERSION, write_pack};
