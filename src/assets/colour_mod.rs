//! Changes that a shader makes to the colours of its vertices.

use base::Digester;
use glam::{Vec3, Vec4};

/// One `q3map_colorMod`, `q3map_alphaMod` or `q3map_*Gen const` line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColourMod {
    /// It changes alpha, by the first of its three numbers; otherwise red, green and blue.
    pub(super) alpha: bool,
    pub(super) change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    /// Sets the value, of which 1 is full.
    Set(Vec3),
    Scale(Vec3),
    /// Scales by the normal's dot product with `direction`, perhaps squared, with `range` stretched to 0..1.
    Facing {
        direction: Vec3,
        squared: bool,
        range: [f32; 2],
    },
}

impl ColourMod {
    /// The vertex's new colour, clamped and rounded down.
    pub fn apply(&self, normal: Vec3, colour: [u8; 4]) -> [u8; 4] {
        let old = Vec4::from(colour.map(f32::from));
        let (factor, base) = match self.change {
            Change::Set(value) => (value, Vec4::splat(255.0)),
            Change::Scale(factor) => (factor, old),
            Change::Facing { direction, squared, range: [low, high] } => {
                let facing = normal.dot(direction);
                let facing = if squared { facing * facing } else { facing };
                (Vec3::splat((facing - low) / (high - low)), old)
            }
        };
        let new =
            if self.alpha { old.with_w(base.w * factor.x) } else { (base.truncate() * factor).extend(old.w) };
        new.to_array().map(|channel| channel as u8)
    }

    pub(super) fn digest(&self, digester: &mut Digester) {
        digester.put(self.alpha);
        match self.change {
            Change::Set(value) => digester.put(0u8).put(value),
            Change::Scale(factor) => digester.put(1u8).put(factor),
            Change::Facing { direction, squared, range } => {
                digester.put(2u8).put(direction).put(squared).put(range)
            }
        };
    }
}
