//! `file://`: a shared folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use super::{Object, Storage};

pub struct SharedFolder {
    pub path: PathBuf,
    /// To one who only reads, a missing folder is a drive that is not mounted; a writer makes it.
    pub is_written: bool,
}

impl Storage for SharedFolder {
    fn get(&self, name: &str) -> io::Result<Option<Object>> {
        match File::open(self.path.join(name)) {
            Ok(file) => Ok(Some(Object { length: Some(file.metadata()?.len()), bytes: Box::new(file) })),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            Err(_) if self.is_written || self.path.is_dir() => Ok(None),
            Err(_) => Err(io::Error::other("there is no such folder")),
        }
    }

    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        // With the permissions of any new file, rather than a temporary one's, so that the team can read it.
        let mut file = tempfile::Builder::new().make_in(&self.path, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(self.path.join(name))?;
        Ok(())
    }
}
