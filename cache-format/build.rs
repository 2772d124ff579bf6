//! Hashes this crate, for the keys of what it helps to make.

fn main() -> std::io::Result<()> {
    fingerprint::emit()
}
