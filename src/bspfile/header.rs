//! The start of a BSP file: which game it is for, and where its lumps lie.

use std::ops::Range;

use base::game::{GAMES, Game};
use base::{Code, Diagnostic};
use bytemuck::{Pod, Zeroable};

/// The lumps, numbered as the `LUMP_*` of the engine's `qfiles.h` are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lump {
    Entities = 0,
    Shaders = 1,
    Planes = 2,
    Nodes = 3,
    Leaves = 4,
    LeafSurfaces = 5,
    LeafBrushes = 6,
    Models = 7,
    Brushes = 8,
    BrushSides = 9,
    Vertices = 10,
    Indexes = 11,
    Fogs = 12,
    Surfaces = 13,
    Lightmaps = 14,
    Grid = 15,
    Visibility = 16,
    /// In RBSP and FBSP, the number in [`Grid`](Self::Grid) of each point. Quake Live keeps its advertisements here.
    GridArray = 17,
}

impl Lump {
    pub const COUNT: usize = 18;

    /// Every lump, by its number.
    pub const ALL: [Self; Self::COUNT] = [
        Self::Entities,
        Self::Shaders,
        Self::Planes,
        Self::Nodes,
        Self::Leaves,
        Self::LeafSurfaces,
        Self::LeafBrushes,
        Self::Models,
        Self::Brushes,
        Self::BrushSides,
        Self::Vertices,
        Self::Indexes,
        Self::Fogs,
        Self::Surfaces,
        Self::Lightmaps,
        Self::Grid,
        Self::Visibility,
        Self::GridArray,
    ];

    /// What messages call the contents of each lump, by its number.
    pub(crate) const NAMES: [&str; Self::COUNT] = [
        "entities",
        "shaders",
        "planes",
        "nodes",
        "leaves",
        "leaf surfaces",
        "leaf brushes",
        "models",
        "brushes",
        "brush sides",
        "vertices",
        "indexes",
        "fogs",
        "surfaces",
        "lightmaps",
        "light grid points",
        "PVS rows",
        "light grid indexes",
    ];

    /// What messages call its contents.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

/// The magic and version of the one format whose header ends before [`Lump::GridArray`].
const QUAKE3_FORMAT: ([u8; 4], u32) = (*b"IBSP", 46);

/// The engine's `dheader_t`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 4],
    version: u32,
    /// The offset and the length of each lump, in bytes.
    pub(crate) lumps: [[u32; 2]; Lump::COUNT],
}

/// The error for a BSP that has this `problem`.
pub fn damaged(problem: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Code::BadBsp, format!("the BSP is damaged: {problem}")).hint("compile the map again")
}

impl Header {
    /// Lays out lumps of these lengths one after another, each at a multiple of four bytes. A lump that is not
    /// listed is empty.
    pub fn new(game: &Game, lengths: impl IntoIterator<Item = (Lump, usize)>) -> Self {
        let mut header = Self { magic: game.magic, version: game.version, ..Self::zeroed() };
        let mut end = header.bytes().len();
        header.lumps = [[end as u32, 0]; Lump::COUNT];
        for (lump, length) in lengths {
            header.lumps[lump as usize] = [end as u32, length as u32];
            end = (end + length).next_multiple_of(4);
        }
        header
    }

    /// The header as it starts the file.
    pub fn bytes(&self) -> &[u8] {
        let is_short = (self.magic, self.version) == QUAKE3_FORMAT;
        &bytemuck::bytes_of(self)[..Self::entry_at(Lump::COUNT - usize::from(is_short))]
    }

    /// Where in the file the offset and the length of the lump with this `number` are.
    pub(crate) fn entry_at(number: usize) -> usize {
        std::mem::offset_of!(Self, lumps) + number * size_of::<[u32; 2]>()
    }

    /// The game is the first in the table whose files start as `bsp` does.
    pub(crate) fn read(bsp: &[u8]) -> Result<(Self, &'static Game), Diagnostic> {
        let games = GAMES.iter().copied().filter(|game| bsp.starts_with(&game.magic));
        let Some(nearest) = games.clone().next() else {
            let mut magics = Vec::new();
            for magic in GAMES.iter().map(|game| game.magic.escape_ascii().to_string()) {
                magics.extend((!magics.contains(&magic)).then_some(magic));
            }
            let (title, magics) = (GAMES[0].title, magics.join(" or "));
            let message = format!("this is not a {title} BSP: it does not start with {magics}");
            return Err(Diagnostic::error(Code::BadBsp, message));
        };
        let (mut header, held) = (Self::zeroed(), bsp.len().min(size_of::<Self>()));
        bytemuck::bytes_of_mut(&mut header)[..held].copy_from_slice(&bsp[..held]);
        if held < header.bytes().len() {
            return Err(damaged("it ends inside its header"));
        }
        let game = games.clone().find(|game| game.version == header.version).ok_or_else(|| {
            let (found, Game { title, version, .. }) = (header.version as i32, nearest);
            Diagnostic::error(Code::BadBsp, format!("this BSP is version {found}; {title}'s is {version}"))
        })?;
        if !game.has_styles() && !header.has_advertisements(bsp.len()) {
            header.lumps[Lump::GridArray as usize] = [0; 2];
        }
        Ok((header, game))
    }

    /// Whether the last entry of an IBSP is one. Wolfenstein's own compilers write version 47 without it, and put
    /// the first lump or a line of text in its place.
    fn has_advertisements(&self, file_size: usize) -> bool {
        let follows_header =
            |lump| self.place(lump).is_empty() || self.place(lump).start >= size_of::<Self>();
        self.bytes().len() == size_of::<Self>()
            && Lump::ALL.into_iter().all(follows_header)
            && self.place(Lump::GridArray).end <= file_size
    }

    /// Where in the file a lump lies.
    pub fn place(&self, lump: Lump) -> Range<usize> {
        let [start, length] = self.lumps[lump as usize].map(|number| number as usize);
        start..start.saturating_add(length)
    }

    /// The size of a file that ends with its last lump, padded to four bytes.
    pub fn file_size(&self, game: &Game) -> usize {
        // One renderer reads a page past the end of a lone lightmap.
        let pages = self.place(Lump::Lightmaps);
        let overread = if pages.len() == game.page_bytes() { pages.end + pages.len() } else { 0 };
        let ends = self.lumps.iter().map(|&[start, length]| start as usize + length as usize);
        ends.max().unwrap_or(0).next_multiple_of(4).max(overread)
    }
}
