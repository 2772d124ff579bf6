//! The ways out of teleporters, jump pads and ladders.

use std::ops::ControlFlow;

use glam::{DVec3, Vec3};

use super::leaps::nearest;
use super::{Link, Search, Travel};
use crate::aas::contents::Contents;
use crate::aas::flight::Flight;
use crate::aas::hull::extent;
use crate::aas::player::{AIR_ACCELERATION, BARRIER, Gravity, HALF_WIDTH, STEP};
use crate::aas::probe::{Probe, Spot};
use crate::aas::space::{HOVER, OUTSET, Passage, Segment};
use crate::aas::world::{Action, Fixture, LADDER_DEPTH};
use crate::geometry::{Bounds, Winding};

/// The share of full air control that a link may rely on: a bot steers only ten times a second.
const STEERING_SHARE: f64 = 0.7;
/// A bot steers no further than this from a pad's own arc, in units, however long it flies.
const MAX_STEERING: f64 = 400.0;
/// Steered landings on one level are at least this far apart, in units; bots walk the rest.
const LANDING_SPACING: f64 = 96.0;
/// A pad keeps at most this many steered landings, out of this many tries, the least steering first.
const STEERED_LANDINGS: usize = 16;
const STEERED_TRIES: usize = 128;
/// Landings are looked for no further than this below a pad, or away from it, in units.
const MAX_DESCENT: f64 = 256.0;
const MAX_THROW: f64 = 4096.0;

/// Where a bot heads to set off a trigger: the lowest open point in its middle, or failing that anywhere in it.
pub fn entrance<'a>(probe: &Probe<'a>, fixture: &Fixture) -> Option<Spot<'a>> {
    let (centre, Bounds { min, max }) = (fixture.bounds.centre(), fixture.bounds);
    let axis = Segment::new(centre.with_z(min.z).into(), centre.with_z(max.z).into());
    let lowest = probe.walk(&axis, |Passage { enter, leave, .. }, place| match place {
        Some(place) if place.area.is_part_of(fixture.id) => {
            let point = axis.at(enter).move_towards(axis.at(enter.midpoint(leave)), HOVER);
            ControlFlow::Break(Spot { place, point })
        }
        _ => ControlFlow::Continue(()),
    });
    let anywhere = || probe.places(fixture.bounds).find(|place| place.area.is_part_of(fixture.id));
    lowest.break_value().or_else(|| anywhere().map(|place| Spot { place, point: place.area.centre }))
}

/// A player's flight from a jump pad. The pad keeps setting the velocity for as long as it is touched.
fn launch(probe: &Probe, fixture: &Fixture, gravity: Gravity) -> Option<Flight> {
    let Action::Push { velocity } = fixture.action else { return None };
    let start = entrance(probe, fixture)?.point;
    let through = velocity.normalize_or_zero() * f64::from(fixture.bounds.size().length());
    let from = probe.trace(start, start + through, |area| !area.is_part_of(fixture.id)).end;
    Some(Flight { leaving: Some(fixture.id), ..Flight::new(from, velocity, gravity) })
}

