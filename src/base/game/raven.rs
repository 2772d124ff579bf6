//! Raven's games, whose format is RBSP. Of Quake 3's bits they keep only solid and detail.

use super::flags::{CompileFlags, Materials, NONE, SurfaceParm, contents, finish, marks, volume};
use super::quake3::DESCENDANT;
use super::{EngineKeywords, Game, Install, Limits};

/// The content bit of what cannot be seen through.
const OPAQUE: u32 = 0x8000;
const PLAYER_CLIP: u32 = 0x10;
const TRANSLUCENT: u32 = 0x8000_0000;
const SLICK: u32 = 0x4000;
const METAL_STEPS: u32 = 0x8000;
const NO_DAMAGE: u32 = 0x4_0000;
const NO_STEPS: u32 = 0x40_0000;
const NO_MISC_ENTITIES: u32 = 0x100_0000;

pub static SOLDIER_OF_FORTUNE: Game = Game {
    name: "sof2",
    title: "Soldier of Fortune II",
    magic: *b"RBSP",
    version: 1,
    default_contents: contents::SOLID | OPAQUE,
    player_clip: PLAYER_CLIP,
    surface_parms: &[PARMS],
    materials: Some(Materials {
        mask: 0x1f,
        names: "none solidwood hollowwood solidmetal hollowmetal shortgrass longgrass dirt sand gravel glass concrete \
                marble water snow ice flesh mud bpglass dryleaves greenleaves fabric canvas rock rubber plastic tiles \
                carpet plaster shatterglass armor computer",
    }),
    bevel_surface: SLICK | METAL_STEPS | NO_DAMAGE | NO_STEPS | NO_MISC_ENTITIES,
    limits: Limits {
        models: 510,
        fogs: 30,
        lightmap_pages: 256,
        drops_broken_scripts: false,
        ..DESCENDANT.limits
    },
    flare_shader: "gfx/misc/lens_flare",
    script_folder: "shaders",
    tool_folder: "textures/system/",
    keywords: EngineKeywords {
        directives: "material noTC noGLFog lightColor hitLocation hitMaterial aliasShader deform noMipMap",
        ..DESCENDANT.keywords
    },
    has_global_fog: true,
    install: Install { stock_archives: "therest mp update1??", ..Install::at("base", ".sof2") },
    ..DESCENDANT
};

pub static JEDI_OUTCAST: Game = Game {
    name: "jk2",
    title: "Jedi Outcast",
    limits: Limits { models: 254, ..SOLDIER_OF_FORTUNE.limits },
    flare_shader: "gfx/misc/flare",
    install: Install {
        stock_archives: "assets0 assets1 assets2 assets5",
        engines: &["jk2mvmp", "jk2mp"],
        ..Install::at("base", ".jk2")
    },
    ..SOLDIER_OF_FORTUNE
};

pub static JEDI_ACADEMY: Game = Game {
    name: "ja",
    title: "Jedi Academy",
    limits: SOLDIER_OF_FORTUNE.limits,
    surface_parms: &[PARMS, &[("inside", marks(0x1000_0000, 0, NONE)), ("forcesight", finish(0x200_0000))]],
    install: Install {
        stock_archives: "assets0 assets1 assets2 assets3",
        engines: &["openjk.x86_64", "jamp"],
        locations: &[
            r"C:\Program Files (x86)\Steam\steamapps\common\Jedi Academy\GameData",
            ".local/share/Steam/steamapps/common/Jedi Academy/GameData",
            ".local/share/openjk",
        ],
        ..Install::at("base", ".ja")
    },
    ..JEDI_OUTCAST
};

/// A volume that is neither solid nor opaque.
const fn clear(contents: u32, flags: CompileFlags) -> SurfaceParm {
    SurfaceParm { clears_contents: OPAQUE, ..volume(contents, flags) }
}

/// A surfaceparm that sets no bit in the file.
const fn compiled(flags: CompileFlags) -> SurfaceParm {
    marks(0, 0, flags)
}

const PARMS: &[(&str, SurfaceParm)] = &[
    ("nonsolid", compiled(NONE).not_solid()),
    ("nonopaque", SurfaceParm { clears_contents: OPAQUE, ..compiled(CompileFlags::TRANSLUCENT) }),
    ("trans", marks(TRANSLUCENT, 0, CompileFlags::TRANSLUCENT)),
    ("detail", marks(contents::DETAIL, 0, CompileFlags::DETAIL)),
    ("lava", volume(0x2, CompileFlags::LIQUID)),
    ("water", volume(0x4, CompileFlags::LIQUID)),
    ("slime", volume(0x2_0000, CompileFlags::LIQUID)),
    ("origin", volume(0, CompileFlags::ORIGIN)),
    ("fog", clear(0x8, CompileFlags::FOG.union(CompileFlags::DETAIL))),
    ("playerclip", clear(PLAYER_CLIP, CompileFlags::DETAIL)),
    ("monsterclip", clear(0x20, CompileFlags::DETAIL)),
    ("botclip", clear(0x40, CompileFlags::DETAIL)),
    ("shotclip", clear(0x80, CompileFlags::DETAIL)),
    ("nodrop", clear(0x800, CompileFlags::DETAIL)),
    ("terrain", clear(0x1000, CompileFlags::DETAIL)),
    ("ladder", clear(0x2000, CompileFlags::DETAIL)),
    ("abseil", clear(0x4000, CompileFlags::DETAIL)),
    ("outside", clear(0x1_0000, CompileFlags::DETAIL)),
    ("trigger", clear(0x400, NONE)),
    ("areaportal", clear(TRANSLUCENT, CompileFlags::AREA_PORTAL)),
    ("sky", marks(0, 0x2000, CompileFlags::SKY)),
    ("nomarks", marks(0, 0x10_0000, CompileFlags::NO_MARKS)),
    ("nodraw", marks(0, 0x20_0000, CompileFlags::NO_DRAW)),
    ("slick", finish(SLICK)),
    ("metalsteps", finish(METAL_STEPS)),
    ("nodamage", finish(NO_DAMAGE)),
    ("nosteps", finish(NO_STEPS)),
    ("nomiscents", finish(NO_MISC_ENTITIES)),
    ("forcefield", finish(0x1_0000)),
    ("noimpact", finish(0x8_0000)),
    ("nodlight", finish(0x80_0000)),
    ("structural", compiled(CompileFlags::STRUCTURAL)),
    ("hint", compiled(CompileFlags::HINT)),
    ("skip", compiled(CompileFlags::SKIP)),
    ("antiportal", compiled(CompileFlags::ANTIPORTAL)),
    ("lightgrid", compiled(CompileFlags::LIGHT_GRID)),
    ("nolightmap", compiled(CompileFlags::VERTEX_LIT)),
    ("pointlight", compiled(CompileFlags::VERTEX_LIT)),
    ("lightfilter", compiled(CompileFlags::LIGHT_FILTER.union(CompileFlags::TRANSLUCENT))),
    ("alphashadow", compiled(CompileFlags::ALPHA_SHADOW.union(CompileFlags::TRANSLUCENT))),
];
