//! Runs the passes, direct and then bounced, and turns their sums into bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::colour::{Field, Lit};
use super::dirt;
use super::grid::GridPoint;
use super::lanes::LANES;
use super::pass::{Pass, Setting};
use super::rig::{Fixture, Rig};
use super::saved::{Colours, Saved};
use super::sources::{self, Ambience, Lamps, Light};
use super::tile::Tile;
use super::trace::Tracer;
use crate::assets::Traits;
use crate::bsp::{Space, Surface};
use crate::geometry::{Index, Item};
use crate::support::{Cancelled, Digest, Memo, Monitor, Tally};

pub struct Lighting {
    /// For each drawn surface.
    pub surfaces: Vec<Arc<Lit>>,
    pub grid: Arc<Vec<GridPoint>>,
}

/// Lights one map again and again.
#[derive(Default)]
pub struct Lighter {
    lamps: Memo<Arc<[Item<Light>]>>,
    /// What `lamps` were placed in.
    space: Option<Space>,
    /// By the radius of their blur; nearly always there is only 0.
    direct: BTreeMap<u32, Pass>,
    lit: Memo<Arc<Lit>>,
    blocks: Memo<Arc<Vec<GridPoint>>>,
    /// Of the ambience and blurs that `lit` and `blocks` were made with.
    finish: Digest,
    /// Of that, and of the settings of `direct`.
    state: Digest,
    /// The tiles whose direct light has changed since then.
    changed: FxHashSet<Digest>,
    bounces: Vec<Pass>,
    dirt: Memo<Arc<[[f32; LANES]]>>,
    /// Without this, `dirt` holds nothing for each tile.
    with_dirt: bool,
    /// What `dirt` was traced in.
    dirt_tracer: Option<Arc<Tracer>>,
    /// From [`save`](Self::save), in this process or another.
    pub saved: Saved,
}

impl Lighter {
    pub fn direct(&mut self, rig: &Rig, lamps: &Lamps, monitor: &Monitor) -> Result<Lighting, Cancelled> {
        let space = &rig.surfaces.space;
        let changed = space.changed_places(self.space.replace(space.clone()).as_ref());
        let placed = lamps.entities.map_locally(&mut self.lamps, &changed, 4.0, |lights| {
            lights.iter().filter_map(|light| light.clone().placed(space)).collect()
        });
        let suns = rig
            .suns
            .iter()
            .filter(|(_, is_sky_light)| lamps.shader_suns || *is_sky_light)
            .map(|(sun, _)| sun);
        let lights: Vec<_> =
            placed.iter().flat_map(|lights| lights.iter()).chain(&rig.panels).chain(suns).collect();
        let mut blurs = BTreeSet::from([0]);
        blurs.extend(lights.iter().map(|light| light.blur).filter(|&blur| blur > 0));
        self.direct.retain(|blur, _| blurs.contains(blur));
        let mut settings = Digest::default();
        for blur in blurs {
            let lights =
                lights.iter().filter(|light| light.blur == blur).map(|&light| light.clone()).collect();
            let setting = Setting { lights, tracer: rig.tracer.clone() };
            settings = settings.then(setting.digest());
            self.direct.entry(blur).or_default().update(
                &rig.tiles,
                setting,
                &self.saved,
                &mut self.changed,
                monitor,
            )?;
        }

        let (direct, ambience) = (&self.direct, &lamps.ambience);
        let finish = direct.keys().fold(Digest::default().and(*ambience), |digest, &blur| digest.and(blur));
        if std::mem::replace(&mut self.finish, finish) != finish {
            (self.lit, self.blocks) = Default::default();
        }
        self.state = finish.then(settings);
        let known = self.matches_saved().then_some(&self.saved.colours);
        let changed = std::mem::take(&mut self.changed);
        for &(_, owner) in rig.owners.iter().filter(|(tile, _)| changed.contains(tile)) {
            self.lit.forget(rig.keys[owner as usize]);
            self.blocks.forget(rig.keys[owner as usize]);
        }
        let passes: Vec<_> = direct.values().collect();
        let (surface_keys, block_keys) = rig.keys.split_at(rig.fixtures.len());
        let surfaces: Vec<_> =
            surface_keys.iter().zip(rig.surfaces.drawn.iter().zip(&rig.fixtures)).collect();
        let blocks: Vec<_> = block_keys.iter().zip(rig.blocks.iter().zip(&rig.block_probes)).collect();
        let (surfaces, grid) = rayon::join(
            || {
                self.lit.update(
                    &surfaces,
                    |&(&key, _)| key,
                    |(key, (surface, fixture))| {
                        known.and_then(|known| known.surfaces.get(key).cloned()).unwrap_or_else(|| {
                            Arc::new(
                                direct_field(surface, fixture, direct, ambience).finish(surface, ambience),
                            )
                        })
                    },
                )
            },
            || {
                let points = self.blocks.update(
                    &blocks,
                    |&(&key, _)| key,
                    |(key, (block, probe))| {
                        let known = known.and_then(|known| known.blocks.get(key).cloned());
                        known.unwrap_or_else(|| block.finish(probe, &passes, ambience).into())
                    },
                );
                rig.lattice
                    .assemble(rig.blocks.iter().zip(&points).map(|(block, points)| (&**block, &points[..])))
            },
        );
        Ok(Lighting { surfaces, grid: Arc::new(grid) })
    }

