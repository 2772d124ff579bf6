//! Fog, liquids, and the brushes that part areas.

use super::hall;
use crate::support::*;

const FOG: &str = "surfaceparm fog; surfaceparm trans; surfaceparm nonsolid; surfaceparm nolightmap; \
                   fogparms ( 0.5 0.5 0.5 ) 512";

/// Fills the hall to a depth of 64.
fn pool(shader: &str) -> Brush {
    Brush::cuboid([-256, -256, 0], [256, 256, 64]).shader(shader)
}

pub fn foggy() -> Game {
    let game = Game::new();
    game.shader("test/fog", FOG);
    game
}

#[test]
fn fog_tags_what_lies_in_it_and_cuts_what_crosses_its_top() {
    let bsp = foggy().compile(&hall().with(pool("test/fog")).with(Patch::arch([0, 0, 0], [64, 64, 32])));
    assert_eq!([bsp.fog_at([0, 0, 60]), bsp.fog_at([0, 0, 68])], [Some("test/fog"), None]);
    assert_eq!(bsp.contents_at([0, 0, 60]) & (contents::FOG | contents::SOLID), contents::FOG);
    assert_eq!((bsp.fogs.len(), bsp.fogs[0].visible_side), (1, 5));
    let fog_on =
        |point, shader| bsp.spots_at(point).iter().find(|it| it.shader == shader).unwrap().surface.fog;
    assert_eq!([fog_on([-99, 0, 0], "test/floor"), fog_on([32, 32, 32], "test/curve")], [0, 0]);
    assert_eq!([60, 68].map(|z| fog_on([256, 9, z], "test/wall")), [0, -1]);
    let sides: Vec<_> = bsp.spots_at([-99, 9, 64]).iter().map(|spot| spot.facing.z).collect();
    assert!(sides.contains(&1.0) && sides.contains(&-1.0), "the top is drawn from both sides");
}

#[test]
fn fog_dir_picks_the_visible_side() {
    let bank = Brush::cuboid([0, -64, 32], [128, 64, 96]).shader("test/fog");
    let bsp =
        Game::new().shader("test/fog", &format!("{FOG}; q3map_fogDir ( 1 0 0 )")).compile(&hall().with(bank));
    assert_eq!(bsp.fogs[0].visible_side, 0);
}

#[test]
fn a_global_fog_covers_every_surface() {
    let bsp = foggy().compile(&hall().key("_fog", "textures/test/fog"));
    assert_eq!((bsp.fogs.len(), bsp.fogs[0].shader.short()), (1, "test/fog"));
    assert!(bsp.surfaces.iter().all(|surface| surface.fog == 0));
}

#[test]
fn a_liquid_can_be_swum_in_and_seen_through() {
    for (name, bit) in [("water", contents::WATER), ("slime", contents::SLIME), ("lava", contents::LAVA)] {
        let shader = format!("common/{name}");
        let bsp = Game::new().compile(&hall().with(pool("common/nodraw").face(Side::Top, &shader)));
        assert_eq!([bsp.contents_at([9, 9, 60]) & 0xff, bsp.contents_at([9, 9, 68])], [bit, 0]);
        assert!(bsp.sees([9, 9, 60], [9, 9, 200]));
        assert_eq!([bsp.spot_at([9, 9, 64]).shader, bsp.spot_at([9, 9, 0]).shader], [&shader, "test/floor"]);
    }
}

/// Two rooms and a doorway between them.
fn doorway() -> Map {
    Map::rooms(&[
        [[64, 64, 64], [256, 256, 256]],
        [[256, 128, 64], [320, 192, 192]],
        [[320, 64, 64], [512, 256, 256]],
    ])
}

const ROOMS: [[i32; 3]; 2] = [[100, 160, 100], [480, 160, 100]];

fn plug(shader: &str) -> Brush {
    Brush::cuboid([284, 128, 64], [292, 192, 192]).shader("common/skip").face(Side::West, shader)
}

#[test]
fn an_area_portal_parts_areas_but_not_the_view() {
    let areas = |bsp: &Bsp| ROOMS.map(|room| bsp.leaf_at(room).area);
    assert_eq!(areas(&Game::new().compile(&doorway())), [0, 0]);
    for portal in [plug("common/areaportal"), plug("common/areaportal").shader("common/areaportal")] {
        let bsp = Game::new().compile(&doorway().with(portal));
        assert!(matches!(areas(&bsp), [0, 1] | [1, 0]));
        assert!(bsp.leaves.iter().all(|leaf| leaf.area < 2), "a door can join only two areas");
        assert!(
            bsp.sees(ROOMS[0], ROOMS[1]) && bsp.trace(ROOMS[0], ROOMS[1], [8; 3], contents::SOLID).is_none()
        );
    }
}

#[test]
fn an_antiportal_blocks_the_view_but_not_the_player() {
    let bsp = Game::new().compile(&doorway().with(plug("common/antiportal")));
    assert!(!bsp.sees(ROOMS[0], ROOMS[1]));
    assert!(bsp.trace(ROOMS[0], ROOMS[1], [8; 3], contents::SOLID).is_none());
}

#[test]
fn a_patch_is_fogged_though_none_of_its_points_is_inside_the_fog() {
    let fog_on = |profile: [[i32; 3]; 3]| {
        let patch = Patch::swept(&profile, [0, 64, 0]);
        let bsp = foggy().compile(&hall().with(pool("test/fog")).with(patch));
        bsp.surfaces_of("test/curve")[0].fog
    };
    assert_eq!(fog_on([[0, 0, 0], [0, 0, 100], [0, 0, 200]]), 0);
    assert_eq!(fog_on([[0, 0, 64], [0, 0, 100], [0, 0, 200]]), -1);
}
