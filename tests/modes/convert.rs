//! `-convert`. A model is judged by baking it into another map.

use super::{bytes, q3map2, reformat, text};
use crate::sandbox::{Sandbox, room};
use crate::support::{Brush, Entity, Map, Patch, assert_near};

fn crate_() -> Brush {
    Brush::cuboid([0, 0, 16], [32, 48, 80]).shader("test/trim")
}

/// A brush, a curve, and a door whose vertices are stored about its origin. Nothing seals them.
fn open_map() -> Map {
    let hinge = Brush::cuboid([60, 60, 20], [68, 68, 28]).shader("common/origin");
    let door = Brush::cuboid([64, 64, 16], [96, 72, 48]).shader("test/floor");
    Map::empty()
        .with(crate_())
        .with(Patch::arch([-96, -32, 16], [-32, 32, 64]).shader("test/curve"))
        .with(Entity::new("func_door").brush(door).brush(hinge))
}

#[test]
fn a_model_of_an_unsealed_source_bakes_as_the_source_would_be_drawn() {
    let sandbox = Sandbox::new();
    let direct = sandbox.game.compile(&room("direct").with(crate_()));
    sandbox.game.write("models/thing.map", open_map().to_string());
    for (format, flags) in
        [("ase", ""), ("ase", "-shadersasbitmap"), ("obj", ""), ("obj", "-shadersasbitmap")]
    {
        let command =
            format!("q3map2 -fs_pakpath . -convert -format {format} {flags} -readmap models/thing.map");
        assert_eq!(sandbox.run(&command).expect(0).stderr, "");
        let model = Entity::new("misc_model").at([0, 0, 0]).key("model", format!("models/thing.{format}"));
        let baked = sandbox.game.compile(&room("baked").with(model));
        assert!((baked.area_of("test/trim") - direct.area_of("test/trim")).abs() < 0.1, "{format}");
        let (top, expected) = (baked.spot_at([8, 12, 80]), direct.spot_at([8, 12, 80]));
        top.assert_uv(expected.sample.uv);
        assert_near(top.facing, [0, 0, 1], 0.001);
        assert!(baked.area_of("test/curve") > 64.0 * 64.0);
        assert_eq!(baked.shaders_at([80, 68, 48]), ["test/floor"]);
    }
    assert!(text(&sandbox, "models/thing.mtl").contains("map_Kd textures/test/trim\n"));
    assert!(
        ["bsp", "lin", "prt"].iter().all(|it| !sandbox.game.path(&format!("models/thing.{it}")).exists())
    );
}

#[test]
fn a_bsp_of_any_format_gives_the_same_model() {
    let sandbox = Sandbox::new();
    sandbox.game.save(&room("first").with(crate_()));
    q3map2(&sandbox, "-meta");
    // The BSP is what is converted, though the source is named.
    sandbox.game.save(&room("later"));
    q3map2(&sandbox, "-convert -format obj");
    let expected = text(&sandbox, "maps/test.obj");
    assert!(expected.contains("v 32.000000 80.000000 -48.000000\n"));
    assert!(text(&sandbox, "maps/test.mtl").contains("map_Kd ../textures/test/trim.tga\n"));
    for (format, bsp) in reformat::others(&bytes(&sandbox, "maps/test.bsp")) {
        sandbox.game.write("maps/test.bsp", bsp);
        q3map2(&sandbox, "-convert -format obj");
        assert!(text(&sandbox, "maps/test.obj") == expected, "{format}");
    }
}

#[test]
fn lightmaps_can_take_the_place_of_shaders() {
    let sandbox = Sandbox::new();
    q3map2(&sandbox, "-light -fast");
    q3map2(&sandbox, "-convert -format obj -lightmapsastexcoord").says(&["lm_0000.tga", "-external"]);
    let [u, v] = sandbox.game.bsp().vertices[0].lightmap_uv;
    assert!(text(&sandbox, "maps/test.obj").contains(&format!("vt {u:.6} {:.6}\n", 1.0 - v)));
    assert!(text(&sandbox, "maps/test.mtl").contains("newmtl lm_0000\nKd 1 1 1\nmap_Kd test/lm_0000.tga\n"));
    q3map2(&sandbox, "-convert -deluxemapsastexcoord");
    assert!(text(&sandbox, "maps/test.ase").contains("*BITMAP\t\"test\\lm_0001.tga\""));
}

#[test]
fn a_shader_s_name_stays_a_name() {
    let sandbox = Sandbox::new();
    q3map2(&sandbox, "-meta");
    let mut lumps = reformat::lumps(&bytes(&sandbox, "maps/test.bsp"), 17);
    lumps[1].chunks_mut(72).for_each(|shader| shader[..12].copy_from_slice(b"a\"\nv 1 2 3#\0"));
    sandbox.game.write("maps/test.bsp", reformat::file(b"IBSP", 46, &lumps));
    ["-convert", "-convert -format obj"].into_iter().for_each(|flags| drop(q3map2(&sandbox, flags)));
    assert!(text(&sandbox, "maps/test.ase").contains("*MATERIAL_NAME\t\"a__v 1 2 3#\"\n"));
    assert!(text(&sandbox, "maps/test.obj").contains("usemtl a\"_v 1 2 3_\n"));
}

#[test]
fn other_formats_are_refused_and_a_broken_source_is_located() {
    let sandbox = Sandbox::new();
    for format in ["map", "map_bp", "ja"] {
        let run = sandbox.run(&format!("q3map2 -convert -format {format} maps/test.map"));
        run.expect(2).says(&[&format!("-format {format} is not supported")]);
    }
    sandbox.game.save(&"{\n\"classname\" \"worldspawn\"\n{\n( oops\n}\n}\n");
    sandbox.run("q3map2 -convert -readmap maps/test.map").expect(1).says(&["test.map:4"]);
    assert!(!sandbox.game.map_file("ase").exists());
}

#[test]
fn an_unsealed_source_is_read_with_a_byte_order_mark_and_any_line_ends() {
    let (sandbox, source) = (Sandbox::new(), Map::empty().with(crate_()).to_string());
    let bare = source.strip_prefix("// entity 0\n").unwrap();
    let models = [source.clone(), format!("\u{feff}{bare}"), source.replace('\n', "\r")].map(|source| {
        sandbox.game.save(&source);
        sandbox.run("q3map2 -convert -readmap maps/test.map").expect(0);
        text(&sandbox, "maps/test.ase")
    });
    assert!(models.iter().all(|model| *model == models[0]));
}
