//! Keeps the slow stages' memories across restarts and machines, so that the first edit there does not start from
//! nothing. They are found by the map's name, and check themselves against whatever it has become.
//!
//! Geometry is not stored: it takes little longer to make than to fetch. The source that light came from is, and is
//! built again without sampling or tracing; the new source is then an ordinary edit of it.

use std::sync::Arc;

use cache_format::Key;
use cache_format::artifacts::{TracedLight, TracedTile};
use rkyv::rancor::Failure;

use super::Recipe;
use super::cached::{Cached, Parcel, key};
use super::workshop::Workshop;
use crate::aas;
use crate::light::{Colours, Outlines, Rig, Saved, pack_sums, unpack_sums};
use crate::support::Digest;

/// A stage's memory takes megabytes. One that was filled in less than this is as quickly filled again.
const WORTH_KEEPING_MS: f64 = 100.0;

const SUMS: &str = "traced light";
const SURFACES: &str = "lit surfaces";
const BOTS: &str = "bot cells";

fn light_key(kind: &str, cached: &Cached, recipe: Recipe) -> Key {
    key(kind, &cached.name).put(format!("{:?}", (recipe.spacing, recipe.light)).as_bytes()).finish()
}

fn bots_key(cached: &Cached) -> Key {
    key(BOTS, &cached.name).finish()
}

/// An earlier source of the map with this name, and its light.
pub fn find_light(cached: &Cached, recipe: Recipe) -> Option<(Vec<u8>, Saved)> {
    let [sums, surfaces] = [SUMS, SURFACES].map(|kind| light_key(kind, cached, recipe));
    let store = cached.seek(SUMS, sums)?;
    let found = store.get::<TracedLight>(&sums)?;
    let sums = found.tiles.iter().map(|tile| {
        (tile.key.map(|digest| Digest(digest.map(|half| half.to_native()))), unpack_sums(tile.sums.to_vec()))
    });
    let surfaces = store.get::<(Outlines, Colours)>(&surfaces);
    let (outlines, colours) =
        surfaces.and_then(|found| rkyv::deserialize::<_, Failure>(&*found).ok()).unwrap_or_default();
    Some((found.source.to_vec(), Saved { sums: sums.collect(), outlines, colours }))
}

pub fn find_bots(cached: &Cached) -> Option<aas::Builder> {
    let key = bots_key(cached);
    rkyv::deserialize::<_, Failure>(&*cached.seek(BOTS, key)?.get::<aas::Builder>(&key)?).ok()
}

/// Whether the latest build did most of a stage afresh, and that was slow. A remote wants it however quick it was,
/// since those who read there may have far fewer cores.
fn is_worth_keeping(shop: &Workshop, stage: &str) -> bool {
    let (Some(store), Some(&report)) = (&shop.cached.store, shop.reports().get(stage)) else { return false };
    report.computed > report.reused && (report.ms > WORTH_KEEPING_MS || store.pushes())
}

/// For the build of `source` that has just finished.
pub fn keep_light(shop: &Workshop, recipe: Recipe, source: &Arc<Vec<u8>>, rig: &Rig) {
    if !is_worth_keeping(shop, "light") {
        return;
    }
    let [sums_key, surfaces_key] = [SUMS, SURFACES].map(|kind| light_key(kind, &shop.cached, recipe));
    let (source, Saved { sums, outlines, colours }) =
        (source.clone(), shop.recall(|memory| memory.lighter.save(rig)));
    shop.cached.defer(Parcel::HeadStart, SUMS, move |_, batch| {
        let tiles = sums
            .iter()
            .map(|(key, sums)| TracedTile { key: key.map(|digest| digest.0), sums: pack_sums(sums) });
        batch.add(sums_key, &TracedLight { source: source.to_vec(), tiles: tiles.collect() });
        batch.add(surfaces_key, &(outlines, colours));
    });
}

pub fn keep_bots(shop: &Workshop) {
    let key = bots_key(&shop.cached);
    // Outputs list what was sought, and their pack should not depend on whether the bot file was cached.
    shop.cached.seek(BOTS, key);
    if is_worth_keeping(shop, "aas") {
        let builder = shop.recall(|memory| memory.aas.clone());
        shop.cached.defer(Parcel::HeadStart, BOTS, move |_, batch| batch.add(key, &builder));
    }
}
