//! What areas hold, how they are clustered, and that they agree with the BSP's own collision.

use glam::DVec3;

use super::aas::Aas;
use super::{WEST, across, compile, corridor, east, trigger};
use crate::support::*;

#[test]
fn clip_and_static_models_block_bots_and_doors_do_not() {
    let wall = || across([128, 144], [0, 640]);
    let is_open = |map: Map| compile(&map).route(WEST, east(0)).is_some();
    assert!(!is_open(corridor().with(wall().shader("common/clip"))));
    assert!(!is_open(corridor().with(wall().shader("common/botclip"))));
    assert!(!is_open(corridor().with(Entity::new("func_static").brush(wall()))));
    assert!(is_open(corridor().with(wall().shader("common/nodraw"))));
    assert!(is_open(corridor().with(Entity::new("func_door").brush(wall()))));
}

#[test]
fn areas_are_marked_as_far_as_the_player_s_box_reaches() {
    let patch = || across([128, 192], [0, 8]);
    for (map, contents) in [
        (corridor().with(patch().shader("common/lava")), 2),
        (corridor().with(patch().shader("common/slime")), 4),
        (corridor().with(patch().shader("common/donotenter")), 256),
        (corridor().with(trigger("trigger_hurt", patch())), 2),
        (corridor().with(trigger("trigger_hurt", patch()).key("spawnflags", 1)), 0),
        (corridor().with(Entity::new("func_door").brush(patch())), 1024 | 1 << 24),
    ] {
        let aas = compile(&map);
        assert_eq!([112, 114].map(|x| aas.area_on([x, 8, 0]).contents), [0, contents]);
    }
}

#[test]
fn a_low_area_admits_only_a_crouching_player() {
    let aas = compile(&corridor().with(across([128, 256], [48, 640])));
    assert_eq!([112, 114].map(|x| aas.area_on([x, 8, 0]).presence), [6, 4]);
}

#[test]
fn a_cluster_portal_parts_two_clusters_unless_there_is_a_way_round() {
    let parted = compile(&corridor().with(across([128, 136], [0, 640]).shader("common/clusterportal")));
    let [west, portal, east] = [WEST, [132, 8, 0], east(0)].map(|feet| parted.area_on(feet).cluster);
    assert!(west > 0 && portal < 0 && east > 0 && west != east);
    let short = Brush::cuboid([128, -128, 0], [136, 0, 640]).shader("common/clusterportal");
    let whole = compile(&corridor().with(short));
    assert_eq!((whole.clusters.len(), whole.portals.len()), (2, 1));
}

#[test]
fn large_rooms_are_parted_at_their_doorway_without_being_asked() {
    let rooms = [
        [[-1100, -512, 0], [-64, 512, 128]],
        [[-64, 64, 0], [64, 128, 128]],
        [[64, -512, 0], [1100, 512, 128]],
    ];
    let pillar = |x: i32, y: i32| Brush::cuboid([x, y, 0], [x + 16, y + 16, 128]).detail();
    let pillars = (0..22 * 11).map(|n| (n / 11, n % 11)).map(|(column, row)| {
        pillar(80 * column - 1000 + column / 11 * 300 + 3 * row, 80 * row - 420 + column)
    });
    let aas = compile(&Map::rooms(&rooms).with(pillars.collect::<Vec<_>>()));
    let [west, east] = [-1070, 1070].map(|x| aas.area_on([x, 8, 0]).cluster);
    assert!(west > 0 && east > 0 && west != east, "{west} {east}");
}

#[test]
fn a_map_of_one_area_still_has_a_link_and_a_cluster() {
    let aas = compile(&Map::room([64, 64, 0], [256, 256, 128]));
    assert_eq!((aas.links.len(), aas.area_on([128, 128, 0]).cluster), (2, 1));
}

#[test]
fn solid_and_ground_agree_with_the_bsp_among_random_slanted_brushes() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut within =
            |range: [i32; 3]| DVec3::from_array(range.map(|limit| random.i32(-limit..=limit).into()));
        let mut map = corridor();
        for _ in 0..30 {
            let corner = within([440, 60, 30]) + DVec3::Z * 30.0;
            let base =
                [DVec3::ZERO, DVec3::X * 60.0, DVec3::Y * 60.0].map(|to| corner + to + within([16; 3]));
            map = map.with(Brush::prism(&base, DVec3::Z * 40.0 + within([16; 3])).detail());
        }
        let mut game = Game::new();
        game.settings.stages.aas = true;
        assert!(game.build(&map).ok);
        let (bsp, Outputs(files)) = (game.bsp(), game.outputs());
        let aas = Aas::read(&files["aas"], &files["bsp"]);
        let (mut landings, mut misses) = (0, 0);
        for _ in 0..1500 {
            // A standing player's box is centred 4 units above the origin.
            let (top, half) = (within([490, 110, 0]) + DVec3::new(0.3, 0.3, 500.0), [15, 15, 28]);
            let hit = bsp.trace(top, top.with_z(0.0), half, contents::SOLID).unwrap();
            let origin = hit.position - DVec3::Z * 4.0;
            let above = aas.areas[aas.number_at(origin + DVec3::Z * 0.2 / hit.normal.z.max(0.01))];
            assert_eq!(above.presence, 6, "seed {seed}, above {origin}");
            assert_eq!(aas.number_at(origin - DVec3::Z * 2.0), 0, "seed {seed}, below {origin}");
            landings += usize::from(origin.z > 24.5 && above.flags & 1 != 0);
            // Strips of floor under half a unit wide are left out, as the engine looks around a bot on one.
            let is_ground = |way: DVec3| aas.area_on(origin.with_z(0.0) + way / 2.0).flags & 1 != 0;
            let around = [DVec3::ZERO, DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y];
            assert!(
                origin.z > 24.5 || around.into_iter().any(is_ground),
                "seed {seed}, no ground at {origin}"
            );
            misses += usize::from(origin.z <= 24.5 && above.flags & 1 == 0);
        }
        assert!(landings > 100 && misses <= 2, "{landings} {misses}");
    }
}
