//! All that lighting takes from geometry: samples, occluders, and the lights that shaders make.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::grid::{Block, Lattice};
use super::samples;
use super::saved::Outlines;
use super::sources::{self, Light};
use super::tile::{Outline, Probe, Tile};
use super::trace::{Caster, Tracer, sky_id};
use crate::bsp::{Space, Surface, Surfaces};
use crate::geometry::{Index, Item};
use crate::support::{Digest, Memo};

/// One surface's part in lighting.
pub struct Fixture {
    pub probe: Probe,
    /// For direct light, if that is supersampled.
    fine_probe: Option<Probe>,
    lights: Vec<Item<Light>>,
}

impl Fixture {
    pub fn direct_probe(&self) -> &Probe {
        self.fine_probe.as_ref().unwrap_or(&self.probe)
    }
}

/// An edit to a light entity leaves this alone.
pub struct Rig {
    pub(super) surfaces: Arc<Surfaces>,
    /// For each drawn surface.
    pub(super) fixtures: Vec<Arc<Fixture>>,
    pub(super) lattice: Lattice,
    pub(super) blocks: Arc<Index<Block>>,
    /// For each block.
    pub(super) block_probes: Vec<Arc<Probe>>,
    /// Those that direct light is measured at.
    pub(super) tiles: Arc<Index<Tile>>,
    /// For each drawn surface and then each block: a digest of it and its samples.
    pub(super) keys: Vec<Digest>,
    /// The id of each tile, and the place in `keys` of what it lights.
    pub(super) owners: Vec<(Digest, u32)>,
    pub(super) tracer: Arc<Tracer>,
    pub(super) panels: Vec<Item<Light>>,
    /// Each with whether it is sky light rather than a sun proper.
    pub(super) suns: Vec<(Item<Light>, bool)>,
}

impl Rig {
    pub(super) fn outlines(&self) -> Outlines {
        let of_surfaces = self.surfaces.drawn.iter().zip(&self.fixtures).flat_map(|(surface, fixture)| {
            let fine = fixture.fine_probe.iter().map(|probe| (probe_key(surface, true), probe));
            fine.chain([(probe_key(surface, false), &fixture.probe)])
        });
        let of_blocks = self.blocks.iter().zip(&self.block_probes).map(|(block, probe)| (block.id, &**probe));
        let probes = of_surfaces.chain(of_blocks).map(|(key, probe)| (key, probe.outline())).collect();
        Outlines { space: self.surfaces.space.digest(), probes }
    }
}

/// Makes one map's [`Rig`] again and again.
#[derive(Default)]
pub struct Rigger {
    fixtures: Memo<Arc<Fixture>>,
    block_probes: Memo<Arc<Probe>>,
    casters: Memo<Option<Item<Caster>>>,
    /// How `fixtures` were made.
    supersample: bool,
    last: Option<Arc<Rig>>,
}

