//! A map as a value: put together with `with`, edited through its fields, written by `to_string`.

use std::fmt::Display;

use glam::DVec3;

use super::{Brush, Patch, Point, Side, walls};

/// How brush faces are written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Axial,
    Valve220,
    BrushPrimitives,
}

#[derive(Clone, Debug)]
pub struct Map {
    pub world: Entity,
    /// The first is entity 1.
    pub entities: Vec<Entity>,
    pub syntax: Syntax,
}

impl Map {
    /// Nothing but a worldspawn.
    pub fn empty() -> Self {
        Self { world: Entity::new("worldspawn"), entities: Vec::new(), syntax: Syntax::Axial }
    }

    /// One sealed box with a spawn point.
    pub fn room(min: [i32; 3], max: [i32; 3]) -> Self {
        Self::rooms(&[[min, max]])
    }

    /// Sealed boxes, open to each other where they touch. A spawn point stands 24 units from the lowest corner
    /// of the first.
    pub fn rooms(rooms: &[[[i32; 3]; 2]]) -> Self {
        let spawn =
            Entity::new("info_player_deathmatch").at(rooms[0][0].xyz() + DVec3::new(24.0, 24.0, 25.0));
        Self::empty().with(walls(rooms)).with(spawn)
    }

    pub fn with(mut self, part: impl Part) -> Self {
        part.add_to(&mut self);
        self
    }

    /// Sets a key of the worldspawn.
    pub fn key(mut self, key: &str, value: impl Display) -> Self {
        self.world.set(key, value);
        self
    }

    /// Puts `shader` on one side of each world brush so far: `Top` for floors, `Bottom` for ceilings.
    pub fn faces(mut self, side: Side, shader: &str) -> Self {
        self.world.brushes = self.world.brushes.into_iter().map(|brush| brush.face(side, shader)).collect();
        self
    }

    pub fn syntax(self, syntax: Syntax) -> Self {
        Self { syntax, ..self }
    }
}

/// What a map can be given. Brushes and patches join the world.
pub trait Part {
    fn add_to(self, map: &mut Map);
}

impl Part for Brush {
    fn add_to(self, map: &mut Map) {
        map.world.brushes.push(self);
    }
}

impl Part for Patch {
    fn add_to(self, map: &mut Map) {
        map.world.patches.push(self);
    }
}

impl Part for Entity {
    fn add_to(self, map: &mut Map) {
        map.entities.push(self);
    }
}

impl<T: Part> Part for Vec<T> {
    fn add_to(self, map: &mut Map) {
        self.into_iter().for_each(|part| part.add_to(map));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Entity {
    pub keys: Vec<(String, String)>,
    pub brushes: Vec<Brush>,
    /// Written after the brushes.
    pub patches: Vec<Patch>,
}

impl Entity {
    pub fn new(classname: &str) -> Self {
        Self::default().key("classname", classname)
    }

    pub fn key(mut self, key: &str, value: impl Display) -> Self {
        self.set(key, value);
        self
    }

    pub fn at(self, origin: impl Point) -> Self {
        let DVec3 { x, y, z } = origin.xyz();
        self.key("origin", format!("{x} {y} {z}"))
    }

    pub fn brush(mut self, brush: Brush) -> Self {
        self.brushes.push(brush);
        self
    }

    pub fn patch(mut self, patch: Patch) -> Self {
        self.patches.push(patch);
        self
    }

    pub fn set(&mut self, key: &str, value: impl Display) {
        match self.keys.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value.to_string(),
            None => self.keys.push((key.into(), value.to_string())),
        }
    }

    /// Like the game, ignores the case of keys and takes the first of two.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.keys.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.as_str())
    }

    /// A key that holds three numbers.
    pub fn vector(&self, key: &str) -> Option<DVec3> {
        let mut numbers = self.get(key)?.split_whitespace().map(|number| number.parse().ok());
        Some(DVec3::new(numbers.next()??, numbers.next()??, numbers.next()??))
    }

    pub fn classname(&self) -> &str {
        self.get("classname").unwrap_or_default()
    }
}

/// A white point light.
pub fn light(origin: impl Point, intensity: i32) -> Entity {
    Entity::new("light").at(origin).key("light", intensity)
}
