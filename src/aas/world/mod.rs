//! What bots need from a BSP: the volumes that stop or affect a player, and the entities that move or attract one.
//!
//! Everything is named by its content and sorted by that name, so a compiler's order of brushes, planes and
//! shaders leaves no trace. Light, textures, draw surfaces and the BSP's own tree are not read.

mod collision;
mod entities;
mod features;

use base::Code;
use glam::DVec3;
use rustc_hash::{FxHashMap, FxHashSet};

use self::collision::{Collider, Collision};
use self::entities::Entity;
use self::features::barred_teams;
pub use self::features::{Action, Goal, GoalKind, Motion, Platform, Trigger};
use crate::contents::Contents;
use crate::hull::Hull;
use crate::player::{Gravity, Player};
use crate::space::CellId;
use base::game::{GAMES, Game, contents as brush};
use base::geometry::{Bounds, Plane};
use base::{Diagnostic, Digest, Digester};
use bspfile::{Entities, Lumps, damaged};

const BLOCKS_BOTS: u32 = brush::SOLID | brush::PLAYER_CLIP | brush::BOT_CLIP;
const LIQUIDS: [(u32, Contents); 3] =
    [(brush::WATER, Contents::WATER), (brush::LAVA, Contents::LAVA), (brush::SLIME, Contents::SLIME)];
/// Contents that count as soon as the player's box touches them.
const MARKS: [(u32, Contents); 6] = [
    (brush::LAVA, Contents::LAVA),
    (brush::SLIME, Contents::SLIME),
    (brush::DO_NOT_ENTER, Contents::DO_NOT_ENTER),
    (brush::CLUSTER_PORTAL | brush::AREA_PORTAL, Contents::CLUSTER_PORTAL),
    (brush::NOT_TEAM_1, Contents::NOT_TEAM_1),
    (brush::NOT_TEAM_2, Contents::NOT_TEAM_2),
];
/// How far a ladder's area stands out from it, in units.
pub const LADDER_DEPTH: f64 = 8.0;
/// A side is climbed only if its normal's z is within this of level.
const LADDER_LEAN: f64 = 0.1;
/// Volumes, each counted once for every cell that it reaches. This bounds memory; a large map has some ten thousand.
const MAX_PIECES: usize = 4_000_000;

#[derive(Clone, Debug)]
pub enum Shape {
    /// A box, less what is in front of any of `slants`.
    Brush { min: DVec3, max: DVec3, slants: Vec<Plane> },
    /// Control points, row by row.
    Patch { width: usize, points: Vec<DVec3> },
}

/// What a volume does to the space inside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Solid,
    /// The player swims once the origin is inside.
    Liquid(Contents),
    Mark(Contents),
    Trigger(Digest, Contents),
}

#[derive(Clone, Debug)]
pub struct Volume {
    pub digest: Digest,
    /// Every player origin that touches it is in here.
    pub bounds: Bounds,
    pub shape: Shape,
    pub role: Role,
}

impl Shape {
    fn digest(&self) -> Digest {
        match self {
            Self::Brush { min, max, slants } => {
                Digester::default().put([*min, *max]).put_all(slants).finish()
            }
            Self::Patch { width, points } => Digester::default().put(*width as u64).put_all(points).finish(),
        }
    }

    fn reach(&self, player: &Player) -> Bounds {
        let Bounds { min, max } = match self {
            Self::Brush { min, max, .. } => [*min, *max].into_iter().collect(),
            Self::Patch { points, .. } => points.iter().copied().collect(),
        };
        let side = DVec3::splat(player.half_width);
        Bounds {
            min: min - side.with_z(player.standing_top).as_vec3(),
            max: max + side.with_z(player.legs).as_vec3(),
        }
    }
}

/// The part of a map that its navigation depends on.
#[derive(Debug)]
pub struct World {
    pub(super) volumes: Vec<Volume>,
    pub(super) triggers: Vec<Trigger>,
    pub(super) platforms: Vec<Platform>,
    pub(super) goals: Vec<Goal>,
    pub(super) gravity: Gravity,
    pub(super) player: Player,
}

/// Other formats belong to games whose bots read another file, or none, and whose content bits mean other things.
fn check_format(&Game { magic, version, .. }: &Game) -> Result<(), Diagnostic> {
    if GAMES.iter().any(|game| game.has_bots && (game.magic, game.version) == (magic, version)) {
        return Ok(());
    }
    let message = format!(
        "this BSP is {} {version}, and the games of that format cannot use Quake 3's .aas, the only kind that hotbrush writes",
        magic.escape_ascii()
    );
    Err(Diagnostic::error(Code::BadBsp, message)
        .hint("leave out the aas stage, or use that game's own tool for bots"))
}

