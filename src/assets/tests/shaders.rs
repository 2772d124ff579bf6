//! Each family of directives, and the warnings.

use glam::{Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;

use super::*;
use crate::CompileFlags;

/// A shader that has an image, and must give no warning.
fn clean(body: &str) -> Arc<Shader> {
    let shader = Game::new().write("textures/t.tga", tga(16, 32, [100, 50, 0])).shader(body);
    assert_eq!(shader.problems, [], "{body}");
    shader
}

#[test]
fn surfaceparms_set_the_engines_bits() {
    let bits = |body| {
        let shader = clean(body);
        (shader.contents, shader.surface, shader.flags)
    };
    assert_eq!(bits(""), (1, 0, CompileFlags::SOLID));
    assert_eq!(bits("surfaceparm nonsolid"), (0, 0x4000, CompileFlags::empty()));
    assert_eq!(bits("SurfaceParm Water"), (32, 0, CompileFlags::LIQUID | CompileFlags::TRANSLUCENT));
    assert_eq!(bits("surfaceparm fog"), (0x40, 0, CompileFlags::FOG));
    assert_eq!(
        bits("surfaceparm playerclip"),
        (0x1_0000, 0, CompileFlags::DETAIL | CompileFlags::TRANSLUCENT)
    );
    assert_eq!(
        bits("q3map_nolightmap|surfaceparm slick"),
        (1, 0xC02, CompileFlags::SOLID | CompileFlags::VERTEX_LIT)
    );
    let staged = Game::new().shader("{|detail|surfaceparm sky|}");
    assert_eq!((staged.contents, staged.surface, staged.flags), (1, 0, CompileFlags::SOLID));
    assert_eq!(codes(&staged), ["rejected-shader"]);

    let game = Game::new();
    game.write("scripts/custinfoparms.txt", "{\nmud 0x200\n}\n{\nGlass 100000\n}");
    let custom = game.shader("surfaceparm mud|surfaceparm glass");
    assert_eq!((custom.contents, custom.surface, codes(&custom)), (0x201, 0x10_0000, vec![]));
}

#[test]
fn tool_shaders_keep_their_meaning_unless_defined() {
    let game = Game::new();
    let game_files = game.write("scripts/a.shader", "textures/common/hint { }").open();
    let tool = |name: &str| game_files.shader(format!("textures/common/{name}").as_bytes());
    assert_eq!(
        (tool("caulk").contents, tool("caulk").surface, codes(&tool("caulk"))),
        (1, 0xCA0, vec!["missing-shader"])
    );
    assert_eq!(tool("clip").contents, 0x2001_0000);
    assert_eq!(tool("trigger").flags, CompileFlags::SOLID | CompileFlags::NO_DRAW);
    assert!(
        tool("areaportal")
            .flags
            .contains(CompileFlags::AREA_PORTAL | CompileFlags::STRUCTURAL | CompileFlags::NO_DRAW)
    );
    assert_eq!([tool("hint").flags, tool("unheard_of").flags], [CompileFlags::SOLID; 2]);
}

#[test]
fn images_for_size_and_light_are_chosen_in_order() {
    let game = Game::new();
    for (name, side) in [("editor", 1), ("implicit", 3), ("light", 4), ("stage", 5), ("box_up", 6)] {
        game.write(&format!("{name}.tga"), tga(side, side, [0; 3]));
    }
    let sides = |body| {
        let shader = game.shader(body);
        (shader.size.x, shader.light_image.as_ref().map(|image| image.size()[0]))
    };
    assert_eq!(sides(""), (64.0, None));
    assert_eq!(sides("{|map $lightmap|}|{|animMap 2 stage.jpg light.jpg|}"), (5.0, Some(5)));
    assert_eq!(sides("q3map_lightImage light|implicitMap implicit"), (3.0, Some(4)));
    game.write("textures/t.tga", tga(2, 2, [0; 3]));
    assert_eq!(sides("{|map stage|}"), (2.0, Some(5)));
    assert_eq!(sides("skyParms box - -|{|map stage|}"), (2.0, Some(6)));
    assert_eq!(sides("qer_editorImage editor|{|map stage|}"), (1.0, Some(1)));
    assert_eq!(sides("qer_editorImage editor|surfaceparm nodraw"), (64.0, None));
    assert_eq!(sides("q3map_textureSize 512 256"), (512.0, Some(2)));
}

#[test]
fn texture_coordinates_are_projected_and_moved() {
    assert_eq!(
        clean("q3map_tcGen ivector ( 4 0 0 ) (0 8 0)").projection,
        Some([Vec3::X / 4.0, Vec3::Y / 8.0])
    );
    assert_eq!(clean("q3map_terrain").projection, Some([Vec3::X / 8.0, Vec3::Y / 16.0]));
    let moved = |body| clean(body).uv_transform.transform_point2(Vec2::X);
    assert_eq!(moved("q3map_tcMod shift 1 2|q3map_tcMod scale 3 4"), vec2(4.0, 2.0));
    assert!(moved("q3map_tcMod scale 3 4|q3map_tcMod rotate 90").abs_diff_eq(vec2(0.0, 4.0), 1e-5));
}

#[test]
fn colour_mods_apply_in_order() {
    let colour = |body| {
        let mods = &clean(body).colour_mods;
        mods.iter().fold([200; 4], |colour, change| change.apply(vec3(0.0, 0.866, 0.5), colour))
    };
    assert_eq!(colour("q3map_alphaGen const 0.5|q3map_alphaMod scale 2"), [200, 200, 200, 254]);
    assert_eq!(colour("q3map_rgbGen const ( 1 0 0.5 )"), [255, 0, 127, 200]);
    assert_eq!(colour("q3map_colorMod scale ( 2 0.5 -1 )"), [255, 100, 0, 200]);
    assert_eq!(
        colour("q3map_colorMod dotProduct ( 0 0 1 )|q3map_alphaMod dotProduct2 ( 0 0 1 )"),
        [100, 100, 100, 50]
    );
    assert_eq!(colour("q3map_alphaMod dotProductScale ( 0 0 1 0.25 1.25 )")[3], 50);
    assert!(clean("q3map_alphaMod volume").colour_volume);
}

#[test]
fn geometry_and_lightmap_directives_reach_their_fields() {
    let all = clean(
        "cull disable|polygonOffset|tessSize 32|q3map_offset -2|deformVertexes move 0 0 4 sin 1 2 0 1|q3map_fogDir ( 0 0 -2 )|\
         fogparms ( 1 1 1 ) 99|q3map_backShader Textures\\Back.tga|q3map_flare flare|q3map_shadeAngle 60|\
         q3map_lightmapSampleSize 8|q3map_lightmapFilterRadius 3 4|q3map_lightmapBrightness 2|q3map_vertexScale .5",
    );
    assert_eq!(all.flags, CompileFlags::SOLID | CompileFlags::TWO_SIDED | CompileFlags::POLYGON_OFFSET);
    assert_eq!((all.reach, all.fog), ([Vec3::Z * -4.0, Vec3::Z * 12.0], Some(Vec3::NEG_Z)));
    assert_eq!((all.back.clone(), all.flare.clone()), (Some("textures/back".into()), Some("flare".into())));
    assert_eq!([all.tessellation, all.offset, all.shade_angle, all.filter_radius], [32.0, -2.0, 60.0, 3.0]);
    assert_eq!((all.sample_size, all.lightmap_brightness, all.vertex_scale), (8, 2.0, 0.5));
    assert!(
        clean("deformVertexes autoSprite2")
            .flags
            .contains(CompileFlags::AUTOSPRITE | CompileFlags::DETAIL | CompileFlags::NO_CLIP)
    );
}

#[test]
fn emission_is_coloured_by_the_light_image_unless_told() {
    let lamp = clean("q3map_surfaceLight 500").emission.unwrap();
    assert_eq!((lamp.value, lamp.colour.get(false)), (500.0, vec3(1.0, 0.5, 0.0)));
    assert_eq!((lamp.subdivide, lamp.backsplash), (None, None));
    let told =
        clean("q3map_surfaceLight 500|q3map_lightRGB 0 1 2|q3map_lightSubdivide 64|q3map_backSplash 50 8");
    let told = told.emission.unwrap();
    assert_eq!(
        (told.colour.get(false), told.subdivide, told.backsplash),
        (vec3(0.0, 0.5, 1.0), Some(64.0), Some([0.5, 8.0]))
    );
    assert_eq!(clean("").emission, None);
}

#[test]
fn a_soft_sun_shares_its_light_around_its_direction() {
    let sky = clean("q3map_sunExt 2 1 0 160 90 30 3 16");
    assert!(
        sky.flags.contains(CompileFlags::SKY)
            && sky.suns[0].direction.abs_diff_eq(vec3(0.0, 0.866, 0.5), 1e-3)
    );
    assert_eq!(Vec::from_iter(sky.suns.iter().map(|sun| sun.colour.get(false))), [vec3(10.0, 5.0, 0.0); 16]);
    let widest =
        sky.suns.iter().map(|sun| sun.direction.angle_between(sky.suns[0].direction)).fold(0.0, f32::max);
    assert!((2.5..3.0).contains(&widest.to_degrees()), "{widest}");
}

#[test]
fn sky_light_gives_an_open_floor_half_its_value() {
    let suns = &clean("q3map_skyLight 100 3").suns;
    let floor: Vec3 = suns.iter().map(|sun| sun.colour.get(false) * sun.direction.z).sum();
    assert!(suns.len() == 17 && floor.abs_diff_eq(vec3(51.3, 25.6, 0.0), 0.1), "{floor}");
    assert!(
        clean("q3map_skyLight 100 3 -90 0").suns.iter().all(|sun| sun.sky_light && sun.direction.z < 0.0)
    );
}

#[test]
fn sky_light_takes_the_colour_of_the_side_it_comes_from() {
    let game = Game::new();
    for (side, colour) in [
        ("rt", [255, 0, 0]),
        ("bk", [0, 255, 0]),
        ("up", [0, 0, 255]),
        ("dn", [255; 3]),
        ("lf", [0; 3]),
        ("ft", [0; 3]),
    ] {
        game.write(&format!("env/box_{side}.tga"), tga(4, 4, colour));
    }
    let suns = &game.shader("skyParms env/box - -|q3map_skyLight 17 3").suns;
    for axis in Vec3::AXES {
        let facing =
            suns.iter().max_by(|a, b| a.direction.dot(axis).total_cmp(&b.direction.dot(axis))).unwrap();
        assert_eq!(facing.colour.get(false).dot(axis), facing.colour.get(false).max_element(), "{axis}");
    }
    assert_eq!(suns.iter().map(|sun| sun.colour.get(false).max_element()).fold(0.0, f32::max), 1.0);
}

#[test]
fn shaders_inherit_and_stand_in_for_one_another_in_any_order() {
    let game = Game::new();
    let script = "child {\nq3map_offset 1\nq3map_baseShader base\nsurfaceparm slick\n}\nbase:q3map {\nsurfaceparm dust\n}\n\
                  old {\nq3map_deprecateShader child\n}\nloop {\nq3map_baseShader loop\n}";
    game.write("scripts/a.shader", script);
    let names: [&[u8]; 4] = [b"child", b"base", b"old", b"loop"];
    let game_files = game.open();
    let [child, base, old, looped] = names.map(|name| game_files.shader(name));
    assert_eq!((child.offset, child.surface, base.surface), (0.0, 0x4_0002, 0x4_0000));
    assert_eq!((&old.name, old.digest), (&child.name, child.digest));
    assert_eq!(codes(&looped), ["bad-directive"]);

    let other = game.open();
    let digests: Vec<_> =
        (0..400usize).into_par_iter().map(|turn| other.shader(names[3 - turn % 4]).digest).collect();
    assert_eq!(digests, [looped, old, base, child].map(|shader| shader.digest).repeat(100));
    assert_eq!(other.reads(), game_files.reads());
}

#[test]
fn a_script_as_people_save_it_means_the_same() {
    let tidy = "textures/t\n{\nq3map_offset 0.5\nq3map_sun 1 1 1 100 0 45\n{\nmap textures/t.tga\n}\nsurfacparm x\n}\n";
    let game = Game::new();
    game.write("textures/t.tga", tga(1, 1, [9; 3]));
    let read = |script: &[u8]| {
        let shader = game.write("scripts/a.shader", script).open().shader(b"TEXTURES\\T.tga");
        (shader.digest, Vec::from_iter(shader.problems.iter().map(|problem| problem.line)))
    };
    let texts = [
        tidy.replace('\n', "\r\n"),
        tidy.replace('\n', "\r"),
        tidy.replace(' ', "\t"),
        tidy.replace('/', "\\").to_uppercase(),
        tidy.replace("0.5", "+5e-1").replace("100", "100.").replace(" 0 ", " -0 "),
        tidy.replace("textures/t\n", "/* { */ \"textures/t\" // }\n"),
        format!("\u{FEFF}{}", tidy.trim_end()),
    ];
    let latin = bstr::join(b" // caf\xE9 {\n", tidy.lines());
    for text in texts.map(String::into_bytes).into_iter().chain([latin]) {
        assert_eq!(read(&text), (read(tidy.as_bytes()).0, vec![Some(8)]), "{}", text.escape_ascii());
    }
    assert_ne!(read(tidy.replace("45", "46").as_bytes()).0, read(tidy.as_bytes()).0);
}

#[test]
fn mistakes_are_located_and_explained() {
    let game = Game::new();
    let cases = [
        ("q3map_surfacelihgt 9", "unknown-directive", "did you mean `q3map_surfaceLight`?"),
        ("surfaceparm nodarw", "unknown-directive", "did you mean `nodraw`?"),
        ("qer_editorimge a", "unknown-directive", "did you mean `qer_editorImage`?"),
        ("q3map_fur 1 2 3", "unsupported-directive", "`q3map_fur` is not supported"),
        ("q3map_offset 1,5", "bad-directive", "reads `1,5` as 1"),
        ("q3map_offset nan", "bad-directive", "reads `nan` as 0"),
        ("q3map_sun 1 1 1", "bad-directive", "needs more arguments"),
        ("q3map_sunExt 1 1 1 9 0 0 2 1e9", "bad-directive", "limit of 8192"),
        ("surfaceparm trans surfaceparm nodraw", "bad-directive", "a line of its own"),
        ("q3map_baseShader nothing", "missing-shader", "base shader nothing"),
        ("{ map textures/gone.tga }", "missing-image", "no image textures/gone"),
    ];
    for (line, code, words) in cases {
        let shader = game.shader(&format!("qer_trans 0.5|{line}"));
        let [problem] = &shader.problems[..] else { panic!("{line}: {:?}", shader.problems) };
        assert_eq!(
            (&*problem.code, problem.file.as_deref(), problem.line),
            (code, Some("scripts/t.shader"), Some(4))
        );
        assert!(format!("{} {:?}", problem.message, problem.hint).contains(words), "{problem:?}");
    }
    assert_eq!(codes(&game.shader("qer_editorImage gone")), ["missing-image"]);
    assert_eq!(codes(&game.open().shader(b"textures/gone")), ["missing-shader"]);
    assert_eq!(codes(&game.open().shader(&[b'x'; 64])), ["missing-shader", "long-name"]);
}

#[test]
fn a_broken_script_is_reported_to_the_shaders_that_it_may_hide() {
    let game = Game::new();
    for image in ["hidden.tga", "elsewhere.tga"] {
        game.write(image, tga(1, 1, [0; 3]));
    }
    let game_files = game.write("scripts/a.shader", "sound { }\nopen {\nhidden {\nsurfaceparm sky\n}").open();
    let hidden = game_files.shader(b"hidden");
    assert_eq!((codes(&hidden), hidden.problems[0].line), (vec!["damaged-script"], Some(2)));
    assert!(codes(&game_files.shader(b"open")).contains(&"damaged-script"));
    assert_eq!(codes(&game_files.shader(b"sound")), ["dropped-script"]);
    assert!(game_files.shader(b"elsewhere").problems.is_empty());

    let wide = game.write("scripts/a.shader", b"\xFF\xFEa\0").open().shader(b"hidden");
    assert!(wide.problems[0].message.contains("UTF-16"));
}

#[test]
fn damage_to_a_script_never_yields_a_number_that_is_not_finite() {
    let script = "t {\nq3map_skyLight 9 3 0 90 1\nq3map_sunExt 1 1 1 9 0 45 2 4 /* a */\nq3map_tcGen ivector ( 1 0 0 ) ( 0 1 0 )\n{ map \"a\" }\n}";
    let game = Game::new();
    for bytes in damaged_copies(script.as_bytes()) {
        let shader = game.write("scripts/a.shader", bytes).open().shader(b"t");
        let vectors =
            shader.suns.iter().map(|sun| [sun.direction, sun.colour.get(false)]).chain(shader.projection);
        assert!(vectors.flatten().all(Vec3::is_finite), "{shader:?}");
    }
}
