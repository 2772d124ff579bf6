//! `-export` and `-exportents`: a BSP's embedded pages, and its entities, as files.

use base::{Code, Diagnostic};
use bspfile::{Lump, damaged};
use quake3::tga;

use super::compiled::Compiled;
use super::product::Product;
use crate::failure::Failure;
use crate::seal::Format;

/// Makes `NAME/lightmap_0000.tga` and so on. As in q3map2, a page's first row is at the bottom of its picture.
pub fn export_lightmaps(bsp: &Compiled) -> Result<Product, Failure> {
    let lumps = bsp.lumps()?;
    let pages = lumps.bytes(Lump::Lightmaps).chunks_exact(lumps.game.page_bytes());
    if !pages.remainder().is_empty() {
        return Err(bsp.fault(damaged("its lightmaps end in the middle of a page")));
    }
    let mut product = Product::default();
    if pages.len() == 0 {
        let hint = if lumps.has_light() { "any that it has are files already" } else { "run -light first" };
        let warning =
            Diagnostic::warning(Code::IgnoredFlag, "-export has no effect: the BSP holds no lightmaps");
        product.warnings.push(warning.hint(hint));
    }
    Ok(pages.enumerate().fold(product, |product, (number, page)| {
        let path = bsp.beside("").join(format!("lightmap_{number:04}.tga"));
        product.with_editable(path, tga([lumps.game.lightmap_size as u16; 2], 3, [page]), Format::Tga)
    }))
}

/// Makes `NAME.ent`.
pub fn export_entities(bsp: &Compiled) -> Result<Product, Failure> {
    let text = [bsp.lumps()?.entity_text().trim_ascii_end(), b"\n"].concat();
    Ok(Product::default().with_editable(bsp.beside(".ent"), text, Format::Map))
}
