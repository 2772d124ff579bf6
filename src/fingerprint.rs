//! Build script: hashes the compiler's own source, and the versions of its dependencies, into `HOTBRUSH_FINGERPRINT`.
//!
//! The hash goes into every cache key and the daemon's greeting, so a changed compiler never reuses
//! an old result and nobody has to remember a version bump.

use std::io;
use std::path::Path;

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    // In a packaged crate, `cache-format` is one of the locked dependencies.
    for root in ["src", "cache-format/src", "Cargo.lock"].into_iter().filter(|root| Path::new(root).exists())
    {
        println!("cargo::rerun-if-changed={root}");
        for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|found| ["rs", "toml", "lock"].iter().any(|kind| found == *kind))
            {
                // A checkout with other line ends is the same compiler.
                let mut text = std::fs::read(path)?;
                text.retain(|&byte| byte != b'\r');
                hasher.update(blake3::hash(&text).as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=HOTBRUSH_FINGERPRINT={}", &hasher.finalize().to_hex()[..32]);
    Ok(())
}
