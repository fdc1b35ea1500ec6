//! Atomic output: a file is written beside its destination, and takes its place only when it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// An output that is not in place yet. Dropping it leaves the old file as it was.
pub struct Staged {
    path: PathBuf,
    temporary: NamedTempFile,
    /// Where a rename puts the file. A device or a pipe must not be replaced, and gets a copy instead.
    destination: Option<PathBuf>,
}

impl Staged {
    pub fn new(path: &Path) -> Result<Self> {
        Self::create(path).map_err(|error| Error::io("write it", path, &error))
    }

    /// Stages a whole text at once. A large one need not be joined in memory first.
    pub fn with_text(path: &Path, pieces: &[impl AsRef<str>]) -> Result<Self> {
        let mut staged = Self::new(path)?;
        let mut out = BufWriter::with_capacity(1 << 17, staged.file());
        let written = pieces.iter().try_for_each(|piece| out.write_all(piece.as_ref().as_bytes()));
        let written = written.and_then(|()| out.flush());
        drop(out);
        written.map_err(|error| staged.failed(&error))?;
        Ok(staged)
    }

    fn create(path: &Path) -> io::Result<Self> {
        let old = fs::metadata(path).ok();
        let destination = match &old {
            None => Some(path.to_owned()),
            Some(old) if old.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            // Resolved, so that a symbolic link stays one.
            Some(old) => old.is_file().then(|| fs::canonicalize(path)).transpose()?,
        };
        let folder = destination.as_deref().and_then(Path::parent).map_or_else(std::env::temp_dir, Path::to_owned);
        // Opened like any new file: the default for temporary ones would hide the output from other users.
        let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let temporary = tempfile::Builder::new().prefix(".pandalink-").make_in(folder, open)?;
        if let Some(old) = old.filter(fs::Metadata::is_file) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        Ok(Self { path: path.to_owned(), temporary, destination })
    }

    pub fn file(&mut self) -> &mut File {
        self.temporary.as_file_mut()
    }

    /// The path that a commit renames the file to. A device or a pipe has none.
    pub fn destination(&self) -> Option<&Path> {
        self.destination.as_deref()
    }

    /// The error for a failed write.
    pub fn failed(&self, error: &io::Error) -> Error {
        Error::io("write it", &self.path, error)
    }

    /// Puts the file in place. If it replaces an input, drop that first: Windows keeps a mapped file.
    pub fn commit(self) -> Result<()> {
        let Self { path, mut temporary, destination } = self;
        let outcome = match destination {
            Some(destination) => temporary.persist(destination).map(drop).map_err(|failure| failure.error),
            None => temporary.rewind().and_then(|()| io::copy(&mut temporary, &mut File::create(&path)?)).map(drop),
        };
        outcome.map_err(|error| Error::io("write it", &path, &error))
    }
}
