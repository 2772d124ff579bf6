//! The sections that time whole commands: cold builds, single stages, and builds with nothing to do.

use glam::DVec3;

use crate::Result;
use crate::chart::Headline;
use crate::daemon::Daemon;
use crate::edits::Kind;
use crate::peer::PeerStage;
use crate::process::measure;
use crate::subject::{Subject, WITHOUT_AAS, Workspace};
use crate::support::{Bsp, Point};
use crate::table::{Figure, Table};
use crate::watched::Series;

/// Runs of a command that takes milliseconds.
const REPEATS: usize = 11;

/// Open points, between each pair of which two PVS are compared.
const VIEWPOINTS: usize = 1000;

pub fn cold(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = "BSP, VIS and light in one process with no cache, against q3map2's three stages.";
    Ok(vec![("Cold build", from_cold(maps, "Cold build", method, "default", PeerStage::Light)?)])
}

pub fn release(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = "The same with supersampling, four bounces and dirt.";
    let ratio = from_cold(maps, "Cold release build", method, "release", PeerStage::ReleaseLight)?;
    Ok(vec![("Cold release build", ratio)])
}

fn from_cold(
    maps: &[&Subject],
    title: &str,
    method: &str,
    profile: &str,
    light: PeerStage,
) -> Result<Figure> {
    let columns = ["q3map2", "hotbrush", "faster", "q3map2 memory", "hotbrush memory"];
    let mut table = Table::start(title, method, "map", columns);
    for map in maps {
        let peer = map.peer_rebuild(light)?;
        let (ours, _) =
            map.workspace(&map.text)?.build_cold(&[WITHOUT_AAS, &["--profile", profile]].concat())?;
        table.row(
            &map.name,
            [peer.time(), ours.time(), peer.time().over(ours.time()), peer.memory(), ours.memory()],
        );
    }
    Ok(table.finish()[2])
}

pub fn aas(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = "Both programs on the same unlit BSP from q3map2, from cold.";
    let columns = ["mbspc", "hotbrush", "faster", "mbspc memory", "hotbrush memory"];
    let mut table = Table::start("AAS", method, "map", columns);
    for map in maps {
        let (peer, workspace) = (map.peer(PeerStage::Aas)?, map.workspace(&map.text)?);
        let bsp = workspace.map.with_extension("bsp");
        match map.peer_bsp(PeerStage::Bsp)? {
            Some(theirs) => drop(std::fs::copy(theirs, &bsp)?),
            None => drop(workspace.build_cold(WITHOUT_AAS)?),
        }
        let (ours, _) =
            measure(workspace.hotbrush("build").arg(bsp).args(["--no-daemon", "--no-cache"]), None)?;
        table.row(
            &map.name,
            [peer.time(), ours.time(), peer.time().over(ours.time()), peer.memory(), ours.memory()],
        );
    }
    table.finish();

    let method = "Our AAS stage under `watch` after a detail brush is moved, against mbspc's whole run.";
    let mut table = Table::start("AAS after an edit", method, "map", ["mbspc", "hotbrush", "faster"]);
    for map in maps {
        let peer = map.peer(PeerStage::Aas)?.time();
        let series = Series::run(map, &[], &[Kind::MoveDetail])?;
        let ours =
            series.mean(Kind::MoveDetail, |rebuild| Figure::seconds(rebuild.report.stages["aas"].ms / 1e3));
        table.row(&map.name, [peer, ours, peer.over(ours)]);
    }
    table.finish();
    Ok(Vec::new())
}

pub fn vis(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = "Our VIS stage against `q3map2 -vis`. The trees differ, so beside the mean number of clusters \
                  that one sees, the last column compares the pairs of random open points that each PVS lets through.";
    let columns =
        ["q3map2", "hotbrush", "faster", "q3map2 sees", "hotbrush sees", "clusters seen", "pairs seen"];
    let mut table = Table::start("VIS alone", method, "map", columns);
    for map in maps {
        let (peer, workspace) = (map.peer(PeerStage::Vis)?, map.workspace(&map.text)?);
        let time = Figure::seconds(workspace.build_cold(&["--stages", "bsp,vis"])?.1.stages["vis"].ms / 1e3);
        let ours = Bsp::read(&workspace.map.with_extension("bsp"));
        let theirs = map.peer_bsp(PeerStage::Vis)?.filter(|_| !peer.cut_short).map(|path| Bsp::read(&path));
        let (seen, peer_seen) = (clusters_seen(&ours), theirs.as_ref().map_or(Figure::ABSENT, clusters_seen));
        let pairs = theirs.map_or(Figure::ABSENT, |theirs| pairs_seen(&ours, &theirs, map.options.seed));
        let faster = peer.time().over(time);
        table.row(&map.name, [peer.time(), time, faster, peer_seen, seen, seen.over(peer_seen), pairs]);
    }
    table.finish();
    Ok(Vec::new())
}

fn clusters_seen(bsp: &Bsp) -> Figure {
    let bits: u32 = bsp.visibility.iter().flatten().map(|byte| byte.count_ones()).sum();
    Figure::count(f64::from(bits) / bsp.visibility.len() as f64)
}

fn pairs_seen(ours: &Bsp, theirs: &Bsp, seed: u64) -> Figure {
    let (mut random, [min, max]) = (fastrand::Rng::with_seed(seed), ours.models[0].bounds.map(Point::xyz));
    let anywhere = std::iter::repeat_with(|| min + (max - min) * DVec3::from([(); 3].map(|()| random.f64())));
    let points: Vec<_> =
        anywhere.filter(|&at| ours.is_open(at) && theirs.is_open(at)).take(VIEWPOINTS).collect();
    let [ours, theirs] = [ours, theirs].map(|bsp| {
        let clusters: Vec<_> = points.iter().map(|&point| bsp.leaf_at(point).cluster).collect();
        let seen_from = |&from: &i32| clusters.iter().filter(|&&to| bsp.cluster_sees(from, to)).count();
        Figure::count(clusters.iter().map(seen_from).sum::<usize>() as f64)
    });
    ours.over(theirs)
}

pub fn unchanged(maps: &[&Subject]) -> Result<Vec<Headline>> {
    let method = format!(
        "`hotbrush build` of every stage, from its start to its exit; the median of {REPEATS} runs. \
         The memory is the daemon's, while it holds the map."
    );
    let columns = ["q3map2", "with the daemon", "faster", "from the disk cache", "faster", "memory"];
    let mut table = Table::start("Nothing changed", &method, "map", columns);
    for map in maps {
        let (peer, workspace) = (map.peer_rebuild(PeerStage::Light)?.time(), map.workspace(&map.text)?);
        let daemon = Daemon::start(&workspace)?;
        workspace.build(&[])?;
        let (warm, [memory, _]) = (median_build(&workspace, &[])?, daemon.memory());
        // Stopping is what writes the cache.
        measure(&mut workspace.hotbrush("stop"), None)?;
        drop(daemon);
        let cached = median_build(&workspace, &["--no-daemon"])?;
        table.row(&map.name, [peer, warm, peer.over(warm), cached, peer.over(cached), memory]);
    }
    Ok(vec![("Nothing changed", table.finish()[2])])
}

fn median_build(workspace: &Workspace, flags: &[&str]) -> Result<Figure> {
    let mut times =
        (0..REPEATS).map(|_| Ok(workspace.build(flags)?.0.seconds)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(Figure::seconds(times[REPEATS / 2]))
}
