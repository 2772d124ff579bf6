//! Finds the files and the settings of a command, in the same way for both tools.

use std::path::{Path, PathBuf};

use base::has_extension;
use workflow::Failure;

use super::words::Flags;
use crate::flags::{BuildFlags, CacheFlags};
use crate::options::{BuildOptions, Context};

/// An editor's current folder is anywhere, so the settings file is the one nearest to `file`, an absolute path.
pub fn context(file: &Path) -> Result<Context, Failure> {
    Context::at(file.parent().unwrap_or(file).to_owned(), &CacheFlags::default())
}

/// The settings for `file`. Outputs go where the editor will look for them, whatever the settings file says.
pub fn options(context: &Context, file: &Path, flags: &mut Flags) -> Result<BuildOptions, Failure> {
    let paths = vec![file.parent().unwrap_or(file).to_owned()];
    // The connection is made before the flags are checked, so that the editor hears of a mistake in them.
    flags.flag("-connect");
    // Below 1 is the tools' way to ask for every core.
    let jobs = flags.number::<isize>("-threads")?.map(|threads| threads.max(0).unsigned_abs());
    let deny_warnings = flags.flag("-werror");
    let mut options = context.build(&BuildFlags { paths, jobs, deny_warnings, ..BuildFlags::default() })?;
    options.settings.out = None;
    options.settings.overrides.iter_mut().for_each(|entry| entry.out = None);
    Ok(options)
}

/// The BSP of the map that `named` stands for, with any of its extensions or none.
pub fn bsp_of(named: &Path) -> PathBuf {
    match has_extension(named, &["map", "reg", "bsp"]) {
        true => named.with_extension("bsp"),
        false => named.with_added_extension("bsp"),
    }
}
