//! Doom 3's family, whose maps are a `.proc` and a `.cm`.
//!
//! Of the fields that describe a BSP, these rows have Quake 3's, for a build that crosses to that target.

use super::{Game, Install, QUAKE3};

/// If a build names none of these, materials may have the keywords of all, and the first to know one gives its meaning.
pub static DOOM_GAMES: &[&Game] = &[&DOOM3, &RBDOOM, &DARK_MOD, &QUAKE4, &PREY];

/// How an engine of this family reads a map and its materials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DoomRules {
    /// It reads Quake 4's versions of the two files.
    pub has_quake4_files: bool,
    /// What its materials can say beyond Doom 3's. The first entry with a name wins.
    pub keywords: &'static [MaterialKeywords],
    /// It looks for materials in the folders below `materials` too.
    pub reads_material_folders: bool,
    /// A `func_group` joins the world even without the key `moveFuncGroups`.
    pub joins_groups: bool,
    /// A group that joins the world keeps its place. Doom 3 forgets its origin.
    pub shifts_groups: bool,
    /// A brush's last side gives it no contents, and its first side need not be opaque for it to seal.
    pub overlooks_sides: bool,
    pub limits: DoomLimits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DoomLimits {
    /// Brush entities that the engine can load.
    pub models: usize,
    /// Entities that a map may have in play at once.
    pub live_entities: usize,
}

/// Keywords of materials that mean the same to a compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MaterialKeywords {
    /// They are in lower case, between spaces.
    pub names: &'static str,
    /// The keywords of Doom 3, and the names of contents, that each stands for.
    pub means: &'static str,
    /// What follows on the line is skipped, up to the next keyword.
    pub have_arguments: bool,
}

const fn meaning(names: &'static str, means: &'static str) -> MaterialKeywords {
    MaterialKeywords { names, means, have_arguments: false }
}

const fn settings(names: &'static str, means: &'static str) -> MaterialKeywords {
    MaterialKeywords { names, means, have_arguments: true }
}

/// From `MAX_SUBMODELS`, of which the world takes one, and `MAX_GENTITIES`, of which two and the players' are reserved.
const fn limits(submodels: usize, entities: usize, players: usize) -> DoomLimits {
    DoomLimits { models: submodels - 1, live_entities: entities - 2 - players }
}

pub static DOOM3_RULES: DoomRules = DoomRules {
    has_quake4_files: false,
    keywords: &[],
    reads_material_folders: false,
    joins_groups: false,
    shifts_groups: false,
    overlooks_sides: true,
    limits: limits(2048, 4096, 32),
};

pub static DOOM3: Game = Game {
    name: "doom3",
    title: "Doom 3",
    install: Install { engines: &["dhewm3"], ..Install::at("base", ".doom3") },
    doom: Some(DOOM3_RULES),
    ..QUAKE3
};

static RBDOOM: Game = Game {
    name: "rbdoom",
    title: "RBDOOM-3-BFG",
    install: Install {
        engines: &["rbdoom3bfg", "RBDoom3BFG"],
        ..Install::at("base", ".local/share/rbdoom3bfg")
    },
    doom: Some(DoomRules {
        keywords: &[
            meaning("lod1 lod2 lod3 lod4 persistentlod mikktspace occlusion unlit", ""),
            meaning("basecolormap normalmap rmaomap reflectionmap pbrmap", "diffusemap"),
            meaning("origin", "origin"),
            settings("directportal", "mirror"),
            settings("stereoeye", ""),
        ],
        limits: limits(2048, 4096, 8),
        ..DOOM3_RULES
    }),
    ..DOOM3
};

static DARK_MOD: Game = Game {
    name: "darkmod",
    title: "The Dark Mod",
    install: Install::at("darkmod", ".doom3"),
    doom: Some(DoomRules {
        keywords: &[
            meaning(
                "cubiclight forceinteractions frobstage_none interactionseparator islightgemsurf nodrop",
                "",
            ),
            meaning("twosided_decal_macro", "translucent twosided discrete"),
            meaning("particle_macro", "translucent noshadows discrete"),
            meaning("glass_macro", "translucent twosided"),
            settings(
                "ambientrimcolor fogalpha frobstage_diffuse frobstage_texture lightambientdiffuse \
                lightambientspecular materialimage parallaxmap",
                "",
            ),
        ],
        shifts_groups: true,
        overlooks_sides: false,
        limits: limits(8192, 65536, 32),
        ..DOOM3_RULES
    }),
    ..DOOM3
};

pub static QUAKE4_RULES: DoomRules = DoomRules {
    has_quake4_files: true,
    keywords: &[
        meaning("bounce mirroredrepeat needcurrentrender notfix sky", ""),
        meaning("shotclip", "shotclip"),
        meaning("sightclip", "sightclip opaque"),
        meaning("largeshotclip", "largeshotclip"),
        meaning("vehicleclip", "vehicleclip"),
        meaning("flyclip", "flyclip"),
        meaning("itemclip", "itemclip"),
        meaning("projectileclip", "projectileclip"),
        meaning("notacticalfeatures", "notacticalfeatures"),
        meaning("fog", "fog"),
        meaning("lava", "lava"),
        meaning("slime", "slime"),
        settings("materialimage materialtype portaldistancefar portaldistancenear portalimage", ""),
    ],
    reads_material_folders: true,
    joins_groups: true,
    shifts_groups: true,
    ..DOOM3_RULES
};

pub static QUAKE4: Game = Game {
    name: "quake4",
    title: "Quake 4",
    install: Install::at("q4base", ".quake4"),
    doom: Some(QUAKE4_RULES),
    ..DOOM3
};

static PREY: Game = Game {
    name: "prey",
    title: "Prey",
    install: Install::at("base", ".prey"),
    doom: Some(DoomRules {
        keywords: &[
            meaning(
                "matter_altmetal matter_cardboard matter_flesh matter_glass matter_metal matter_pipe matter_stone \
                matter_tile matter_wood glass_macro lightwholemesh noseethru overlay_macro pipe seethru skipclip \
                spirit unlit wallwalk",
                "",
            ),
            meaning("decal_alphatest_macro scorch_macro", "translucent noshadows discrete"),
            meaning("skybox_macro", "forceopaque noshadows nofragment"),
            meaning("forcefield", "forcefield"),
            meaning("forcefield_nobullets", "forcefield nonsolid"),
            meaning("hunterclip", "hunterclip"),
            meaning("vehicleclip", "vehicleclip"),
            settings("directportal", "forceopaque noshadows discrete"),
            settings("skyboxportal", "subview"),
        ],
        ..DOOM3_RULES
    }),
    ..DOOM3
};