    /// Adds bounces and dirt to `direct`, which must be the latest result of [`direct`](Self::direct).
    pub fn refined(
        &mut self,
        rig: &Rig,
        lamps: &Lamps,
        direct: &Lighting,
        bounces: u8,
        with_dirt: bool,
        monitor: &Monitor,
    ) -> Result<Lighting, Cancelled> {
        let ambience = &lamps.ambience;
        let surfaces = || rig.surfaces.drawn.par_iter().zip(&rig.fixtures);
        let tiles: Arc<Index<Tile>> =
            Arc::new(rig.fixtures.iter().flat_map(|fixture| fixture.probe.tiles.iter().cloned()).collect());
        let changed = self
            .dirt_tracer
            .replace(rig.tracer.clone())
            .map(|old| rig.tracer.casters.changed_places(&old.casters))
            .unwrap_or_default();
        if std::mem::replace(&mut self.with_dirt, with_dirt) != with_dirt {
            self.dirt = Memo::default();
        }
        let cleanness = tiles.map_locally(&mut self.dirt, &changed, dirt::DEPTH + 1.0, |tile| {
            if with_dirt { dirt::cleanness(tile, &rig.tracer).into() } else { Arc::default() }
        });
        let cleanness: FxHashMap<_, _> = tiles.iter().map(|tile| tile.id).zip(cleanness).collect();
        let dirt_field = |(surface, fixture): (&Item<Surface>, &Arc<Fixture>)| {
            let is_exempt = !with_dirt || surface.style.material.traits.contains(Traits::NO_DIRT);
            let tiles: Vec<_> = fixture.probe.tiles.iter().map(|tile| &cleanness[&tile.id]).collect();
            Field::measured(surface, &fixture.probe, |[tile, packet, lane]| {
                Vec3::splat(if is_exempt { 1.0 } else { tiles[tile][packet][lane] })
            })
            .blurred(1)
        };
        let dirt: Vec<_> = surfaces().map(dirt_field).collect();
        let dirtied = |field: Field, dirt: &Field| field.combined(dirt, |light, clean| light * clean);

        let mut latest: Vec<_> = surfaces()
            .zip(&dirt)
            .map(|((surface, fixture), dirt)| {
                dirtied(direct_field(surface, fixture, &self.direct, ambience), dirt)
            })
            .collect();
        let mut total = latest.clone();
        self.bounces.resize_with(bounces.into(), Pass::default);
        for pass in &mut self.bounces {
            let reflect = |(surface, field): (&Item<Surface>, &Field)| {
                sources::reflected(surface, |point| field.at(surface, point))
                    .into_iter()
                    .filter_map(|light| light.placed(&rig.surfaces.space))
            };
            let lights: Vec<_> = rig.surfaces.drawn.par_iter().zip(&latest).flat_map_iter(reflect).collect();
            pass.update(
                &tiles,
                Setting { lights: lights.into_iter().collect(), tracer: rig.tracer.clone() },
                &self.saved,
                &mut FxHashSet::default(),
                monitor,
            )?;
            latest = surfaces()
                .zip(&dirt)
                .map(|((surface, fixture), dirt)| {
                    dirtied(Field::of_pass(surface, &fixture.probe, pass), dirt)
                })
                .collect();
            total = total
                .into_iter()
                .zip(&latest)
                .map(|(total, more)| total.combined(more, |total, more| total + more))
                .collect();
        }
        let surfaces = rig
            .surfaces
            .drawn
            .par_iter()
            .zip(total)
            .map(|(surface, field)| Arc::new(field.finish(surface, ambience)))
            .collect();
        Ok(Lighting { surfaces, grid: direct.grid.clone() })
    }

    /// All that went into the latest result, which must be that of `rig`.
    pub fn save(&self, rig: &Rig) -> Saved {
        let (surfaces, blocks) = (self.lit.entries().collect(), self.blocks.entries().collect());
        let colours = Colours { state: self.state, surfaces, blocks };
        let mut saved = Saved { outlines: rig.outlines(), colours, ..Saved::default() };
        self.direct.values().chain(&self.bounces).for_each(|pass| pass.save(&mut saved));
        saved
    }

    /// Whether the latest direct light is that which was saved.
    pub fn matches_saved(&self) -> bool {
        self.state == self.saved.colours.state
    }

    /// Does now what saved light has let the latest result put off, so that no edit has to.
    pub fn settle(&self, rig: &Rig, monitor: &Monitor) -> Result<(), Cancelled> {
        rig.tiles.par_iter().try_for_each(|tile| {
            tile.packets();
            self.direct.values().for_each(|pass| pass.sums(tile).settle());
            monitor.check()
        })
    }

    /// Of tiles under direct light.
    pub fn tally(&self) -> Tally {
        self.direct.values().fold(Tally::default(), |tally, pass| tally + pass.tally())
    }
}

/// Direct and ambient light together.
fn direct_field(
    surface: &Surface,
    fixture: &Fixture,
    passes: &BTreeMap<u32, Pass>,
    ambience: &Ambience,
) -> Field {
    let layer = |blur: u32, pass: &Pass| {
        let radius = (blur as f32).max(surface.style.material.filter_radius);
        let luxels = surface
            .chart
            .filter(|_| radius > 0.0)
            .map_or(surface.chart.map_or(0, |_| ambience.blur), |chart| {
                ((radius / chart.spacing as f32) as i32).max(1)
            });
        Field::of_pass(surface, fixture.direct_probe(), pass).blurred(luxels)
    };
    let blurred = passes.range(1..).map(|(&blur, pass)| layer(blur, pass));
    let sum = blurred.fold(layer(0, &passes[&0]), |sum, layer| sum.combined(&layer, |a, b| a + b));
    sum.raised(surface.style.group.ambient.unwrap_or(ambience.ambient))
}
