//! What every layer needs and none owns: diagnostics, content digests, cancellation and the SIMD level.

pub mod any_path;
mod budget;
mod byte_order_mark;
mod cancel;
mod chunked;
mod code;
mod diagnostic;
mod digest;
mod extension;
pub mod game;
pub mod geometry;
mod join_on_thread;
mod lfs;
mod memo;
mod recycler;
mod replace;
mod shared_lazy;
mod simd;
pub mod srgb;
pub mod staging;
mod union_find;

pub use self::budget::{TriangleBudget, check_image_budget};
pub use self::byte_order_mark::without_byte_order_mark;
pub use self::cancel::{Cancel, Cancelled, Monitor};
pub use self::chunked::{Chunk, Chunked, ChunkedMemo, fresh_key};
pub use self::code::Code;
pub use self::diagnostic::{Diagnostic, Severity};
pub use self::digest::{Digest, Digester};
pub use self::extension::has_extension;
pub use self::join_on_thread::join_on_thread;
pub use self::lfs::refuse_lfs_pointer;
pub use self::memo::{Memo, ReuseCount};
pub use self::recycler::Recycler;
pub use self::replace::replace;
pub use self::shared_lazy::SharedLazy;
pub use self::simd::simd_level;
pub use self::union_find::UnionFind;

/// A hash of this crate, which every cache key holds.
pub const FINGERPRINT: &str = env!("HOTBRUSH_FINGERPRINT");
