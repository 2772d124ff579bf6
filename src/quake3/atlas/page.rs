//! The picture on one page, and its file.

use glam::UVec2;

use crate::tga::{MARK_PLACE, tga};

const MARK: &[u8] = b"hblm";

/// Luxels, row by row.
pub struct Picture {
    pub size: UVec2,
    pub luxels: Vec<[u8; 3]>,
    /// Whether each luxel has been painted. It is empty unless the rest are to be filled.
    is_painted: Vec<bool>,
}

impl Picture {
    pub fn new(size: UVec2, fill: bool) -> Self {
        let count = size.element_product() as usize;
        Self { size, luxels: vec![[0; 3]; count], is_painted: vec![false; if fill { count } else { 0 }] }
    }

    /// Paints `image`, whose rows are `width` long, from `corner` on. Only luxels that `is_read` marks are painted, or all if it
    /// is empty.
    pub fn paint(
        &mut self,
        image: &[[u8; 3]],
        width: usize,
        is_read: &[bool],
        corner: UVec2,
        is_turned: bool,
    ) {
        let [along, across] = if is_turned { [self.size.x as usize, 1] } else { [1, self.size.x as usize] };
        let first = (corner.y * self.size.x + corner.x) as usize;
        for (y, row) in image.chunks(width).enumerate() {
            let (start, marks) = (first + y * across, is_read.get(y * width..).unwrap_or_default());
            let slots = self.luxels[start..].iter_mut().step_by(along).zip(row);
            match marks {
                [] => slots.for_each(|(slot, &luxel)| *slot = luxel),
                _ => slots
                    .zip(marks)
                    .for_each(|((slot, &luxel), &is_read)| *slot = if is_read { luxel } else { *slot }),
            }
            let painted = self.is_painted.iter_mut().skip(start).step_by(along).take(width).enumerate();
            painted.for_each(|(x, is_painted)| *is_painted |= marks.get(x) != Some(&false));
        }
    }

    /// Gives each luxel that was not painted the colour of the nearest in its row, or else of the row before. A lossy
    /// format then has no sharp edges to smear into the charts.
    pub fn fill(&mut self) {
        let width = self.size.x as usize;
        for (row, marks) in self.is_painted.chunks(width).enumerate() {
            let painted = Vec::from_iter((0..width).filter(|&column| marks[column]));
            for column in (0..width).filter(|&column| !marks[column]) {
                let next = painted.partition_point(|&other| other < column);
                let beside =
                    painted[next.saturating_sub(1)..].iter().take(2).min_by_key(|it| it.abs_diff(column));
                let from = beside.map_or(row.saturating_sub(1) * width + column, |other| row * width + other);
                self.luxels[row * width + column] = self.luxels[from];
            }
        }
    }

    /// An uncompressed TGA whose top row is row 0. It is stored from the bottom, since Quake 3 reads no other order.
    pub fn tga(&self) -> Vec<u8> {
        let rows = self.luxels.chunks(self.size.x as usize).rev().map(<[_]>::as_flattened);
        let mut file = tga(self.size.as_u16vec2().into(), 3, rows);
        file[MARK_PLACE].copy_from_slice(MARK);
        file
    }
}

/// The name of an external page, in the folder that has the map's name.
pub fn page_name(number: u16) -> String {
    format!("lm_{number:04}.tga")
}

/// Whether the file that starts so is a page that hotbrush wrote.
pub fn is_own_page(start: &[u8]) -> bool {
    start.get(MARK_PLACE) == Some(MARK)
}
