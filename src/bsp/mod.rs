//! From a scene to a tree, its portals, and the surfaces to draw.

mod graph;

pub use graph::{Portal, PortalGraph};
