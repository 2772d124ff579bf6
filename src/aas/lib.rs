//! Bot navigation: the areas and reachabilities of an AAS file, from the collision of a compiled map.
//!
//! The work has three steps. `space` cuts each column of a fixed grid into areas, keyed by the volumes that reach
//! into it. `reachabilities` finds the ways between areas in small jobs, each keyed by its subject and valid while the
//! cells that it read are unchanged. Numbering, clusters and warnings are global, cheap and always redone.
//!
//! The result is a pure function of the [`World`], which light, textures and draw surfaces are no part of.
//! Grappling hooks, trains and rotating or swinging movers are left out. Nothing here touches the disk, and the BSP's
//! layout is `bspfile`'s business.

mod clusters;
mod contents;
mod file;
mod flight;
mod goals;
mod graph;
mod hull;
mod navigation;
mod player;
mod reachabilities;
pub mod shared;
mod space;
#[cfg(test)]
mod tests;
mod tracer;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::clusters::Membership;
pub use self::contents::Contents;
pub use self::file::{
    AasFile, HEADER_SIZE, StoredArea, StoredReachability, after_checksum, checksum, is_preview, mark_preview,
    memory_warning, set_checksum, write, zone_megs,
};
use self::goals::Routes;
use self::graph::Graph;
pub use self::navigation::{Area, Navigation};
pub use self::player::Player;
use self::reachabilities::{Job, Reachability};
use self::space::shells::{self, Shell};
use self::space::{Cell, CellId, Kind};
use self::tracer::{Cells, ReadSet, Tracer};
use self::world::Volume;
pub use self::world::World;
use base::{Cancelled, Diagnostic, Memo, Monitor, ReuseCount};
pub use bspfile::Checksummer;

/// A hash of this crate, which every cache key holds.
pub const FINGERPRINT: &str = env!("HOTBRUSH_FINGERPRINT");

/// Builds the navigation of one map again and again, redoing only what each edit touched. It checks all that it
/// remembers, so one from another process, or even another map, will do.
#[derive(Clone, Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Builder {
    /// What stands in for each solid model.
    #[rkyv(with = rkyv::with::Skip)]
    shells: Memo<Arc<Vec<Volume>>>,
    cells: Memo<Arc<Cell>>,
    searches: Memo<Found>,
}

/// The cells that one search read, and the reachabilities that it found.
type Found = Arc<(ReadSet, Vec<Reachability>)>;

pub struct Built {
    pub navigation: Navigation,
    /// The spawn points and items that bots cannot reach or leave.
    pub warnings: Vec<Diagnostic>,
    /// How many cells and searches for reachabilities were worked out, and how many were kept from before.
    pub computed: usize,
    pub reused: usize,
}

impl Builder {
    /// Runs on the current rayon pool. A cancelled build keeps what it finished for the next.
    pub fn build(&mut self, world: &World, monitor: &Monitor) -> Result<Built, Cancelled> {
        let cut = self.cut_cells(world, monitor)?;
        let ordered: Vec<(CellId, &Cell)> = cut.iter().map(|(id, cell)| (*id, &**cell)).collect();
        let cells: Cells = ordered.iter().copied().collect();
        let graph = Graph::new(&ordered);
        let found = self.search(world, &cells, &graph, monitor)?;
        let graph = graph.with_reachabilities(found.iter().flat_map(|found| &found.1));

        monitor.check()?;
        let areas = goals::locate(world, &Tracer::new(&cells, &world.player), &graph);
        let routes = Routes::new(world, &areas, &graph);
        let stranded = world.goals.iter().zip(&areas).filter_map(|(goal, &area)| routes.warning(goal, area));
        let warnings = stranded.chain(goals::too_many_items(world)).collect();
        let goals: Vec<u32> = areas.into_iter().flatten().collect();
        monitor.check()?;
        let navigation = Navigation::new(world, &ordered, &graph, &goals, routes.arena);
        let ReuseCount { computed, reused } = self.cells.reuse_count() + self.searches.reuse_count();
        Ok(Built { navigation, warnings, computed, reused })
    }

    /// Cuts into areas each cell that a volume reaches, and gives them in the order of their ids.
    fn cut_cells(&mut self, world: &World, monitor: &Monitor) -> Result<Vec<(CellId, Arc<Cell>)>, Cancelled> {
        let (others, shells) = shells::find(&world.volumes);
        let simplified = |shell: &Shell| Arc::new(shells::simplified(shell, &world.player));
        let shells = self.shells.update(&shells, Shell::key, simplified);
        let mut all = Vec::from_iter(others.into_iter().chain(shells.iter().flat_map(|shell| shell.iter())));
        all.sort_by_key(|volume| volume.digest);
        let mut volumes = BTreeMap::<CellId, Vec<_>>::new();
        for volume in all {
            CellId::under(volume.bounds).for_each(|id| volumes.entry(id).or_default().push(volume));
        }
        let columns: Vec<_> =
            volumes.iter().map(|(&id, volumes)| (Cell::key(id, volumes), (id, volumes))).collect();
        let cut =
            |&(id, volumes): &(CellId, &Vec<_>)| Cell::new(id, volumes, &world.player, monitor).map(Arc::new);
        let cells = self.cells.refresh(&columns, |_| true, cut, monitor)?;
        Ok(volumes.keys().copied().zip(cells).collect())
    }

    /// Searches for the ways out of each trigger, platform, floor and liquid, and for rocket jumps to each prize.
    fn search(
        &mut self,
        world: &World,
        cells: &Cells,
        graph: &Graph,
        monitor: &Monitor,
    ) -> Result<Vec<Found>, Cancelled> {
        let places =
            graph.places.iter().filter(|place| matches!(place.area.kind, Kind::Floor(_) | Kind::Liquid(_)));
        let jobs: Vec<_> = (world.triggers.iter().map(Job::Trigger))
            .chain(world.platforms.iter().map(Job::Platform))
            .chain(world.goals.iter().filter(|goal| goal.is_prize()).map(Job::Prize))
            .chain(places.map(|&place| Job::Area(place, cells[&place.id.cell].key)))
            .map(|job| (job.key(world.gravity), job))
            .collect();
        let search = |job: &Job| {
            let tracer = Tracer::new(cells, &world.player);
            let reachabilities = job.run(&tracer, world.gravity);
            Ok(Arc::new((tracer.into_read_set(), reachabilities)))
        };
        self.searches.refresh(&jobs, |found| found.0.hold_in(cells), search, monitor)
    }
}
