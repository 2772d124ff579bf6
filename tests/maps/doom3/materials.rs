//! What `.mtr` keywords do to the output.

use std::io::Write;

use super::*;
use crate::maps::{block, hall};

#[test]
fn keywords_and_stages_decide_what_fills_seals_and_is_drawn() {
    let game = game();
    for (body, contents, seals, is_drawn) in [
        ("diffusemap addnormals(a, heightmap(b, 4))", "solid,opaque", true, true),
        ("{ blend bumpMap\n map a }", "solid,opaque", true, true),
        ("{ blend gl_one, gl_zero }", "solid,opaque", true, true),
        ("{ blend add }", "solid", false, true),
        ("{ blend GL_DST_COLOR,GL_ZERO }", "solid", false, true),
        ("{ blend diffusemap alphaTest 0.5 }", "solid,opaque", false, true),
        ("translucent diffusemap a", "solid", false, true),
        ("forceOpaque noShadows", "solid,opaque", true, false),
        ("water { blend blend }", "water", false, true),
        ("nonsolid aassolid monsterclip", "monsterclip,aas_solid", false, false),
        ("description \"wet stone\" polygonOffset 1 water { blend blend }", "water", false, true),
        ("decalInfo 5 1 ( 1 1 1 1 ) ( 0 0 0 0 ) deform expand 2 * time nonsolid", "", false, false),
        ("deform particle water diffusemap a", "solid,opaque", true, true),
        ("GLASS_MACRO diffusemap a", "solid", false, true),
        ("DECAL_MACRO { blend filter }", "", false, true),
    ] {
        game.write(
            "materials/a.mtr",
            format!("table t {{ {{ 0, 1 }} }}\r\nmaterial Textures\\It.tga\r\n{{\r\n{body}\r\n}}"),
        );
        let (file, proc) = compile(&game, &hall().with(block().shader("it")));
        assert_eq!(
            (&*contents_at(&file, [0, 0, 32]), proc.area_of("it") > 0.0),
            (contents, is_drawn),
            "{body}"
        );
        let mut roofed = hall();
        roofed.world.brushes[1] = roofed.world.brushes[1].clone().shader("it");
        assert_eq!(build(&game, &roofed).ok, seals, "{body}");
    }
}

#[test]
fn a_discrete_material_gets_a_surface_for_each_face() {
    let game = game();
    game.write("materials/a.mtr", "textures/it { discrete diffusemap a }");
    assert_eq!(compile(&game, &hall().with(block().shader("it"))).1.surfaces, 2 + 5);
}

#[test]
fn a_guide_stands_for_the_keywords_in_its_template() {
    let game = game();
    game.write(
        "guides/a.guide",
        "guide Plain(Image) { diffusemap Image_d }\ninlineGuide fence() { playerclip }",
    );
    game.write(
        "materials/a.mtr",
        "guide textures/it plain(\"a\")\ntextures/other { inlineGuide fence() nonsolid }",
    );
    let (file, _) =
        compile(&game, &hall().with(block().shader("it")).with(block().moved([99, 0, 0]).shader("other")));
    assert_eq!([0, 99].map(|x| contents_at(&file, [x, 0, 32])), ["solid,opaque", "playerclip"]);
}

#[test]
fn materials_are_found_in_pk4_files() {
    let game = game();
    let mut archive = zip::ZipWriter::new(std::fs::File::create(game.path("pak000.pk4")).unwrap());
    archive.start_file("materials/Packed.mtr", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(b"textures/it { water }").unwrap();
    archive.finish().unwrap();
    assert_eq!(contents_at(&compile(&game, &hall().with(block().shader("it"))).0, [0, 0, 32]), "water");
}

#[test]
fn faults_in_a_material_file_are_located() {
    let (game, map) = (game(), hall().with(block().shader("it")));
    assert_eq!(the("missing-material", &build(&game, &map)).brush, Some(6));
    for (text, code, line, ok) in [
        ("textures/it\n{\nnonsold\n}", "unknown-keyword", 3, true),
        ("// a\rtextures/it\r\n{\rdescription \"b\rnonsold\r}", "unknown-keyword", 5, true),
        ("textures/other\n{\n{ map a }\n\ntextures/it\n{\n}", "damaged-material", 2, false),
        ("\ntextures/it\n{\n{ blend", "damaged-material", 3, false),
        ("textures/other { }\n\nstray words textures/it { }", "damaged-material", 3, false),
        ("textures/other\n{\n{ blend", "damaged-material", 2, true),
    ] {
        game.write("materials/a.mtr", text);
        let report = build(&game, &map);
        let problem = the(code, &report);
        assert_eq!(
            (problem.file.as_deref(), problem.line, report.ok),
            (Some("materials/a.mtr"), Some(line), ok),
            "{text}"
        );
    }
}
