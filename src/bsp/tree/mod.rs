//! The tree that divides the world into convex leaves, and what is open in it.
//!
//! A fixed grid of blocks is cut first, and each block's subtree depends only on the structural brushes that touch
//! it. The tree is built twice: a rough one from every structural face shows what can be reached, and the one that
//! is kept uses only the faces that border it. Detail, textures and entities reach neither, except that entities
//! say which rooms are in use.

mod areas;
mod block;
mod flood;
mod layout;
mod link;
mod partition;
mod splits;
mod splitter;
mod visible;

pub use areas::{Areas, SOLID, Wall};
pub use block::Leaf;
pub use flood::{Blocked, Reach};
pub use link::Tree;
pub use partition::{LeafRef, Partition, Partitioner, Structure};
pub use splits::{Link, Splits};
pub(super) use visible::SKIN;
