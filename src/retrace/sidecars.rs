//! The files that go beside an output: its retrace map, and a composed source map.

use std::fs;
use std::path::{Path, PathBuf};

use super::{RetraceMap, Section, SourceMaps};
use crate::error::{Error, Result};
use crate::output::Staged;
use crate::{passes, text_file};

pub struct Sidecars {
    pub staged: Vec<Staged>,
    /// The default map of an earlier output.
    pub stale: Option<PathBuf>,
}

fn default_map(output: &Path) -> PathBuf {
    output.with_added_extension("retrace.json")
}

impl Sidecars {
    /// Refuses paths by which a map would replace another file of the job.
    pub fn check_paths(options: &passes::Options, inputs: &[PathBuf], output: &Path) -> Result<()> {
        let default = default_map(output);
        let written = [Some(options.retrace_map.as_ref().unwrap_or(&default)), options.source_map_out.as_ref()];
        // Resolving thousands of inputs takes time, and one that a map names must exist.
        let inputs = if written.iter().flatten().any(|path| path.exists()) { inputs } else { &[] };
        let mut taken: Vec<_> = inputs.iter().map(|input| identity(input)).chain([identity(output)]).collect();
        let maps = written.into_iter().flatten().chain(&options.source_map);
        for path in maps.filter(|path| fs::metadata(path).map_or(true, |old| old.is_file())) {
            if taken.contains(&identity(path)) {
                let advice = "give the inputs, the output, the retrace map and both source maps a path each";
                return Err(Error::new("one file is named for two purposes", advice).in_file(path.display()));
            }
            taken.push(identity(path));
        }
        Ok(())
    }

    pub fn stage(options: &passes::Options, output: &Path, sections: Vec<Section>) -> Result<Self> {
        let default = default_map(output);
        let map_path = options.retrace_map.as_deref().unwrap_or(&default);
        let mut staged = Vec::new();
        if let Some((from, to)) = options.source_map.as_ref().zip(options.source_map_out.as_ref()) {
            let (text, sections) = (text_file::read(from)?, Vec::from_iter(&sections));
            let composed = SourceMaps::parse(&text).and_then(|maps| maps.if_it_fits(&sections)?.compose(&sections));
            staged.push(Staged::with_text(to, &composed.map_err(|error| error.in_file(from.display()))?)?);
        }
        let sections = with_inherited(sections, map_path);
        let mut stale = Some(default.clone());
        if !sections.is_empty() {
            if options.retrace_map.is_none() && fs::metadata(output).is_ok_and(|old| !old.is_file()) {
                let error = Error::new("no retrace map can lie beside this output", "name a place with --retrace-map");
                return Err(error.in_file(output.display()));
            }
            staged.push(Staged::with_text(map_path, &[RetraceMap::new(sections).to_json()])?);
            stale.take_if(|default| identity(default) == identity(map_path));
        }
        Ok(Self { staged, stale: stale.filter(|path| path.is_file()) })
    }
}

/// A plain link changes no position. So if it replaces a rewritten file, that file's map is carried over to it.
fn with_inherited(sections: Vec<Section>, map_path: &Path) -> Vec<Section> {
    let (heirs, mut sections): (Vec<_>, Vec<_>) =
        sections.into_iter().partition(|section| !section.inherits.is_empty());
    let old = if heirs.is_empty() { None } else { RetraceMap::load(map_path).ok() };
    for heir in heirs {
        let inherited = old.iter().flat_map(|map| &map.sections).filter(|old| heir.inherits.contains(&old.crc32));
        sections.extend(inherited.map(|old| old.clone().of_output(&heir.abc, heir.crc32)));
    }
    sections
}

/// The same for all spellings of a path, whether or not the file exists.
fn identity(path: &Path) -> PathBuf {
    let by_folder = || Some(fs::canonicalize(std::path::absolute(path).ok()?.parent()?).ok()?.join(path.file_name()?));
    fs::canonicalize(path).ok().or_else(by_folder).unwrap_or_else(|| path.to_owned())
}
