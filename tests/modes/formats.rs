//! Every reader takes every format, and refuses a damaged file.

use std::fs;

use bspfile::styled::{self, Styled};
use bspfile::{BspFile, Entities, Header, Lump, Lumps, with_entities_first};
use serde_json::json;

use super::reformat::{self, GRID, LIGHTMAPS, STYLE};
use crate::sandbox::{Sandbox, room};
use crate::support::Game;

fn lit_room() -> Vec<u8> {
    let game = Game::new();
    game.compile(&room("first"));
    fs::read(game.map_file("bsp")).unwrap()
}

#[test]
fn a_header_has_as_many_entries_as_its_format() {
    let ibsp = lit_room();
    let others = reformat::others(&ibsp).map(|(_, bsp)| (bsp, 152));
    for (bsp, size) in [(ibsp, 144)].into_iter().chain(others) {
        let header = Header::new(Lumps::read(&bsp).unwrap().game, [(Lump::Planes, 6), (Lump::Entities, 2)]);
        assert_eq!((header.bytes().len(), &header.bytes()[..8]), (size, &bsp[..8]));
        assert_eq!(
            [Lump::Planes, Lump::Entities].map(|it| header.place(it)),
            [size..size + 6, size + 8..size + 10]
        );
        assert!(
            header.place(Lump::GridArray).is_empty()
                && header.file_size(Lumps::read(&bsp).unwrap().game) == size + 12
        );
    }
}

#[test]
fn plain_records_widen_to_the_styled_layout_and_back() {
    fn check<T: Styled>(ibsp: &Lumps, rbsp: &Lumps) {
        let (records, expected) = (ibsp.styled::<T>().unwrap(), rbsp.bytes(T::LUMP));
        let widened = T::lump(rbsp.game, &records).1;
        // The first surface has been given a style.
        let from = if T::LUMP == Lump::Surfaces { 30 } else { 0 };
        assert!(!records.is_empty() && widened[from..] == expected[from..], "{:?}", T::LUMP);
        assert!(T::lump(ibsp.game, &rbsp.styled::<T>().unwrap()).1 == ibsp.bytes(T::LUMP), "{:?}", T::LUMP);
    }
    let ibsp = lit_room();
    let rbsp = reformat::widened(b"RBSP", &ibsp);
    let [ibsp, rbsp] = [&ibsp, &rbsp].map(|bsp| Lumps::read(bsp).unwrap());
    check::<styled::SideRecord>(&ibsp, &rbsp);
    check::<styled::VertexRecord>(&ibsp, &rbsp);
    check::<styled::SurfaceRecord>(&ibsp, &rbsp);
    check::<styled::GridRecord>(&ibsp, &rbsp);
}

#[test]
fn each_format_reads_as_the_same_map_and_bots_refuse_it() {
    let (sandbox, ibsp) = (Sandbox::new(), lit_room());
    let inspect = |bsp: &[u8]| {
        sandbox.game.write("maps/a.bsp", bsp);
        sandbox.json("inspect maps/a.bsp --pictures pictures")
    };
    let expected = inspect(&ibsp);
    for (format, bsp) in reformat::others(&ibsp) {
        let found = inspect(&bsp);
        let styles = if format == "IBSP 47" { json!([]) } else { json!([{ "style": STYLE, "surfaces": 1 }]) };
        assert_eq!((&found["format"], &found["views"]), (&json!(format), &expected["views"]));
        assert_eq!((&found["styles"], &found["lightmaps"]["embedded"]), (&styles, &json!(1)));

        let copy = with_entities_first(&bsp, "{\n\"classname\" \"added\"\n}\n").unwrap();
        let lumps = Lumps::read(&copy).unwrap();
        assert_eq!(Entities::read(&lumps).unwrap().iter().nth(1).unwrap()[0].1, b"added");
        assert_eq!(lumps.drawn_shaders().unwrap(), Lumps::read(&ibsp).unwrap().drawn_shaders().unwrap());
        assert!(
            copy[16..bsp.len()] == bsp[16..]
                && lumps.bytes(Lump::GridArray).is_empty() == (format == "IBSP 47")
        );
        sandbox.run("bspc -bsp2aas maps/a.bsp").expect(1).says(&[format, ".aas"]);
    }
}

#[test]
fn external_pages_count_as_light_and_are_shown() {
    let (sandbox, mut lumps) = (Sandbox::new(), reformat::lumps(&lit_room(), 17));
    [LIGHTMAPS, GRID].into_iter().for_each(|lump| lumps[lump].clear());
    let bsp = reformat::file(b"IBSP", 46, &lumps);
    assert!(Lumps::read(&bsp).unwrap().has_light());
    sandbox.game.write("maps/a.bsp", bsp);
    assert_eq!(sandbox.json("inspect maps/a.bsp")["lightmaps"]["missing"], 1);

    fs::create_dir(sandbox.game.path("maps/a")).unwrap();
    let page = image::RgbImage::from_pixel(32, 32, image::Rgb([10, 20, 30]));
    page.save(sandbox.game.path("maps/a/lm_0000.tga")).unwrap();
    let found = sandbox.json("inspect maps/a.bsp --pictures .");
    assert_eq!(found["lightmaps"], json!({ "embedded": 0, "external": 1, "missing": 0, "size": [32, 32] }));
    let picture = image::open(sandbox.game.path("a.lightmaps.png")).unwrap().into_rgb8();
    assert_eq!(picture.get_pixel(16, 16).0, [40, 80, 120]);
}

#[test]
fn a_damaged_file_of_any_format_is_an_error_and_never_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for (format, bsp) in reformat::others(&lit_room()) {
        for length in (0..160).chain([bsp.len() - 8]) {
            assert!(BspFile::read(&bsp[..length]).is_err(), "{format}, cut to {length} bytes");
        }
        for _ in 0..500 {
            let (mut copy, span) = (bsp.clone(), if random.bool() { 152 } else { 12_000 });
            copy[random.usize(..span)] = random.u8(..);
            let _ = BspFile::read(&copy).map(|file| (file.view_costs(), file.world().count()));
            let _ =
                Lumps::read(&copy).map(|lumps| (lumps.has_light(), lumps.drawn_shaders(), lumps.with(&[])));
        }
    }
    let mut lumps = reformat::lumps(&reformat::widened(b"RBSP", &lit_room()), 18);
    lumps[17][..2].fill(0xff);
    let error = BspFile::read(&reformat::file(b"RBSP", 1, &lumps)).err().unwrap();
    assert!(error.message.contains("65535") && error.message.contains("light grid"), "{error:?}");
}
