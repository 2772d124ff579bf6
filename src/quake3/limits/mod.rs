//! What the engine cannot load. Each error names the limit and what takes up most of it.

mod entities;
mod facets;
mod name;
mod patches;
pub(crate) mod spawning;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Arc;

use assets::Shader;
use base::Code;
use base::game::{Game, Limits};

use self::entities::pair_sizes;
pub(crate) use self::entities::sources;
pub use self::entities::{check_entities, check_world_keys};
pub use self::name::check_name;
pub use self::patches::{HeavyPatch, PatchChecker};
use self::spawning::{GAME_TYPES, Level};
use crate::{Geometry, PageOptions, Storage, Surfaces};
use base::Diagnostic;
use base::geometry::{Bounds, WORLD_LIMIT};
use bspfile::BspFile;
use glam::UVec2;
use mapfile::Keys;
use tree::Tree;

/// The pages that shaders name count only against the engine's images, of which Quake 3 has 2,048.
const NAMED_PAGES: usize = 1536;
/// These two are not the engine's, but VIS takes time and memory by their square.
const MAX_CLUSTERS: usize = 16384;
const MAX_PORTALS: usize = 131_072;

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
    Err(Diagnostic::error(
        Code::Limit,
        format!("there are {count} {what}, and the limit is {limit}{largest}"),
    )
    .hint(advice))
}

/// These are the shares of a count that has no parts worth naming.
fn nothing() -> std::iter::Empty<(u8, usize)> {
    std::iter::empty()
}

/// The name of each limit that the game of `bsp` has, how much of it `bsp` uses, and the limit.
pub fn limit_uses(bsp: &BspFile) -> Vec<(&'static str, usize, usize)> {
    let (limits, entities) = (&bsp.game.limits, crate::entity_keys(bsp));
    let of_entities = |size: fn(&Arc<Keys>) -> usize| entities.iter().map(size).max().unwrap_or(0);
    let bytes = |keys: &Arc<Keys>| pair_sizes(keys).map(|(_, size)| size).sum();
    let levels = GAME_TYPES.map(|game_type| Level::spawn(&entities, Some(game_type)));
    let of_levels = |size: fn(&Level) -> usize| levels.iter().map(size).max().unwrap_or(0);
    let areas = bsp.leaves.iter().map(|leaf| (i64::from(leaf.zone[1]) + 1).max(0) as usize).max();
    let batches: BTreeSet<_> = bsp.surfaces.iter().map(|surface| (surface.shader, surface.pages)).collect();
    let Bounds { min, max } = bsp.models[0].bounds;
    let only_if = |applies: bool, limit| if applies { limit } else { Limits::NONE };
    let uses = [
        ("brush models", bsp.models.len(), limits.models),
        (
            "entities in play",
            of_levels(|level| level.slots.len()),
            only_if(limits.spawns_as_quake3, limits.live_entities),
        ),
        (
            "sounds",
            of_levels(|level| level.sounds.users.len()),
            only_if(limits.spawns_as_quake3, limits.media),
        ),
        ("entities that bots see", entities.len(), only_if(bsp.game.has_bots, limits.bot_entities)),
        ("keys in one entity", of_entities(|keys| keys.pairs().len()), limits.entity_keys),
        ("bytes in one entity", of_entities(bytes), limits.entity_bytes),
        ("fog volumes", bsp.fogs, limits.fogs),
        ("areas", areas.unwrap_or(0), limits.areas),
        ("clusters", bsp.clusters, MAX_CLUSTERS),
        ("lightmap pages", bsp.page_count(), limits.lightmap_pages),
        ("pairs of shader and page", batches.len(), limits.shader_pages),
        ("units from the origin", min.abs().max(max.abs()).max_element() as usize, WORLD_LIMIT as usize),
    ];
    uses.into_iter().filter(|&(.., limit)| limit != Limits::NONE).collect()
}

pub fn check_geometry(geometry: &Geometry, entities: &[Arc<Keys>]) -> Result<(), Diagnostic> {
    let limits = &geometry.game_files.game().limits;
    let owners = || {
        entities
            .iter()
            .filter(|keys| keys.get("model").is_some_and(|model| model.starts_with(b"*")))
            .map(|keys| (keys.class(), 1))
    };
    check(
        "brush models",
        geometry.models.len(),
        limits.models,
        "merge brush entities, or make them func_group",
        owners,
    )?;
    let fogs = || geometry.fogs.iter().filter_map(|fog| Some((&fog.brush()?.contents.name, 1)));
    check("fog volumes", geometry.fogs.len(), limits.fogs, "use fewer, larger fog brushes", fogs)
}

pub fn check_tree(tree: &Tree, game: &Game) -> Result<(), Diagnostic> {
    let limits = &game.limits;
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
    check("areas", tree.areas, limits.areas, "remove some area portals", nothing)
}

/// Checks that the charts can fit on the pages. It does not pack them, so it lets through some that will not.
pub fn check_charts(surfaces: &Surfaces, options: PageOptions) -> Result<(), Diagnostic> {
    let pages = |(shader, luxels): &(Arc<Shader>, u64)| {
        *luxels as f64 / f64::from(shader.lightmap_size.map_or(options.size, UVec2::from).element_product())
    };
    check_pages(surfaces.shaders.iter().map(pages).sum::<f64>() as usize, options.storage, surfaces)
}

pub(crate) fn check_pages(pages: usize, storage: Storage, surfaces: &Surfaces) -> Result<(), Diagnostic> {
    let limits = &surfaces.space.geometry.game_files.game().limits;
    let luxels = || {
        surfaces.shaders.iter().filter(|it| it.1 > 0).map(|(shader, luxels)| (&shader.name, *luxels as usize))
    };
    check(
        "lightmap pages",
        pages,
        match storage {
            Storage::Bsp => limits.lightmap_pages,
            Storage::External => limits.external_pages,
            Storage::Shaders => NAMED_PAGES,
        },
        "raise `_lightmapscale`; the figures are in samples",
        luxels,
    )
}
