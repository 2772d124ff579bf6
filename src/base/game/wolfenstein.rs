//! Return to Castle Wolfenstein and Enemy Territory, whose format is IBSP 47.

use super::flags::{CompileFlags, Materials, NONE, SurfaceParm, finish, marks, volume};
use super::quake3::{DESCENDANT, PARMS, UNDERFOOT};
use super::{EngineKeywords, Game, Install, Limits};

pub static WOLFENSTEIN: Game = Game {
    name: "wolf",
    title: "Return to Castle Wolfenstein",
    version: 47,
    surface_parms: &[PARMS, WOLFENSTEIN_PARMS],
    // A bevel takes every bit from `woodsteps` to `monsterslicksouth`.
    bevel_surface: UNDERFOOT | 0x7ffc_0000,
    // The last two of the engine's 512 handles stand for boxes and capsules. `MAX_SPAWN_VARS_CHARS` is half Quake 3's.
    limits: Limits { models: 510, entity_bytes: 2048, ..DESCENDANT.limits },
    light_flags: "-wolf",
    keywords: EngineKeywords {
        directives: "skyFogVars waterFogVars fogVars sunShader lightGridMulAmb lightGridMulDir noFog allowCompress \
                     noMipMap distanceCull picMip2",
        ..DESCENDANT.keywords
    },
    install: Install {
        stock_archives: "pak0 sp_pak? mp_pak? mp_pakmaps? mp_bin",
        engines: &["iowolfmp.x86_64", "wolfmp"],
        ..Install::at("main", ".wolf")
    },
    ..DESCENDANT
};

pub static ENEMY_TERRITORY: Game = Game {
    name: "et",
    title: "Enemy Territory",
    surface_parms: &[
        PARMS,
        WOLFENSTEIN_PARMS,
        &[("splash", finish(0x40)), ("landmine", finish(0x8000_0000))],
    ],
    limits: Limits { lightmap_pages: 256, external_pages: 256, ..WOLFENSTEIN.limits },
    has_global_fog: true,
    has_foliage: true,
    install: Install {
        stock_archives: "pak0 pak1 pak2 mp_bin",
        engines: &["etl", "etl.x86_64", "et"],
        locations: &[".etlegacy", "/usr/local/games/enemy-territory", r"C:\Program Files\ETLegacy"],
        ..Install::at("etmain", ".etwolf")
    },
    ..WOLFENSTEIN
};

/// Urban Terror on Enemy Territory's engine, which keeps Quake 3's bits.
pub static ET_URBAN_TERROR: Game = Game {
    name: "etut",
    title: "Urban Terror for Enemy Territory",
    surface_parms: &[PARMS],
    materials: Some(Materials {
        mask: 0xfff0_0000,
        names: "none tin aluminum iron titanium steel brass copper cement rock gravel pavement brick clay grass dirt \
                mud snow ice sand ceramic|ceramictile linoleum rug plaster plastic cardboard hardwood softwood plank \
                glass water stucco",
    }),
    bevel_surface: UNDERFOOT,
    light_flags: "-gamma 2.2 -sRGBlight",
    install: Install::at("etut", ".etwolf"),
    ..ENEMY_TERRITORY
};

/// A surface on which the game's own characters slide.
const fn slope(surface: u32) -> SurfaceParm {
    marks(0, surface, CompileFlags::TRANSLUCENT)
}

const WOLFENSTEIN_PARMS: &[(&str, SurfaceParm)] = &[
    ("slag", volume(0x10, CompileFlags::LIQUID)),
    ("clipmissile", volume(0x80, CompileFlags::DETAIL)),
    ("ai_nosight", volume(0x1000, NONE)),
    ("clipshot", volume(0x2000, CompileFlags::DETAIL)),
    ("ai_nopass", volume(0x20_0000, NONE)),
    ("ai_nopasslarge", volume(0x40_0000, NONE)),
    ("donotenterlarge", volume(0x40_0000, NONE)),
    ("ceramic", finish(0x40)),
    ("metal", finish(0x1000)),
    ("woodsteps", finish(0x4_0000)),
    ("grasssteps", finish(0x8_0000)),
    ("gravelsteps", finish(0x10_0000)),
    ("glass", finish(0x20_0000)),
    ("snowsteps", finish(0x40_0000)),
    ("roofsteps", finish(0x80_0000)),
    ("rubble", finish(0x100_0000)),
    ("carpetsteps", finish(0x200_0000)),
    ("monsterslick", slope(0x400_0000)),
    ("monsterslickwest", slope(0x800_0000)),
    ("monsterslicknorth", slope(0x1000_0000)),
    ("monsterslickeast", slope(0x2000_0000)),
    ("monsterslicksouth", slope(0x4000_0000)),
];
