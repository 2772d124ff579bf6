//! Quake 3 Arena, OpenArena and Quake Live.

use super::flags::{CompileFlags, NONE, SurfaceParm, contents as c, finish, marks, surface as s, volume};
use super::{EngineKeywords, Game, Install, LightScales, Limits, Menu, Minimap, MinimapMode};

/// The row of Quake 3 Arena.
pub static QUAKE3: Game = Game {
    name: "quake3",
    title: "Quake 3",
    magic: *b"IBSP",
    version: 46,
    lightmap_size: 128,
    default_contents: c::SOLID,
    player_clip: c::PLAYER_CLIP,
    surface_parms: &[PARMS, DEFRAG_PARMS],
    materials: None,
    bevel_surface: UNDERFOOT | s::NO_OVERBOUNCE,
    limits: Limits {
        // The last two of the engine's 256 handles stand for boxes and capsules.
        models: 254,
        fogs: 31,
        areas: 256,
        // Of the renderer's 2048 images, this leaves some hundreds for textures.
        lightmap_pages: 1536,
        external_pages: 1536,
        shader_pages: 16384,
        // `G_Spawn` has 1022 slots, of which clients take 64 and the body queue 8.
        live_entities: 950,
        // The first of the 256 configstrings for sounds, and for models, stands for none.
        media: 255,
        // Locations take the configstrings from 609 to the last, 1023.
        locations: 415,
        // This is the client's `MAX_GAMESTATE_CHARS`, of which the server's own settings take a varying share.
        name_bytes: 16000,
        // These are `MAX_SPAWN_VARS` and `MAX_SPAWN_VARS_CHARS`.
        entity_keys: 64,
        entity_bytes: 4096,
        // The pool of `G_Alloc`, and of OpenArena's `BG_Alloc`, has 256 KiB. The lists of bots and arenas take some 3.
        pool_bytes: 252 << 10,
        // `AAS_ParseBSPEntities` leaves the first of its 2048 unused.
        bot_entities: 2047,
        // `PS_ReadString` fails on a longer string.
        bot_string_bytes: 1020,
        spawns_as_quake3: true,
        has_patch_facets: true,
        drops_broken_scripts: true,
        has_quake3_stages: true,
    },
    light: LightScales { point: 7500.0, linear: 0.9375, surface: 0.75, bounce: 140.625 },
    light_flags: "",
    keeps_lights: false,
    flare_shader: "flareshader",
    patch_tolerance: 8,
    script_folder: "scripts",
    tool_folder: "textures/common/",
    keywords: EngineKeywords { directives: "", images: "", image_suffixes: "" },
    has_global_fog: false,
    has_foliage: false,
    has_bots: true,
    has_advertisements: false,
    needs_tex_file: false,
    has_dpk: false,
    doom: None,
    minimap: Minimap {
        folder: "",
        suffix: "",
        mode: MinimapMode::Grey,
        border: 0.0,
        has_sidecar: false,
        is_needed: false,
    },
    menu: Menu { levelshots: &["levelshots/*"], scripts: &["scripts/*.arena"] },
    install: Install {
        // ioquake3 counts these in `NUM_ID_PAKS`.
        stock_archives: "pak0 pak1 pak2 pak3 pak4 pak5 pak6 pak7 pak8",
        engines: &[
            "ioquake3",
            "ioquake3.x86_64",
            "ioquake3.app/Contents/MacOS/ioquake3",
            "quake3e.x64",
            "quake3",
        ],
        servers: &["ioq3ded", "ioq3ded.x86_64", "quake3-server"],
        locations: &[
            r"C:\Program Files (x86)\Steam\steamapps\common\Quake 3 Arena",
            r"C:\Program Files (x86)\Quake III Arena",
            r"C:\Program Files (x86)\ioquake3",
            r"C:\GOG Games\Quake III",
            "/Applications/ioquake3",
            "Library/Application Support/Quake3",
            "/usr/lib/quake3/base",
            "/usr/local/games/quake3",
            ".local/share/Steam/steamapps/common/Quake 3 Arena",
            ".q3a",
        ],
        ..Install::at("baseq3", ".q3a")
    },
};

pub static OPENARENA: Game = Game {
    name: "oa",
    title: "OpenArena",
    install: Install {
        stock_archives: "pak0 pak1-maps pak2-players pak2-players-mature pak4-textures pak5-ta pak6-misc \
                         pak6-patch085 pak6-patch088",
        engines: &["openarena", "openarena.x86_64", "OpenArena.app/Contents/MacOS/openarena"],
        servers: &["openarena-server", "oa_ded", "oa_ded.x86_64"],
        locations: &[
            r"C:\Program Files (x86)\OpenArena",
            r"C:\OpenArena",
            "/Applications/OpenArena",
            "/usr/lib/openarena",
            "/usr/share/openarena",
            "/opt/openarena",
            "/usr/lib/openarena-server",
        ],
        ..Install::at("baseoa", ".openarena")
    },
    ..QUAKE3
};