impl<'a> Search<'_, 'a> {
    pub(super) fn fixture(&mut self, fixture: &Fixture) {
        let Some(Spot { place: here, point: start }) = entrance(self.probe, fixture) else { return };
        let exits = match &fixture.action {
            Action::Teleport { to, velocity } => {
                let arrival = self.probe.opening_near(*to).and_then(|from| {
                    Flight { leaving: Some(fixture.id), ..Flight::new(from, *velocity, self.gravity) }
                        .land(self.probe)
                });
                Vec::from_iter(arrival.map(|spot| (Travel::Teleport, spot, 50.0)))
            }
            Action::Push { .. } => {
                launch(self.probe, fixture, self.gravity).map_or(Vec::new(), |flight| self.landings(flight))
            }
            Action::Climb { face, normal } => self.ladder_ends(face, *normal),
        };
        for (travel, spot, time) in exits {
            self.offer(Link { barred: fixture.barred, ..Link::new(travel, here, start, spot, time) }, 0.0);
        }
    }

    /// Where a pad throws a player, and where else the player can steer to.
    fn landings(&self, flight: Flight) -> Vec<(Travel, Spot<'a>, f64)> {
        let mut landings = Vec::from_iter(flight.land(self.probe).map(|spot| (Travel::JumpPad, spot, 250.0)));
        let is_served = |landings: &[(Travel, Spot, f64)], point: DVec3| {
            let mut offsets = landings.iter().map(|(_, spot, _)| spot.point - point);
            offsets.any(|offset| offset.z.abs() <= STEP && offset.length() < LANDING_SPACING)
        };
        let apex = flight.from.z + self.gravity.apex(flight.velocity.z);
        let mut tries = 0;
        for aim in self.aims(&flight) {
            if landings.len() > STEERED_LANDINGS || tries == STEERED_TRIES {
                break;
            }
            if !is_served(&landings, aim) {
                tries += 1;
                let landing = Flight { aim: Some(aim), ..flight }.land(self.probe);
                let landing = landing.filter(|spot| spot.point.distance(aim) < 2.0 * HALF_WIDTH);
                landings.extend(
                    landing.map(|spot| (Travel::JumpPad, spot, 300.0 + self.fall_penalty(apex, spot))),
                );
            }
        }
        landings
    }

    /// A point on each floor that is within steering of a flight, those that need the least first.
    fn aims(&self, flight: &Flight) -> Vec<DVec3> {
        let Flight { from, velocity, gravity, .. } = *flight;
        let descent = |height: f64| {
            let time = gravity.air_time(velocity.z, height - from.z)?;
            Some((from + (velocity * time).with_z(0.0).clamp_length_max(MAX_THROW)).with_z(height))
                .zip(Some(time))
        };
        let Some((lowest, _)) = descent(from.z - MAX_DESCENT) else { return Vec::new() };
        let arc: Bounds = [from + DVec3::Z * gravity.apex(velocity.z), lowest].into_iter().collect();
        let margin = Vec3::splat(MAX_STEERING as f32).with_z(0.0);
        let floors = self.probe.floors(Bounds { min: arc.min - margin, max: arc.max + margin });
        let mut aims: Vec<(f64, DVec3)> = floors
            .filter(|(place, _)| !place.area.contents.intersects(Contents::HARMFUL | Contents::LOW))
            .filter_map(|(_, floor)| {
                let centre = floor.polygon.centre();
                let (unsteered, time) = descent(centre.z)?;
                let edges = floor.edges().map(|edge| nearest(&edge, unsteered.truncate()));
                let closest = edges
                    .min_by(|a, b| a.distance_squared(unsteered).total_cmp(&b.distance_squared(unsteered)))?;
                let aim = closest.move_towards(centre, 2.0 * HALF_WIDTH);
                let effort = (aim - unsteered).truncate().length();
                let limit = (STEERING_SHARE * AIR_ACCELERATION * time * time / 2.0).min(MAX_STEERING);
                // Falling back beside the pad is no way to travel.
                let is_journey = aim.z > from.z + BARRIER || (aim - from).truncate().length() > MAX_STEERING;
                (effort < limit && is_journey).then_some((effort, aim))
            })
            .collect();
        aims.sort_by(|a, b| a.0.total_cmp(&b.0));
        aims.into_iter().map(|(_, aim)| aim).collect()
    }

    /// Over the top of a ladder, and away from its foot.
    fn ladder_ends(&self, face: &Winding, normal: DVec3) -> Vec<(Travel, Spot<'a>, f64)> {
        let (min, max) = extent(face);
        let top = face.centre().with_z(max.z + HOVER);
        let over = self
            .probe
            .trace(top + normal * OUTSET, top - normal * HALF_WIDTH + DVec3::Z * STEP, |_| false)
            .end;
        let head = self.probe.lower(over, STEP + BARRIER).spot();
        let foot = self.probe.lower(face.centre() + normal * (2.0 * LADDER_DEPTH), max.z - min.z).spot();
        let head =
            head.filter(|spot| spot.point.z > max.z - BARRIER).map(|spot| (Travel::Ladder, spot, 10.0));
        head.into_iter().chain(foot.map(|spot| (Travel::Walk, spot, 1.0))).collect()
    }
}
