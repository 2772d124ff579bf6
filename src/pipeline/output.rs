//! The files that a build makes, before they are published.

use std::borrow::Cow;
use std::sync::Arc;

use base::Diagnostic;
use doom3::monsters::SizeName;
use mapfile::standins;
use parking_lot::Mutex;

/// Every kind of file that a build makes. A map has at most one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputKind {
    Bsp,
    Portals,
    Aas,
    /// The way out of a map that leaks.
    Pointfile,
    Proc,
    Collision,
    /// The navigation of one size of Doom 3's monsters.
    Monsters(SizeName),
    /// The shaders that stand in for another game's art.
    StandIns,
    /// The same, as Doom 3's materials.
    DoomStandIns,
    /// The external lightmap with this number.
    Page(u16),
    /// The generated shaders that draw light styles and external pages.
    Script,
    /// The picture of the map from above, and the script that says what it covers.
    Minimap,
    MinimapScript,
}

/// The first line of the script that q3map2 writes in the same place.
const PEER_SCRIPT_HEADING: &[u8] = b"// Custom shader file for";

impl OutputKind {
    /// What the cache calls it. For a file that lies beside the BSP, that is its extension.
    pub fn tag(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::Bsp => "bsp",
            Self::Portals => "prt",
            Self::Aas => "aas",
            Self::Pointfile => "lin",
            Self::Proc => "proc",
            Self::Collision => "cm",
            Self::StandIns => standins::EXTENSION,
            Self::DoomStandIns => standins::DOOM_EXTENSION,
            Self::Script => "shader",
            Self::Minimap => "tga",
            Self::MinimapScript => "minimap",
            Self::Monsters(size) => return size.to_string().into(),
            Self::Page(number) => return number.to_string().into(),
        })
    }

    /// A tag out of the cache goes through this, so it can never stand for any other file.
    pub fn with_tag(tag: &str) -> Option<Self> {
        use OutputKind::*;
        let mut kinds = [
            Bsp,
            Portals,
            Aas,
            Pointfile,
            Proc,
            Collision,
            StandIns,
            DoomStandIns,
            Script,
            Minimap,
            MinimapScript,
        ]
        .into_iter();
        let numbered = || tag.parse().ok().map(Page).or_else(|| SizeName::new(tag.as_bytes()).map(Monsters));
        kinds.find(|kind| kind.tag() == tag).or_else(numbered)
    }

    /// Whether the map's name is part of what it holds.
    pub(crate) fn holds_name(self) -> bool {
        matches!(self, Self::Script | Self::MinimapScript)
    }

    /// Whether the file of this kind that is on disk holds work of the mapper's, such as real textures that were put
    /// in with the stand-ins.
    pub(crate) fn is_changed_by_hand(self, read: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        let is_generated: fn(&[u8]) -> bool = match self {
            Self::StandIns | Self::DoomStandIns => standins::is_intact,
            Self::Script => |old| {
                old.starts_with(quake3::SCRIPT_HEADING.trim_end().as_bytes())
                    || old.starts_with(PEER_SCRIPT_HEADING)
            },
            Self::Minimap | Self::MinimapScript => quake3::minimap::is_own,
            _ => return false,
        };
        // Git or an editor may have given a script other line ends, or a byte-order mark.
        read().is_some_and(|old| !old.is_empty() && !is_generated(base::without_byte_order_mark(&old)))
    }
}

/// It is shared, so that one BSP's checksum is worked out once.
pub type BspChecksum = Arc<Mutex<bspfile::Checksummer>>;

#[derive(Clone)]
pub struct File {
    pub kind: OutputKind,
    pub bytes: Arc<Vec<u8>>,
    /// For a bot file, the BSP whose checksum it has yet to be given. That takes as long as writing the BSP does, so
    /// it is put off until the two can go side by side.
    bsp: Option<(Arc<Vec<u8>>, BspChecksum)>,
}

impl File {
    pub fn new(kind: OutputKind, bytes: impl Into<Arc<Vec<u8>>>) -> Self {
        Self { kind, bytes: bytes.into(), bsp: None }
    }

    /// This bot file, for use with `bsp`.
    pub fn stamped_for(self, bsp: &Arc<Vec<u8>>, checksum: &BspChecksum) -> Self {
        Self { bsp: Some((bsp.clone(), checksum.clone())), ..self }
    }

    /// Whether [`content`](Self::content) has nothing left to do.
    pub fn is_ready(&self) -> bool {
        self.bsp.is_none()
    }

    /// The bytes as they go on disk.
    pub fn content(&self) -> Arc<Vec<u8>> {
        let mut content = self.bytes.clone();
        if let Some((bsp, checksum)) = &self.bsp {
            aas::set_checksum(&mut Arc::make_mut(&mut content)[..], checksum.lock().checksum(bsp));
        }
        content
    }

    /// Whether the two are one result. That is told without reading either, but for those that most edits leave equal.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let bsp = |file: &Self| file.bsp.as_ref().map(|(bsp, _)| Arc::as_ptr(bsp));
        let is_equal = || {
            matches!(self.kind, OutputKind::Page(_) | OutputKind::Script | OutputKind::Minimap)
                && self.bytes == other.bytes
        };
        (Arc::ptr_eq(&self.bytes, &other.bytes) || is_equal()) && bsp(self) == bsp(other)
    }
}

/// Files, and the warnings that go with them.
#[derive(Clone)]
pub struct Outputs {
    /// The largest comes first.
    pub files: Vec<File>,
    pub warnings: Vec<Diagnostic>,
}

pub fn kinds_of(files: &[File]) -> Vec<OutputKind> {
    files.iter().map(|file| file.kind).collect()
}

pub fn find(files: &[File], kind: OutputKind) -> Option<&File> {
    files.iter().find(|file| file.kind == kind)
}