impl World {
    /// Reads a BSP from any compiler, for Quake 3's player.
    pub fn read(bsp: &[u8]) -> Result<Self, Diagnostic> {
        let (lumps, player) = (Lumps::read(bsp)?, Player::QUAKE3);
        check_format(lumps.game)?;
        let collision = Collision::new(&lumps)?;
        let entities = Entities::read(&lumps)?;
        let entities: Vec<_> = entities.iter().map(Entity).collect();
        let worldspawn = entities.first().ok_or_else(|| damaged("it has no entities"))?;
        let gravity =
            worldspawn.number("gravity").filter(|&gravity| gravity >= 1.0).map_or(Gravity::NORMAL, Gravity);
        let targets = Targets::new(&entities);
        // What a `target_give` hands out never appears in the map, so mappers put it anywhere.
        let givers = entities.iter().copied().filter(|entity| entity.class() == b"target_give");
        let gifts: FxHashSet<_> =
            givers.flat_map(|giver| targets.of(giver)).map(|gift| gift.text("targetname")).collect();
        let placed = entities.iter().copied().filter(|entity| !gifts.contains(entity.text("targetname")));
        let goals = placed.filter_map(Goal::new).collect();
        let mut world =
            Self { volumes: Vec::new(), triggers: Vec::new(), platforms: Vec::new(), goals, gravity, player };

        world.add_scenery(collision.colliders(0, DVec3::ZERO)?);
        for &entity in entities.iter().skip(1) {
            if let Some(model) = entity.model() {
                world.add_model(entity, model, &collision, &targets)?;
            }
        }
        world.volumes.sort_by_cached_key(|volume| volume.digest);
        world.volumes.dedup_by_key(|volume| volume.digest);
        world.check_size()?;
        world.triggers.sort_by_cached_key(Trigger::digest);
        world.platforms.sort_by_cached_key(Platform::digest);
        world.goals.sort_by_cached_key(Goal::digest);
        Ok(world)
    }

    /// Worlds with equal digests have the same navigation and warnings.
    pub fn digest(&self) -> Digest {
        let volumes = self.volumes.iter().map(|volume| volume.digest);
        let ways =
            self.triggers.iter().map(Trigger::digest).chain(self.platforms.iter().map(Platform::digest));
        volumes.chain(ways).chain(self.goals.iter().map(Goal::digest)).sum::<Digest>().and(self.gravity.0)
    }

    fn check_size(&self) -> Result<(), Diagnostic> {
        let mut pieces = self.volumes.iter().flat_map(|volume| CellId::under(volume.bounds));
        if pieces.nth(MAX_PIECES).is_none() {
            return Ok(());
        }
        let message =
            format!("the map is too large for bots: their grid cuts it into over {MAX_PIECES} pieces");
        Err(Diagnostic::error(Code::TooLargeForBots, message)
            .hint("shrink the brushes that reach far outside the map, or leave out the aas stage"))
    }

    fn add_model(
        &mut self,
        entity: Entity,
        model: i32,
        collision: &Collision,
        targets: &Targets,
    ) -> Result<(), Diagnostic> {
        let bounds = collision.model_bounds(model, entity.origin())?;
        let colliders = collision.colliders(model, entity.origin())?;
        match entity.class() {
            b"func_static" => self.add_scenery(colliders),
            b"func_door" => self.add_brushes(colliders, Role::Mark(Contents::door(model as u8))),
            b"func_plat" => self.platforms.push(Platform::lift(entity, model, bounds)),
            b"func_bobbing" => self.platforms.push(Platform::bobbing(entity, model, bounds)),
            // The flag makes it start switched off.
            b"trigger_hurt" if !entity.flag(1) => self.add_brushes(colliders, Role::Mark(Contents::LAVA)),
            _ => {
                let id: Digest = colliders.iter().map(|collider| collider.shape.digest()).sum();
                let actions = targets.actions(entity, bounds.centre().as_dvec3(), self.gravity, &self.player);
                if let Some(contents) = actions.iter().map(Action::contents).reduce(Contents::union) {
                    let (bounds, barred) = (
                        colliders.iter().map(|collider| collider.shape.reach(&self.player)).collect(),
                        barred_teams(entity),
                    );
                    self.triggers.extend(actions.into_iter().map(|action| Trigger {
                        id,
                        bounds,
                        barred,
                        action,
                    }));
                    self.add_brushes(colliders, Role::Trigger(id, contents));
                }
            }
        }
        Ok(())
    }

