//! The names that artifacts are stored under.

use std::fmt;

/// A blake3 hash of everything that an artifact was made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub [u8; 32]);

impl Key {
    /// Starts a key for one kind of artifact. Keys of different kinds never meet.
    pub fn builder(kind: &str) -> KeyBuilder {
        let mut builder = KeyBuilder(blake3::Hasher::new());
        builder.put(kind.as_bytes());
        builder
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&blake3::Hash::from_bytes(self.0), formatter)
    }
}

/// Gathers the ingredients of a [`Key`].
#[derive(Clone)]
pub struct KeyBuilder(blake3::Hasher);

impl KeyBuilder {
    /// Adds one ingredient, after its length, so that neighbours cannot run together.
    pub fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        self
    }

    /// The key of the ingredients so far.
    pub fn finish(&self) -> Key {
        Key(self.0.finalize().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_and_the_boundaries_between_ingredients_count() {
        let key = Key::builder("vis").put(b"ab").put(b"c").finish();
        assert_eq!(key, Key::builder("vis").put(b"ab").put(b"c").finish());
        assert_ne!(key, Key::builder("vis").put(b"a").put(b"bc").finish());
        assert_ne!(key, Key::builder("bsp").put(b"ab").put(b"c").finish());
    }
}
