//! Where spawn points and items lie, and which of them bots cannot reach or leave.

use glam::DVec3;

use super::graph::{Graph, Neighbours};
use super::links::launch;
use super::player::{HALF_WIDTH, LEGS, STANDING_TOP};
use super::probe::Probe;
use super::space::Kind;
use super::world::{Goal, GoalKind, World};
use crate::geometry::Bounds;
use crate::support::Diagnostic;

/// The game drops an item no further than this, in units.
const MAX_DROP: f64 = 4096.0;
/// The engine lets bots walk up to a suspended item if it hangs no higher than this above the floor, in units.
const MAX_HANG: f64 = 32.0;
/// From an item's origin to each side of its box, in units.
const ITEM_RADIUS: f64 = 15.0;

/// The area that bots go to for each of the world's goals, if there is one.
pub fn locate(world: &World, probe: &Probe, graph: &Graph) -> Vec<Option<u32>> {
    let locate = |goal: &Goal| {
        let depth = if goal.kind == GoalKind::Suspended { MAX_HANG + ITEM_RADIUS - LEGS } else { MAX_DROP };
        let resting = probe.opening_near(goal.origin).and_then(|point| {
            let fall = probe.lower(point, depth);
            fall.place.filter(|place| fall.spot().is_some() || matches!(place.area.kind, Kind::Fixture(_)))
        });
        let thrown = || (goal.kind == GoalKind::Suspended).then(|| pad_through(goal.origin, world, probe))?;
        resting.map(|place| place.id).or_else(thrown).map(|id| graph.number(id))
    };
    world.goals.iter().map(locate).collect()
}

/// An area of a jump pad that throws players through an item at `origin`.
fn pad_through(origin: DVec3, world: &World, probe: &Probe) -> Option<super::probe::AreaId> {
    let side = DVec3::splat(HALF_WIDTH);
    let corners =
        [origin - side.with_z(STANDING_TOP) - ITEM_RADIUS, origin + side.with_z(LEGS) + ITEM_RADIUS];
    let touching: Bounds = corners.into_iter().collect();
    world.fixtures.iter().find_map(|pad| {
        let mut touches = false;
        launch(probe, pad, world.gravity)?.follow(probe, |from, to| {
            touches |=
                (0..8).any(|eighth| touching.contains(from.lerp(to, f64::from(eighth) / 8.0).as_vec3()));
        });
        let mut areas = probe
            .places(pad.bounds)
            .filter(|place| matches!(place.area.kind, Kind::Fixture(id) if id == pad.id));
        touches.then(|| areas.next())?.map(|place| place.id)
    })
}

/// Who can get where.
pub struct Survey {
    /// An area of the arena: the largest set of goals that all lead to each other.
    pub arena: Option<u32>,
    from_spawns: Vec<bool>,
    to_arena: Vec<bool>,
}

impl Survey {
    /// `areas` are those of the world's goals.
    pub fn new(world: &World, areas: &[Option<u32>], graph: &Graph) -> Self {
        let safe = graph.links.iter().filter(|link| !graph.is_harmful(link.to));
        let onward = Neighbours::new(graph.places.len(), safe.clone().map(|link| (link.from, link.to)));
        let back = Neighbours::new(graph.places.len(), safe.map(|link| (link.to, link.from)));
        let spawns = world.goals.iter().zip(areas).filter(|(goal, _)| goal.kind == GoalKind::Spawn);
        let spawns: Vec<u32> = spawns.filter_map(|(_, &area)| area).collect();
        let from_spawns = onward.flood(spawns.iter().copied());

        let is_in_play = |&area: &u32| spawns.is_empty() || from_spawns[area as usize];
        let mut unsorted: Vec<u32> = areas.iter().flatten().copied().filter(is_in_play).collect();
        let (mut largest, mut arena) = (0, None);
        while unsorted.len() > largest {
            let (seed, before) = (unsorted[0], unsorted.len());
            let (ahead, behind) = (onward.flood([seed]), back.flood([seed]));
            unsorted.retain(|&area| !(ahead[area as usize] && behind[area as usize]));
            if before - unsorted.len() > largest {
                (largest, arena) = (before - unsorted.len(), Some(seed));
            }
        }
        let from_spawns = if spawns.is_empty() { onward.flood(arena) } else { from_spawns };
        Self { arena, from_spawns, to_arena: back.flood(arena) }
    }

    pub fn warning(&self, goal: &Goal, area: Option<u32>) -> Option<Diagnostic> {
        let unreachable = |hint| {
            Diagnostic::warning("bots-cannot-reach", format!("bots cannot reach this {}", goal.class))
                .hint(hint)
        };
        let trapped = |hint| {
            Diagnostic::warning("bots-cannot-leave", format!("bots cannot leave this {}", goal.class))
                .hint(hint)
        };
        let warning = match (goal.kind, area) {
            (GoalKind::Spawn, None) => trapped("it is inside a wall or clip, or has no ground below it"),
            (GoalKind::Item, None) => unreachable("it is inside a wall or clip, or has no ground below it"),
            (GoalKind::Suspended, None) => {
                unreachable("bots take a suspended item only on foot, or in a jump pad's arc")
            }
            (_, Some(area)) if !self.from_spawns[area as usize] => unreachable(
                "no route leads here from a spawn point; if that is meant, give it the key \"notbot\" \"1\"",
            ),
            (_, Some(area)) if !self.to_arena[area as usize] => {
                trapped("no route leads from here to the rest of the map")
            }
            _ => return None,
        };
        Some(warning.at(goal.origin))
    }
}
