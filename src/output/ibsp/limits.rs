//! What the engine cannot load. Each error names the limit and what takes up most of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use super::Loaded;
use crate::aas;
use crate::bsp::{Geometry, PAGE, Part, Surfaces, Tree};
use crate::geometry::{Bounds, Item, WORLD_LIMIT};
use crate::source::{Keys, Scene};
use crate::support::Diagnostic;

/// The last two of the engine's 256 handles stand for boxes and capsules.
const MAX_MODELS: usize = 254;
const MAX_FOGS: usize = 31;
const MAX_AREAS: usize = 256;
/// Not the engine's, but VIS takes their square.
const MAX_CLUSTERS: usize = 16384;
const MAX_PORTALS: usize = 131_072;
/// Of the renderer's 2048 images, this leaves some hundreds for textures.
const MAX_PAGES: usize = 1536;
const MAX_LIVE_ENTITIES: usize = 950;
const MAX_BOT_ENTITIES: usize = 2047;
const MAX_SHADER_PAGES: usize = 16384;
const MAX_PATCH_PLANES: usize = 2048;
const MAX_PAIRS: usize = 64;
const MAX_ENTITY_BYTES: usize = 4096;

/// `shares` is asked for only if `count` is over `limit`.
fn check<N: Ord + Display, I: Iterator<Item = (N, usize)>>(
    what: &str,
    count: usize,
    limit: usize,
    advice: &str,
    shares: impl FnOnce() -> I,
) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    let mut totals = BTreeMap::new();
    shares().for_each(|(name, share)| *totals.entry(name).or_insert(0) += share);
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
    let largest: Vec<_> = totals.iter().take(3).map(|(name, total)| format!("{name} ({total})")).collect();
    let largest = if largest.is_empty() {
        String::new()
    } else {
        format!("; the largest users are {}", largest.join(", "))
    };
    Err(Diagnostic::error("limit", format!("there are {count} {what}, and the limit is {limit}{largest}"))
        .hint(advice))
}

/// The game frees some entities at once, and leaves out those that are not for the mode being played.
fn is_live(keys: &&Arc<Keys>) -> bool {
    !matches!(&**keys.class(), b"light" | b"info_null" | b"misc_model")
        && keys.get("notfree notteam notsingle gametype").is_none()
}