impl Rigger {
    pub fn rig(
        &mut self,
        surfaces: &Arc<Surfaces>,
        lattice: Lattice,
        supersample: bool,
        saved: &Outlines,
    ) -> Arc<Rig> {
        if self.supersample != supersample {
            *self = Self { supersample, ..Self::default() };
        }
        let (space, last) = (&surfaces.space, self.last.take());
        let changed = space.changed_places(last.as_ref().map(|last| &last.surfaces.space));
        let is_same_space = !saved.probes.is_empty() && saved.space == space.digest();
        let known = |key: Digest| saved.probes.get(&key).filter(|_| is_same_space);
        let blocks = last
            .as_ref()
            .filter(|last| last.lattice == lattice)
            .map_or_else(|| Arc::new(lattice.blocks()), |last| last.blocks.clone());
        let ((fixtures, block_probes), tracer) = rayon::join(
            || {
                // Few surfaces look far, so each is judged by its own reach.
                let farthest = surfaces.drawn.iter().map(|surface| reach(surface)).fold(0.0, f32::max);
                for place in &changed {
                    let near = surfaces.drawn.near(place.grown(farthest));
                    near.filter(|surface| surface.bounds.grown(reach(surface)).overlaps(place))
                        .for_each(|surface| self.fixtures.forget(surface.id));
                }
                let fixtures = self.fixtures.update(
                    &surfaces.drawn,
                    |surface| surface.id,
                    |surface| Arc::new(fixture(surface, space, supersample, known)),
                );
                (
                    fixtures,
                    blocks.map_locally(&mut self.block_probes, &changed, 1.0, |block| {
                        let (block, space) = (block.clone(), space.clone());
                        Arc::new(Probe::new(known(block.id), move || lattice.probe(&block, &space)))
                    }),
                )
            },
            || {
                let casters =
                    self.casters.update(&surfaces.shells, |shell| shell.id, |shell| Caster::of(shell));
                Arc::new(Tracer::new(
                    casters.into_iter().flatten().collect(),
                    last.as_ref().map(|last| &*last.tracer),
                ))
            },
        );
        let probes = fixtures
            .iter()
            .map(|fixture| fixture.direct_probe())
            .chain(block_probes.iter().map(|probe| &**probe));
        let ids = surfaces.drawn.iter().map(|surface| surface.id).chain(blocks.iter().map(|block| block.id));
        let (mut keys, mut owners, mut tiles) = (Vec::new(), Vec::new(), Vec::new());
        for ((id, probe), owner) in ids.zip(probes).zip(0..) {
            keys.push([id, probe.digest].into_iter().sum());
            owners.extend(probe.tiles.iter().map(|tile| (tile.id, owner)));
            tiles.extend_from_slice(&probe.tiles);
        }
        let panels = fixtures.iter().flat_map(|fixture| fixture.lights.iter().cloned()).collect();
        let rig = Arc::new(Rig {
            surfaces: surfaces.clone(),
            suns: suns(surfaces),
            fixtures,
            lattice,
            blocks,
            block_probes,
            tiles: Arc::new(tiles.into_iter().collect()),
            keys,
            owners,
            tracer,
            panels,
        });
        self.last.insert(rig).clone()
    }
}

/// How far from a surface its samples and lights can be, in units.
fn reach(surface: &Surface) -> f32 {
    samples::reach(surface)
        + surface.style.material.emission.map_or(0.0, |emission| emission.backsplash_distance.abs())
}

fn probe_key(surface: &Item<Surface>, supersample: bool) -> Digest {
    surface.id.and(supersample)
}

fn fixture<'a>(
    surface: &Item<Surface>,
    space: &Space,
    supersample: bool,
    known: impl Fn(Digest) -> Option<&'a Outline>,
) -> Fixture {
    let probe = |supersample: bool| {
        let (known, surface, space) =
            (known(probe_key(surface, supersample)), surface.clone(), space.clone());
        Probe::new(known, move || samples::probe(&surface, &space, supersample))
    };
    Fixture {
        probe: probe(false),
        fine_probe: (supersample && surface.chart.is_some()).then(|| probe(true)),
        lights: sources::emitted(surface).into_iter().filter_map(|light| light.placed(space)).collect(),
    }
}

/// Each sky in use adds its suns once.
fn suns(surfaces: &Surfaces) -> Vec<(Item<Light>, bool)> {
    let mut seen = FxHashSet::default();
    let skies = surfaces
        .drawn
        .iter()
        .map(|surface| &surface.style.material)
        .filter(|material| !material.suns.is_empty() && seen.insert(material.digest));
    let suns = skies.flat_map(|sky| {
        sky.suns.iter().map(move |sun| (Light::sun(sun.direction, sun.colour, sky_id(sky)), sun.sky_light))
    });
    suns.filter_map(|(light, is_sky_light)| Some((light.placed(&surfaces.space)?, is_sky_light))).collect()
}
