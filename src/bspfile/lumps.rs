//! The one checked reader: the lumps of a file in memory, as records that are copied out when asked for.

use std::marker::PhantomData;
use std::ops::Range;

use base::Diagnostic;
use base::game::Game;
use bytemuck::Pod;

use crate::header::{Header, Lump, damaged};
use crate::records::{FogRecord, Run, ShaderRecord};
use crate::styled::{Styled, SurfaceRecord};

/// A BSP whose header is sound, and whose lumps all lie within it.
#[derive(Clone, Copy)]
pub struct Lumps<'a> {
    /// The first game whose files have this magic and version.
    pub game: &'static Game,
    header: Header,
    bsp: &'a [u8],
}

impl<'a> Lumps<'a> {
    /// The game cannot load a file that is cut short, so this refuses one even if the lump would not be read.
    pub fn read(bsp: &'a [u8]) -> Result<Self, Diagnostic> {
        let (header, game) = Header::read(bsp)?;
        for (name, [start, length]) in Lump::NAMES.into_iter().zip(header.lumps) {
            if u64::from(start) + u64::from(length) > bsp.len() as u64 {
                return Err(damaged(format!("its {name} run past the end of the file")));
            }
        }
        Ok(Self { game, header, bsp })
    }

    pub fn bytes(&self, lump: Lump) -> &'a [u8] {
        &self.bsp[self.header.place(lump)]
    }

    /// A lump as records of type `T`, of which it must hold a whole number.
    pub fn records<T: Pod>(&self, lump: Lump) -> Result<Records<'a, T>, Diagnostic> {
        let (name, bytes) = (Lump::NAMES[lump as usize], self.bytes(lump));
        if !bytes.len().is_multiple_of(size_of::<T>()) {
            return Err(damaged(format!("its {name} end in the middle of a record")));
        }
        Ok(Records { name, bytes, record: PhantomData })
    }

    /// A lump whose records differ between formats, in the form that holds any of them.
    pub fn styled<T: Styled>(&self) -> Result<Vec<T>, Diagnostic> {
        Ok(match self.game.has_styles() {
            true => self.records(T::LUMP)?.to_vec(),
            false => self.records::<T::Plain>(T::LUMP)?.iter().map(T::from).collect(),
        })
    }

    pub fn has_vis(&self) -> bool {
        !self.bytes(Lump::Visibility).is_empty()
    }

    /// Whether a light stage has run. If the pages are external and there is no grid, only the surfaces tell.
    pub fn has_light(&self) -> bool {
        let names_a_page = |surfaces: Vec<SurfaceRecord>| surfaces.iter().any(|it| it.pages[0] >= 0);
        [Lump::Lightmaps, Lump::Grid].into_iter().any(|lump| !self.bytes(lump).is_empty())
            || self.styled().is_ok_and(names_a_page)
    }

    /// A new file, in which the `changed` lumps take the place of this one's. The entities come last.
    pub fn with(&self, changed: &[(Lump, Vec<u8>)]) -> Vec<u8> {
        let content = |lump| changed.iter().find(|it| it.0 == lump).map_or(self.bytes(lump), |it| &it.1);
        let mut order = Lump::ALL;
        order.sort_by_key(|&lump| (lump == Lump::Entities, self.header.place(lump).start));
        let header = Header::new(self.game, order.map(|lump| (lump, content(lump).len())));
        let mut file = vec![0; header.file_size(self.game)];
        file[..header.bytes().len()].copy_from_slice(header.bytes());
        order.into_iter().for_each(|lump| file[header.place(lump)].copy_from_slice(content(lump)));
        file
    }

    /// The entity lump, up to its terminating zero.
    pub fn entity_text(&self) -> &'a [u8] {
        until_zero(self.bytes(Lump::Entities))
    }

    /// The names of the shaders of surfaces and fogs, sorted and each once. The renderer loads no others.
    pub fn drawn_shaders(&self) -> Result<Vec<&'a [u8]>, Diagnostic> {
        const NAME_BYTES: usize = size_of::<crate::records::Name>();
        let (shaders, fogs) =
            (self.records::<ShaderRecord>(Lump::Shaders)?, self.records::<FogRecord>(Lump::Fogs)?);
        let mut names: Vec<_> = (0..fogs.count()).map(|fog| &fogs.bytes_at(fog)[..NAME_BYTES]).collect();
        for surface in self.styled::<SurfaceRecord>()? {
            names.push(&shaders.bytes_at(shaders.range([surface.shader, 1])?.start)[..NAME_BYTES]);
        }
        names.iter_mut().for_each(|name| *name = until_zero(name));
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}

pub(crate) fn until_zero(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// The records of one lump. They need not be aligned in the file.
#[derive(Clone, Copy)]
pub struct Records<'a, T> {
    name: &'static str,
    bytes: &'a [u8],
    record: PhantomData<T>,
}

impl<'a, T: Pod> Records<'a, T> {
    pub fn count(&self) -> usize {
        self.bytes.len() / size_of::<T>()
    }

    /// The numbers of a run of records that another record names. An empty run may start anywhere.
    #[inline]
    pub fn range(&self, [first, count]: Run) -> Result<Range<usize>, Diagnostic> {
        if count == 0 {
            Ok(0..0)
        } else if u64::from(first) + u64::from(count) > self.count() as u64 {
            Err(self.overrun(first as i32, count as i32))
        } else {
            Ok(first as usize..first as usize + count as usize)
        }
    }

    /// The numbers are signed, as the engine has them.
    #[cold]
    fn overrun(&self, first: i32, count: i32) -> Diagnostic {
        damaged(format!("it asks for {count} from number {first} of its {} {}", self.count(), self.name))
    }

    /// The record that another names by `number`.
    #[inline]
    pub fn get(&self, number: u32) -> Result<T, Diagnostic> {
        Ok(self.at(self.range([number, 1])?.start))
    }

    /// The record at a number from [`range`](Self::range). Any other may panic.
    #[inline]
    pub fn at(&self, number: usize) -> T {
        bytemuck::pod_read_unaligned(self.bytes_at(number))
    }

    #[inline]
    fn bytes_at(&self, number: usize) -> &'a [u8] {
        &self.bytes[number * size_of::<T>()..][..size_of::<T>()]
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + use<'a, T> {
        self.bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn to_vec(&self) -> Vec<T> {
        bytemuck::pod_collect_to_vec(self.bytes)
    }
}