/// The name of each limit, how much of it `bsp` uses, and the limit.
pub fn limit_uses(bsp: &Loaded) -> [(&'static str, usize, usize); 11] {
    let of_entities = |size: fn(&Arc<Keys>) -> usize| bsp.entities.iter().map(size).max().unwrap_or(0);
    let bytes = |keys: &Arc<Keys>| keys.pairs().iter().map(|(key, value)| key.len() + value.len() + 2).sum();
    let areas = bsp.leaves.iter().map(|leaf| (i64::from(leaf.zone[1]) + 1).max(0) as usize).max();
    let batches: BTreeSet<_> = bsp.surfaces.iter().map(|surface| (surface.shader, surface.page)).collect();
    let Bounds { min, max } = bsp.models[0].bounds;
    [
        ("brush models", bsp.models.len(), MAX_MODELS),
        ("entities in play", bsp.entities.iter().filter(is_live).count(), MAX_LIVE_ENTITIES),
        ("entities that bots see", bsp.entities.len(), MAX_BOT_ENTITIES),
        ("keys in one entity", of_entities(|keys| keys.pairs().len()), MAX_PAIRS),
        ("bytes in one entity", of_entities(bytes), MAX_ENTITY_BYTES),
        ("fog volumes", bsp.fogs, MAX_FOGS),
        ("areas", areas.unwrap_or(0), MAX_AREAS),
        ("clusters", bsp.clusters, MAX_CLUSTERS),
        ("lightmap pages", bsp.lightmaps.len() / super::pages::PAGE_BYTES, MAX_PAGES),
        ("pairs of shader and page", batches.len(), MAX_SHADER_PAGES),
        ("units from the origin", min.abs().max(max.abs()).max_element() as usize, WORLD_LIMIT as usize),
    ]
}

/// `entities` are those that the game gets, of all that `scene` has.
pub fn check_entities(entities: &[Arc<Keys>], scene: &Scene) -> Result<(), Diagnostic> {
    let live = || entities.iter().filter(is_live).map(|keys| (keys.class(), 1));
    check(
        "entities in play",
        if entities.len() > MAX_LIVE_ENTITIES { live().count() } else { 0 },
        MAX_LIVE_ENTITIES,
        "remove some, or merge brush entities",
        live,
    )?;
    for keys in entities {
        let sizes = || keys.pairs().iter().map(|(key, value)| (key, key.len() + value.len() + 2));
        let fits = check(
            "keys in one entity",
            keys.pairs().len(),
            MAX_PAIRS,
            "remove some",
            std::iter::empty::<(u8, usize)>,
        )
        .and_then(|()| {
            check(
                "bytes in one entity",
                sizes().map(|(_, size)| size).sum(),
                MAX_ENTITY_BYTES,
                "shorten its values",
                sizes,
            )
        })
        .and_then(|()| {
            // The game looks only at the first byte of a token to see whether the entity ends.
            let closes =
                keys.pairs().iter().find(|(key, value)| key.starts_with(b"}") || value.starts_with(b"}"));
            closes.map_or(Ok(()), |(key, _)| {
                let message = format!("the game cannot read `{key}`, since it or its value begins with }}");
                Err(Diagnostic::error("syntax", message).hint("put something before the brace"))
            })
        });
        if let Err(error) = fits {
            let source = scene.entities.iter().position(|entity| {
                entity.keys.pairs().iter().all(|pair| pair.0 == "origin" || keys.pairs().contains(pair))
                    && entity.keys.pairs().len() + 2 >= keys.pairs().len()
            });
            return Err(source.map_or(error.clone(), |source| scene.locate(error, source, None)));
        }
    }
    Ok(())
}

pub fn check_geometry(geometry: &Geometry, entities: &[Arc<Keys>]) -> Result<(), Diagnostic> {
    let owners = || {
        entities
            .iter()
            .filter(|keys| keys.get("model").is_some_and(|model| model.starts_with(b"*")))
            .map(|keys| (keys.class(), 1))
    };
    check(
        "brush models",
        geometry.models.len(),
        MAX_MODELS,
        "merge brush entities, or make them func_group",
        owners,
    )?;
    let fogs = || geometry.fogs.iter().filter_map(|fog| Some((&fog.solid()?.contents.name, 1)));
    check("fog volumes", geometry.fogs.len(), MAX_FOGS, "use fewer, larger fog brushes", fogs)
}

/// Only warnings, since the engine's count cannot be foretold: it has refused a patch in which we found under 1850.
pub fn heavy_patches(geometry: &Geometry) -> Vec<Diagnostic> {
    let judge = |part: &Item<Part>| {
        let Part::Curve(curve) = &**part else { return None };
        let planes = aas::patch_planes_over(MAX_PATCH_PLANES * 3 / 4, &curve.grid)?;
        let message = format!(
            "this patch needs {planes} collision planes or more, and the engine refuses a map with over {MAX_PATCH_PLANES} in one"
        );
        let warning = Diagnostic::warning("heavy-patch", message).hint("split it into smaller patches");
        Some(warning.at(part.bounds.centre().as_dvec3()))
    };
    geometry.parts.iter().filter_map(judge).collect()
}

pub fn check_tree(tree: &Tree) -> Result<(), Diagnostic> {
    let by_place = || {
        let centres = tree
            .partition
            .leaves()
            .filter(|leaf| leaf.open)
            .map(|leaf| ((leaf.bounds.centre() / 1024.0).floor() * 1024.0 + 512.0).as_ivec3());
        centres.map(|centre| (format!("around {} {} {}", centre.x, centre.y, centre.z), 1))
    };
    check("clusters", tree.graph.clusters, MAX_CLUSTERS, "mark small brushes as detail", by_place)?;
    check("portals", tree.graph.portals.len(), MAX_PORTALS, "mark small brushes as detail", by_place)?;
    check("areas", tree.areas, MAX_AREAS, "remove some area portals", std::iter::empty::<(u8, usize)>)
}

/// Without packing them, so it lets through some that will not fit.
pub fn check_charts(surfaces: &Surfaces) -> Result<(), Diagnostic> {
    let sizes =
        surfaces.drawn.iter().filter_map(|surface| Some(surface.chart?.size.element_product() as usize));
    check_pages(sizes.sum::<usize>() / (PAGE * PAGE) as usize, surfaces)
}

pub(super) fn check_pages(pages: usize, surfaces: &Surfaces) -> Result<(), Diagnostic> {
    let luxels = || {
        surfaces.drawn.iter().filter_map(|surface| {
            Some((&surface.style.material.name, surface.chart?.size.element_product() as usize))
        })
    };
    check("lightmap pages", pages, MAX_PAGES, "raise `_lightmapscale`; the figures are in samples", luxels)
}