    fn add_scenery(&mut self, colliders: Vec<Collider>) {
        for Collider { contents, shape, ladders } in colliders {
            let among = |table: &[(u32, Contents)]| -> Contents {
                table.iter().filter(|(flags, _)| contents & flags != 0).map(|&(_, found)| found).collect()
            };
            let is_patch = matches!(shape, Shape::Patch { .. });
            if contents & BLOCKS_BOTS != 0 && !(is_patch && contents & brush::NO_BOT_CLIP != 0) {
                ladders.iter().for_each(|side| self.add_ladder(&shape, side));
                self.add(shape, Role::Solid);
            } else if !is_patch {
                let (liquid, mark) = (among(&LIQUIDS), among(&MARKS));
                if !liquid.is_empty() {
                    self.add(shape.clone(), Role::Liquid(liquid));
                }
                if !mark.is_empty() {
                    self.add(shape, Role::Mark(mark));
                }
            }
        }
    }

    /// A ladder's space is its brush, moved out from the side that is climbed.
    fn add_ladder(&mut self, brush: &Shape, side: &Plane) {
        let Shape::Brush { min, max, slants } = brush else { return };
        let face = Hull::brush(*min, *max, slants)
            .around_player(&self.player)
            .standing(&self.player)
            .face_towards(side.normal);
        let Some(face) = face.filter(|_| side.normal.z.abs() < LADDER_LEAN) else { return };
        let shift = side.normal.with_z(0.0) * LADDER_DEPTH;
        let slants = slants.iter().map(|slant| slant.translated(shift)).collect();
        let shape = Shape::Brush { min: min + shift, max: max + shift, slants };
        let (id, action) = (shape.digest(), Action::Climb { face, normal: side.normal });
        self.triggers.push(Trigger {
            id,
            bounds: shape.reach(&self.player),
            barred: Contents::empty(),
            action,
        });
        self.add(shape, Role::Trigger(id, Contents::LADDER));
    }

    fn add_brushes(&mut self, colliders: Vec<Collider>, role: Role) {
        let brushes = colliders
            .into_iter()
            .map(|collider| collider.shape)
            .filter(|shape| matches!(shape, Shape::Brush { .. }));
        brushes.for_each(|shape| self.add(shape, role));
    }

    fn add(&mut self, shape: Shape, role: Role) {
        self.volumes.push(Volume::new(shape, role, &self.player));
    }
}

impl Volume {
    pub fn new(shape: Shape, role: Role, player: &Player) -> Self {
        let digest = match role {
            Role::Solid => shape.digest(),
            Role::Liquid(contents) => shape.digest().and([0, contents.bits()]),
            Role::Mark(contents) => shape.digest().and([1, contents.bits()]),
            Role::Trigger(id, contents) => shape.digest().and(id).and(contents.bits()),
        };
        Self { digest, bounds: shape.reach(player), shape, role }
    }
}

/// Entities by their `targetname`, in which case does not count.
struct Targets<'a>(FxHashMap<Vec<u8>, Vec<Entity<'a>>>);

impl<'a> Targets<'a> {
    fn new(entities: &[Entity<'a>]) -> Self {
        let mut named = FxHashMap::<_, Vec<_>>::default();
        for &entity in entities.iter().filter(|entity| !entity.text("targetname").is_empty()) {
            named.entry(entity.text("targetname").to_ascii_lowercase()).or_default().push(entity);
        }
        Self(named)
    }

    fn of(&self, entity: Entity) -> impl Iterator<Item = Entity<'a>> {
        self.0.get(&entity.text("target").to_ascii_lowercase()).into_iter().flatten().copied()
    }

    /// What touching `trigger` may do to a player: the game picks among several targets at random.
    fn actions(&self, trigger: Entity, centre: DVec3, gravity: Gravity, player: &Player) -> Vec<Action> {
        let teleport = |destination: Entity| Action::teleport(destination, player);
        let relayed = |relay: Entity| match relay.class() {
            b"target_teleporter" => self.of(relay).map(teleport).collect(),
            b"target_push" if relay.text("target").is_empty() => {
                let speed = relay.number("speed").filter(|&speed| speed != 0.0).unwrap_or(1000.0);
                vec![Action::Push { velocity: relay.move_direction() * speed }]
            }
            b"target_push" => {
                self.of(relay).filter_map(|to| Action::lob(relay.origin(), to, gravity)).collect()
            }
            _ => Vec::new(),
        };
        match trigger.class() {
            // The flag reserves it for spectators.
            b"trigger_teleport" if !trigger.flag(1) => self.of(trigger).map(teleport).collect(),
            b"trigger_push" => self.of(trigger).filter_map(|to| Action::lob(centre, to, gravity)).collect(),
            b"trigger_multiple" => self.of(trigger).flat_map(relayed).collect(),
            _ => Vec::new(),
        }
    }
}
