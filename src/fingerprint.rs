//! Build script: hashes the compiler's own source into `HOTBRUSH_FINGERPRINT`.
//!
//! The hash goes into every cache key and the daemon's greeting, so a changed compiler never reuses
//! an old result and nobody has to remember a version bump.

use std::io;

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            // A checkout with other line ends is the same compiler.
            let mut text = std::fs::read(entry.path())?;
            text.retain(|&byte| byte != b'\r');
            hasher.update(blake3::hash(&text).as_bytes());
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=HOTBRUSH_FINGERPRINT={}", &hasher.finalize().to_hex()[..32]);
    Ok(())
}
