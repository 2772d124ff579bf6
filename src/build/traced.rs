//! Keeps traced light across restarts and machines, so that the first edit there does not trace the whole map.
//!
//! Lights and occluders are not stored. The source that they came from is, and is built again without tracing;
//! the new source is then an ordinary edit of it.

use std::path::Path;
use std::sync::Arc;

use cache_format::Key;
use cache_format::artifacts::{TracedLight, TracedTile};

use super::Recipe;
use super::cached::key;
use super::workshop::Workshop;
use crate::light::Saved;
use crate::support::Digest;

/// The sums take tens of megabytes. Light that took less than this is as quickly traced again.
const WORTH_KEEPING_MS: f64 = 500.0;

fn traced_key(map: &Path, recipe: Recipe) -> Key {
    key("traced light", map.file_name().unwrap_or_default().as_encoded_bytes())
        .put(format!("{:?}", (recipe.spacing, recipe.light)).as_bytes())
        .finish()
}

/// An earlier source of the map with this name, and its sums.
pub fn find(shop: &Workshop, map: &Path, recipe: Recipe) -> Option<(Vec<u8>, Saved)> {
    let found = shop
        .cached
        .store
        .as_ref()
        .filter(|_| recipe.stages.light)?
        .get::<TracedLight>(&traced_key(map, recipe))?;
    let tiles = found.tiles.iter().map(|tile| {
        let rows = tile.sums.chunks_exact(64).map(bytemuck::pod_read_unaligned);
        (tile.key.map(|digest| Digest(digest.map(|half| half.to_native()))), rows.collect())
    });
    Some((found.source.to_vec(), tiles.collect()))
}

/// Keeps the light of the build of `source` that has just finished, if most of it was traced and that was slow.
pub fn keep_if_slow(shop: &Workshop, map: &Path, recipe: Recipe, source: &Arc<Vec<u8>>) {
    let is_slow = shop
        .reports()
        .get("light")
        .is_some_and(|light| light.ms > WORTH_KEEPING_MS && light.computed > light.reused);
    if is_slow && shop.cached.store.is_some() {
        let (key, source, saved) =
            (traced_key(map, recipe), source.clone(), shop.recall(|memory| memory.lighter.save()));
        shop.cached.defer("traced light", move |_, batch| {
            let tiles = saved.iter().map(|(key, sums)| TracedTile {
                key: key.map(|digest| digest.0),
                sums: bytemuck::cast_slice(sums).to_vec(),
            });
            batch.add(key, &TracedLight { source: source.to_vec(), tiles: tiles.collect() });
        });
    }
}
