//! A map of any size: a grid of like rooms, joined by corridors with two bends.

use crate::support::{Brush, Entity, Map, Patch, Side, light};

/// Units from one room to the next.
const PITCH: i32 = 1024;

const ROOM: [[i32; 3]; 2] = [[64, 64, 64], [704, 704, 320]];

/// To the next room in X. With X and Y swapped, it leads to the next in Y.
const CORRIDOR: [[[i32; 3]; 2]; 3] = [
    [[704, 128, 64], [960, 256, 192]],
    [[832, 256, 64], [960, 512, 192]],
    [[832, 512, 64], [1088, 640, 192]],
];

/// Each room comes with about a hundred brushes, a curve, six lights and an item.
pub fn rooms(columns: i32, rows: i32) -> Map {
    let corners: Vec<_> = (0..columns * rows).map(|i| [i % columns * PITCH, i / columns * PITCH]).collect();
    // Corridors at the edge lead nowhere, so that the map's size is in proportion to its rooms.
    let cell = [&[ROOM][..], &CORRIDOR, &CORRIDOR.map(|part| part.map(|[x, y, z]| [y, x, z]))].concat();
    let placed =
        |&[x, y]: &[i32; 2]| cell.iter().map(move |part| part.map(|[dx, dy, z]| [x + dx, y + dy, z]));
    let open: Vec<_> = corners.iter().flat_map(placed).collect();
    corners.into_iter().fold(Map::rooms(&open).faces(Side::Top, "test/floor"), furnish)
}

fn furnish(mut map: Map, [x, y]: [i32; 2]) -> Map {
    let at = |dx: i32, dy: i32, z: i32| [x + dx, y + dy, z];
    let trim = |min, max| Brush::cuboid(min, max).shader("test/trim").detail();
    for (dx, dy) in [(224, 224), (544, 224), (224, 544), (544, 544)] {
        map = map.with(Brush::cuboid(at(dx - 24, dy - 24, 64), at(dx + 24, dy + 24, 320)));
        for (z, half) in [(64, 40), (76, 32), (296, 32), (308, 40)] {
            map = map.with(trim(at(dx - half, dy - half, z), at(dx + half, dy + half, z + 12)));
        }
        map = map.with(light(at(dx + 80, dy - 80, 240), 60).key("_color", "1 0.8 0.6"));
    }
    for along in (96..704).step_by(64) {
        map = map.with(vec![
            trim(at(along, 64, 300), at(along + 16, 704, 320)),
            trim(at(along, 64, 208), at(along + 16, 80, 300)),
            trim(at(along, 688, 208), at(along + 16, 704, 300)),
            Brush::wedge(at(688, along, 208), at(704, along + 16, 272)).detail(),
        ]);
    }
    let corridors = [at(640, 192, 150), at(192, 640, 150)].map(|origin| light(origin, 40));
    map.with(corridors.to_vec())
        .with(Patch::arch(at(320, 560, 64), at(448, 656, 88)))
        .with(Entity::new("item_health").at(at(384, 384, 88)))
}
