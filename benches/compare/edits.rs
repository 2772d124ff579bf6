//! Seven kinds of edit, made at seeded random places where they show, and where they neither leak the map nor
//! bury an entity. Each is made to the original map, whose BSP tells where there is room.

use fastrand::Rng;
use glam::DVec3;

use crate::outline::{Brush, Outline};
use crate::support::{self, Bsp, Entity, Syntax, contents};

/// Places to try before deciding that a map has none for a kind of edit.
const ATTEMPTS: usize = 2000;

/// No brush is put nearer than this to an entity, in units.
const CLEARANCE: f64 = 24.0;

/// Half the side of the structural cube that is added, in units.
const CUBE: f64 = 16.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    MoveItem,
    ChangeLight,
    MoveLight,
    Retexture,
    MoveDetail,
    DeleteDetail,
    AddStructure,
}

pub const KINDS: [(Kind, &str); 7] = [
    (Kind::MoveItem, "move an item"),
    (Kind::ChangeLight, "change a light"),
    (Kind::MoveLight, "move a light"),
    (Kind::Retexture, "retexture a brush"),
    (Kind::MoveDetail, "move a detail brush"),
    (Kind::DeleteDetail, "delete a detail brush"),
    (Kind::AddStructure, "add a structural brush"),
];

pub struct Editor<'a> {
    map: Outline<'a>,
    bsp: &'a Bsp,
    /// The shaders that are lightmapped and simply solid.
    plain: Vec<&'a str>,
    random: Rng,
}

impl<'a> Editor<'a> {
    pub fn new(text: &'a str, bsp: &'a Bsp, seed: u64) -> Self {
        let lightmapped = bsp.surfaces.iter().filter(|surface| surface.page >= 0);
        let mut plain: Vec<_> = lightmapped
            .map(|surface| &bsp.shaders[surface.shader as usize])
            .filter(|shader| shader.surface == 0 && shader.contents & !contents::DETAIL == contents::SOLID)
            .map(|shader| shader.name.short())
            .filter(|name| !name.starts_with("models/"))
            .collect();
        plain.sort_unstable();
        plain.dedup();
        Self { map: Outline::read(text), bsp, plain, random: Rng::with_seed(seed) }
    }

    /// The map after one edit of this kind, if it has a place for one.
    pub fn edit(&mut self, kind: Kind) -> Option<String> {
        (0..ATTEMPTS).find_map(|_| match kind {
            Kind::MoveItem => self.move_entity(is_item, 15),
            Kind::ChangeLight => self.change_light(),
            Kind::MoveLight => self.move_entity(is_light, 2),
            Kind::Retexture => self.retexture(),
            Kind::MoveDetail => self.move_detail(),
            Kind::DeleteDetail => {
                let (index, _) = self.visible_brush(Brush::is_detail)?;
                Some(self.map.with(self.map.brushes[index].lines.clone(), ""))
            }
            Kind::AddStructure => self.add_structure(),
        })
    }

    fn move_entity(&mut self, wanted: fn(&Entity) -> bool, half_size: i32) -> Option<String> {
        let (index, from) = self.entity(wanted)?;
        let to @ DVec3 { x, y, z } = from + self.step(4);
        let is_clear = self.bsp.trace(from, to, [half_size; 3], contents::SOLID).is_none();
        (is_clear && self.bsp.is_open(to))
            .then(|| self.map.with_key(index, "origin", &format!("{x} {y} {z}")))
    }

    fn change_light(&mut self) -> Option<String> {
        let (index, _) = self.entity(is_light)?;
        let light = &self.map.entities[index].0;
        let key = if light.get("_light").is_some() { "_light" } else { "light" };
        let old: f64 = light.get(key).map_or(Some(300.0), |value| value.parse().ok())?;
        Some(self.map.with_key(index, key, &(old * (1.25 + self.random.f64() / 2.0)).ceil().to_string()))
    }

