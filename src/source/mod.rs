//! Map sources: a reader for each dialect, and the one [`Scene`] that they all make.
//!
//! A reader keeps what the file says and judges none of it: shaders are not looked up, and brushes are not cut.

mod decimal;
mod dialect;
mod doom3;
mod keys;
mod mapping;
mod quake3;
mod reader;
mod scene;
mod sheet;
mod tokens;

pub use dialect::Dialect;
pub use doom3::name_checksum;
pub use keys::Keys;
pub use mapping::{Mapping, Projection};
pub use reader::Reader;
pub use scene::{Entity, Face, Patch, Place, Primitive, Scene, Shape};
pub use sheet::{Sheet, projection_through, slabs};
pub use tokens::Tokens;
