//! bspc's one everyday job: the bot file for a BSP.

use super::Editor;
use super::words::{Words, bad_usage};
use crate::build::{Profile, Recipe, Stages};
use crate::cli::{Failure, compile};
use crate::daemon::{Reply, Task, has_extension};

pub const HELP: &str = "\
Flags:
  -bsp2aas FILE  -output DIR  -threads N  -forcesidesvisible  -optimize  -noverbose
Any other flag gets a warning.

Examples:
  hotbrush bspc -forcesidesvisible -optimize -bsp2aas maps/arena.bsp";

pub fn run(mut words: Words, editor: &mut Editor) -> Result<(), Failure> {
    words.refuse("-aasall -aasinfo -aasopt -bsp2map -bsp2map220 -cluster -entlist -reach -texinfo")?;
    let named = words.value("-bsp2aas").ok_or_else(|| bad_usage("-bsp2aas FILE is missing"))?;
    let named = Words::new(vec![named]).file(&[])?;
    let bsp = if has_extension(&named, &["bsp"]) { named } else { named.with_added_extension("bsp") };
    let mut options = super::options(&bsp, &mut words)?;
    options.settings.out = words.value("-output").map(|out| Words::new(vec![out]).file(&[])).transpose()?;
    // Every side of a brush counts, and the file never holds what `-optimize` would strip.
    words.flag("-forcesidesvisible -optimize -noverbose");
    editor.warn(words.unused());

    let recipe = Recipe::new(Profile::Default, Stages { vis: false, light: false, aas: true });
    let task = Task::Stage { map: bsp, settings: options.settings, recipe };
    let report = compile::report_of(task, options.daemon, &mut |reply| editor.show(reply))?;
    editor.show(Reply::Report(report));
    Ok(())
}