    fn retexture(&mut self) -> Option<String> {
        let (index, old) = self.visible_brush(|_| true)?;
        let new = *self.random.choice(&self.plain).filter(|new| !new.eq_ignore_ascii_case(old))?;
        let brush = &self.map.brushes[index];
        let text = self.map.rewritten(brush, |face| {
            let at = face.shader_index();
            face.rest[at] = if face.shader() == old { new } else { face.shader() };
        });
        Some(self.map.with(brush.lines.clone(), &text))
    }

    fn move_detail(&mut self) -> Option<String> {
        let ((index, _), step) = (self.visible_brush(Brush::is_detail)?, self.step(2));
        let brush = &self.map.brushes[index];
        let text = self.map.rewritten(brush, |face| face.points = face.points.map(|point| point + step));
        let buries = self.origins().any(|origin| brush.holds(origin - step, CLEARANCE));
        (!buries).then(|| self.map.with(brush.lines.clone(), &text))
    }

    /// Stands a cube on the floor near an item.
    fn add_structure(&mut self) -> Option<String> {
        let (_, item) = self.entity(is_item)?;
        let above = (item + self.step(24) + DVec3::Z * CUBE).round();
        let floor = self.bsp.trace(above, above - DVec3::Z * 128.0, [CUBE; 3], contents::SOLID)?;
        let centre = floor.position.round();
        let buries = self.origins().any(|origin| origin.abs_diff_eq(centre, CUBE + CLEARANCE));
        if floor.normal != DVec3::Z || buries || !self.bsp.is_open(centre) {
            return None;
        }
        let last = self.map.brushes.last()?;
        let syntax = match last.faces[0].rest[..] {
            ["(", ..] => Syntax::BrushPrimitives,
            [_, "[", ..] => Syntax::Valve220,
            _ => Syntax::Axial,
        };
        let cube =
            support::Brush::cuboid(centre - CUBE, centre + CUBE).shader(self.random.choice(&self.plain)?);
        Some(self.map.with(last.lines.end..last.lines.end, &cube.text(syntax)))
    }

    /// A level move, of up to `most` steps of the editors' 8-unit grid along each axis.
    fn step(&mut self, most: i32) -> DVec3 {
        let [x, y] = [1, 0].map(|least| self.random.i32(least..=most) * [-8, 8][self.random.usize(..2)]);
        DVec3::new(x.into(), y.into(), 0.0)
    }

    fn origins(&self) -> impl Iterator<Item = DVec3> {
        self.map.entities.iter().filter_map(|(entity, _)| entity.vector("origin"))
    }

    /// A random entity that is in the open, and where it is.
    fn entity(&mut self, wanted: fn(&Entity) -> bool) -> Option<(usize, DVec3)> {
        let entities = self.map.entities.iter().enumerate().filter(|(_, (entity, _))| wanted(entity));
        let (index, (entity, _)) = self.random.choice(entities.collect::<Vec<_>>())?;
        Some((index, entity.vector("origin").filter(|&origin| self.bsp.is_open(origin))?))
    }

    /// A random brush, and a plain shader with which it is drawn.
    fn visible_brush(&mut self, wanted: fn(&Brush<'a>) -> bool) -> Option<(usize, &'a str)> {
        let index = self.random.choice(0..self.map.brushes.len())?;
        let brush = Some(&self.map.brushes[index]).filter(|brush| wanted(brush))?;
        let face = brush.faces.iter().find(|face| {
            let shader = face.shader().to_lowercase();
            let is_drawn = |middle| self.bsp.shaders_at(middle).contains(&shader.as_str());
            self.plain.contains(&shader.as_str()) && brush.middle_of(face).is_some_and(is_drawn)
        })?;
        Some((index, face.shader()))
    }
}

fn is_item(entity: &Entity) -> bool {
    ["item_", "weapon_", "ammo_"].iter().any(|prefix| entity.classname().starts_with(prefix))
}

fn is_light(entity: &Entity) -> bool {
    entity.classname() == "light"
}
