//! Keeps traced light across restarts and machines, so that the first edit there does not trace the whole map.
//!
//! Lights and occluders are not stored. The source that they came from is, and is built again without tracing;
//! the new source is then an ordinary edit of it.

use std::sync::Arc;

use cache_format::Key;
use cache_format::artifacts::{TracedLight, TracedTile};

use super::Recipe;
use super::cached::{Parcel, key};
use super::workshop::Workshop;
use crate::light::Saved;
use crate::support::Digest;

/// The sums take tens of megabytes. Light that took less than this is as quickly traced again.
const WORTH_KEEPING_MS: f64 = 500.0;

fn traced_key(shop: &Workshop, recipe: Recipe) -> Key {
    key("traced light", &shop.cached.name)
        .put(format!("{:?}", (recipe.spacing, recipe.light)).as_bytes())
        .finish()
}

/// An earlier source of the map with this name, and its sums.
pub fn find(shop: &Workshop, recipe: Recipe) -> Option<(Vec<u8>, Saved)> {
    let key = recipe.stages.light.then(|| traced_key(shop, recipe))?;
    let found = shop.cached.seek("traced light", key)?.get::<TracedLight>(&key)?;
    let tiles = found.tiles.iter().map(|tile| {
        let rows = tile.sums.chunks_exact(64).map(bytemuck::pod_read_unaligned);
        (tile.key.map(|digest| Digest(digest.map(|half| half.to_native()))), rows.collect())
    });
    Some((found.source.to_vec(), tiles.collect()))
}

/// Keeps the light of the build of `source` that has just finished, if most of it was traced and that was slow.
/// A remote gets it however quick it was, since those who read there may have far fewer cores.
pub fn keep_if_slow(shop: &Workshop, recipe: Recipe, source: &Arc<Vec<u8>>) {
    let (Some(store), Some(&light)) = (&shop.cached.store, shop.reports().get("light")) else { return };
    if light.computed > light.reused && (light.ms > WORTH_KEEPING_MS || store.pushes()) {
        let (key, source, saved) =
            (traced_key(shop, recipe), source.clone(), shop.recall(|memory| memory.lighter.save()));
        shop.cached.defer(Parcel::Light, "traced light", move |_, batch| {
            let tiles = saved.iter().map(|(key, sums)| TracedTile {
                key: key.map(|digest| digest.0),
                sums: bytemuck::cast_slice(sums).to_vec(),
            });
            batch.add(key, &TracedLight { source: source.to_vec(), tiles: tiles.collect() });
        });
    }
}