pub static QUAKE_LIVE: Game = Game {
    name: "quakelive",
    title: "Quake Live",
    version: 47,
    surface_parms: &[
        PARMS,
        &[
            ("snowsteps", finish(0x8_0000)),
            ("woodsteps", finish(0x10_0000)),
            ("dmgthrough", finish(0x20_0000)),
        ],
    ],
    bevel_surface: UNDERFOOT | 0x18_0000,
    has_advertisements: true,
    install: Install { stock_archives: "pak00", ..Install::at("baseq3", ".quakelive") },
    ..DESCENDANT
};

/// What the other rows start from: Quake 3's engine and bits, under game code that we do not model.
pub static DESCENDANT: Game = Game {
    surface_parms: &[PARMS],
    bevel_surface: UNDERFOOT,
    limits: Limits { spawns_as_quake3: false, has_quake3_stages: false, ..QUAKE3.limits },
    has_bots: false,
    ..QUAKE3
};

pub const UNDERFOOT: u32 = s::NO_DAMAGE | s::SLICK | s::FLESH | s::METAL_STEPS | s::NO_STEPS | s::DUST;

const VERTEX_LIT: SurfaceParm = marks(0, s::NO_LIGHTMAP | s::POINT_LIGHT, CompileFlags::VERTEX_LIT);

pub const PARMS: &[(&str, SurfaceParm)] = &[
    ("nonsolid", finish(s::NON_SOLID).not_solid()),
    ("fog", marks(c::FOG, 0, CompileFlags::FOG).not_solid()),
    ("trans", marks(c::TRANSLUCENT, 0, CompileFlags::TRANSLUCENT)),
    ("detail", marks(c::DETAIL, 0, CompileFlags::DETAIL)),
    ("structural", marks(c::STRUCTURAL, 0, CompileFlags::STRUCTURAL)),
    ("lava", volume(c::LAVA, CompileFlags::LIQUID)),
    ("slime", volume(c::SLIME, CompileFlags::LIQUID)),
    ("water", volume(c::WATER, CompileFlags::LIQUID)),
    ("areaportal", volume(c::AREA_PORTAL, CompileFlags::AREA_PORTAL)),
    ("playerclip", volume(c::PLAYER_CLIP, CompileFlags::DETAIL)),
    ("monsterclip", volume(c::MONSTER_CLIP, CompileFlags::DETAIL)),
    ("clusterportal", volume(c::CLUSTER_PORTAL, NONE)),
    ("donotenter", volume(c::DO_NOT_ENTER, NONE)),
    ("botclip", volume(c::BOT_CLIP, NONE)),
    ("origin", volume(c::ORIGIN, CompileFlags::ORIGIN)),
    ("trigger", volume(c::TRIGGER, NONE)),
    ("nodrop", volume(c::NO_DROP, NONE)),
    ("sky", marks(0, s::SKY, CompileFlags::SKY)),
    ("nodraw", marks(0, s::NO_DRAW, CompileFlags::NO_DRAW)),
    ("hint", marks(0, s::HINT, CompileFlags::HINT)),
    ("skip", marks(0, 0, CompileFlags::SKIP)),
    ("antiportal", marks(0, 0, CompileFlags::ANTIPORTAL)),
    ("lightgrid", marks(0, 0, CompileFlags::LIGHT_GRID)),
    ("nolightmap", VERTEX_LIT),
    ("pointlight", VERTEX_LIT),
    ("lightfilter", marks(0, s::LIGHT_FILTER, CompileFlags::LIGHT_FILTER.union(CompileFlags::TRANSLUCENT))),
    ("alphashadow", marks(0, s::ALPHA_SHADOW, CompileFlags::ALPHA_SHADOW.union(CompileFlags::TRANSLUCENT))),
    ("nomarks", marks(0, s::NO_MARKS, CompileFlags::NO_MARKS)),
    ("nodamage", finish(s::NO_DAMAGE)),
    ("slick", finish(s::SLICK)),
    ("ladder", finish(s::LADDER)),
    ("noimpact", finish(s::NO_IMPACT)),
    ("flesh", finish(s::FLESH)),
    ("metalsteps", finish(s::METAL_STEPS)),
    ("nosteps", finish(s::NO_STEPS)),
    ("nodlight", finish(s::NO_DYNAMIC_LIGHT)),
    ("dust", finish(s::DUST)),
];

const DEFRAG_PARMS: &[(&str, SurfaceParm)] =
    &[("noob", finish(s::NO_OVERBOUNCE)), ("ob", marks(0, 0, CompileFlags::OVERBOUNCE))];
