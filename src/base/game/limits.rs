//! What a game's engine and code can hold.

/// The most of each thing that the engine, the game's code or its bots can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Brush models, counting the world.
    pub models: usize,
    pub fogs: usize,
    /// The parts into which area portals divide a map.
    pub areas: usize,
    /// Lightmaps in the BSP, and those in files that the engine finds by their numbers.
    pub lightmap_pages: usize,
    pub external_pages: usize,
    /// Different pairs of a shader and a lightmap page, each of which is a shader to the renderer.
    pub shader_pages: usize,
    /// Entities that a map may have in play at once.
    pub live_entities: usize,
    /// Different sounds that entities name, and likewise different models.
    pub media: usize,
    pub locations: usize,
    /// Bytes in the names of all sounds, models and locations.
    pub name_bytes: usize,
    /// Keys in one entity.
    pub entity_keys: usize,
    /// Bytes in the keys and values of one entity.
    pub entity_bytes: usize,
    /// Bytes of the entities' strings that the game keeps.
    pub pool_bytes: usize,
    /// Entities that the bot library reads.
    pub bot_entities: usize,
    /// Bytes in one key or value that the bot library reads.
    pub bot_string_bytes: usize,
    /// The game's code is Quake 3's, so we know which entities it spawns and what each needs. Otherwise the limits from
    /// `live_entities` to `name_bytes`, and `pool_bytes`, are not checked.
    pub spawns_as_quake3: bool,
    /// The engine collides with a patch through Quake 3's tables of facets and planes, which can overflow.
    pub has_patch_facets: bool,
    /// The engine drops a whole script whose braces do not pair up, as ioquake3 does.
    pub drops_broken_scripts: bool,
    /// The engine reads a shader's stages as Quake 3 does, so we know which it rejects.
    pub has_quake3_stages: bool,
}

impl Limits {
    /// Stands for a limit that an engine does not have.
    pub const NONE: usize = usize::MAX;

    /// The names by which a mod can change limits.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BY_NAME.iter().map(|(name, _)| *name)
    }

    pub(super) fn named(&mut self, name: &str) -> Option<&mut usize> {
        BY_NAME.iter().find(|(known, _)| *known == name).map(|(_, field)| field(self))
    }
}

type Field = fn(&mut Limits) -> &mut usize;

const BY_NAME: &[(&str, Field)] = &[
    ("models", |limits| &mut limits.models),
    ("fogs", |limits| &mut limits.fogs),
    ("areas", |limits| &mut limits.areas),
    ("lightmap-pages", |limits| &mut limits.lightmap_pages),
    ("external-pages", |limits| &mut limits.external_pages),
    ("live-entities", |limits| &mut limits.live_entities),
    ("media", |limits| &mut limits.media),
    ("locations", |limits| &mut limits.locations),
    ("name-bytes", |limits| &mut limits.name_bytes),
    ("entity-keys", |limits| &mut limits.entity_keys),
    ("entity-bytes", |limits| &mut limits.entity_bytes),
    ("pool-bytes", |limits| &mut limits.pool_bytes),
    ("bot-entities", |limits| &mut limits.bot_entities),
];
