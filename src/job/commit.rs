//! Puts an output and the files that describe it in place together.
//!
//! All are whole by now, and only renames remain. No system renames several files in one step, so the old maps leave
//! first and the new ones come last: at no moment does a map lie beside an output that it does not describe. If a step
//! fails, the earlier ones are undone.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::{NamedTempFile, TempPath};

use crate::error::{Error, Result};
use crate::output::Staged;

/// `stale` is a map of the old output that no new one replaces.
pub fn together(output: Staged, maps: Vec<Staged>, stale: Option<PathBuf>) -> Result<()> {
    if maps.is_empty() && stale.is_none() {
        return output.commit();
    }
    // What goes to a device or a pipe cannot be taken back, and is the likeliest to fail.
    let (maps, streams): (Vec<_>, Vec<_>) = maps.into_iter().partition(|map| map.destination().is_some());
    streams.into_iter().try_for_each(Staged::commit)?;

    let mut undo = Undo::default();
    for old_map in maps.iter().filter_map(Staged::destination).chain(stale.as_deref()) {
        undo.note(old_map, |backup| fs::rename(old_map, backup))?;
    }
    for file in std::iter::once(output).chain(maps) {
        if let Some(path) = file.destination() {
            // With a second name for the old output, its place is never empty. Some file systems have no such names.
            undo.note(path, |backup| fs::hard_link(path, backup).or_else(|_| fs::rename(path, backup)))?;
        }
        file.commit()?;
    }
    undo.steps.clear();
    Ok(())
}

/// Restores the noted paths when it is dropped.
#[derive(Default)]
struct Undo {
    /// Each path, with the file that was there.
    steps: Vec<(PathBuf, Option<TempPath>)>,
}

impl Undo {
    fn note(&mut self, path: &Path, save_as: impl FnMut(&Path) -> io::Result<()>) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        let backup =
            path.is_file().then(|| tempfile::Builder::new().prefix(".pandalink-old-").make_in(folder, save_as));
        let backup = backup.transpose().map_err(|error| Error::io("replace it", path, &error))?;
        self.steps.push((path.to_owned(), backup.map(NamedTempFile::into_temp_path)));
        Ok(())
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        while let Some((path, backup)) = self.steps.pop() {
            match backup {
                // If even that fails, the backup is all that is left of the file.
                Some(backup) if fs::rename(&backup, &path).is_err() => _ = backup.keep(),
                Some(_) => {}
                None => _ = fs::remove_file(path),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 3] = ["out.abc", "first.map", "second.map"];

    fn contents(folder: &Path) -> Vec<(String, String)> {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
        let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
        let mut files: Vec<_> = paths.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect();
        files.sort();
        files
    }

    #[test]
    fn whichever_rename_fails_the_folder_is_as_it_was() {
        for (blocked, had_outputs) in NAMES.into_iter().flat_map(|name| [(name, true), (name, false)]) {
            let scratch = tempfile::tempdir().unwrap();
            let path = |name| scratch.path().join(name);
            let old = NAMES.into_iter().filter(|&name| had_outputs && name != blocked).chain(["stale.map"]);
            old.for_each(|name| fs::write(path(name), format!("old {name}")).unwrap());
            let before = contents(scratch.path());

            let [output, maps @ ..] = NAMES.map(|name| Staged::with_text(&path(name), &["new"]).unwrap());
            fs::create_dir(path(blocked)).unwrap();
            let error = together(output, maps.into(), Some(path("stale.map"))).unwrap_err().to_string();
            assert!(error.contains(blocked), "{error}");
            assert_eq!(contents(scratch.path()), before);
        }
    }
}
