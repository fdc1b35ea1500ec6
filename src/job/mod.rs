//! Whole jobs: from files to files, or from memory to memory.

mod commit;

use std::borrow::Cow;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use bumpalo_herd::Herd;

use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::format::header::Header;
use crate::input::{self, Container, Input};
use crate::link::{Linker, Options, read_all};
use crate::merge::records;
use crate::output::Staged;
use crate::package::{self, Package};
use crate::retrace::{Section, Sidecars};
use crate::summary::Report;

const PACKAGES: [&str; 3] = ["hap", "hsp", "app"];
/// The endings of files that hold bytecode, but that a plain `.abc` must not pose as.
const OTHER_CONTAINERS: [&str; 5] = ["har", "hqf", "a", "o", "so"];

/// What the crate exports from here.
pub mod api {
    pub use super::{Linked, link, link_files};
    pub use crate::merge::records::{
        Imports, Options as MergeOptions, PackageVersion, PackageVersions, RaisedInput, Repeat, Report as MergeReport,
        Unresolved,
    };
    pub use crate::package::{ComposedMap, Report as PackageReport};
}

/// A linked file in memory.
#[non_exhaustive]
pub struct Linked {
    /// The `.abc` file.
    pub bytes: Vec<u8>,
    /// What the link did.
    pub report: Report,
    /// The retrace map's part for this file, if stack traces may have changed.
    pub retrace: Option<Section>,
}

/// Links the inputs, in order, into one `.abc` in memory. [`Input::unpack`] gets them out of a container.
pub fn link(inputs: &[Input], options: &Options) -> Result<Linked> {
    let mut linker = Linker::new(options)?;
    let mut out = Cursor::new(Vec::new());
    let mut outcome = linker.link(inputs, &mut out, "output")?;
    linker.finish(&mut outcome.report)?.map_or(Ok(()), Staged::commit)?;
    Ok(Linked { bytes: out.into_inner(), report: outcome.report, retrace: outcome.retrace })
}

/// Links the files at `inputs` into `output`, which may be one of them. On an error, no file changes.
///
/// One app package is relinked into a new package, unless `output` ends in `.abc`. Anything else gives one `.abc`.
pub fn link_files(inputs: &[PathBuf], output: &Path, options: &Options) -> Result<Report> {
    let mut clock = Clock::start();
    Sidecars::check_paths(&options.passes, inputs, output)?;
    let files = input::open_files(inputs)?;
    if let [file] = &files[..]
        && file.is_package()
        && !has_extension(output, &["abc"])
    {
        let package = Package::open(file)?;
        drop(files);
        clock.lap("open");
        let options = for_package(options, &package)?;
        return write_outputs(output, &options, clock, |linker, staged| {
            let (package, sections) = package::relink(package, linker, staged)?;
            let dynamic_files = package.files.iter().filter(|file| file.symbols.is_none());
            records::check_roots(&options.merge, &Vec::from_iter(dynamic_files.map(|file| &file.merge)))?;
            Ok((Report::of_package(output.display().to_string(), package), sections))
        });
    }
    check_plain_output(inputs, &files, output)?;
    let inputs = input::unpack_all(files)?;
    clock.lap("open");
    write_outputs(output, options, clock, move |linker, staged| {
        let outcome = linker.link(&inputs, staged.file(), &output.display().to_string())?;
        Ok((outcome.report, Vec::from_iter(outcome.retrace)))
    })
}

/// Puts the outputs in place once all are whole. `link` owns the inputs, so they are closed before one is replaced.
fn write_outputs(
    output: &Path,
    options: &Options,
    clock: Clock,
    link: impl FnOnce(&mut Linker, &mut Staged) -> Result<(Report, Vec<Section>)>,
) -> Result<Report> {
    let mut linker = Linker::new(options)?;
    linker.clock = clock;
    let mut staged = Staged::new(output)?;
    let (mut report, sections) = link(&mut linker, &mut staged)?;
    let Sidecars { staged: mut maps, stale } = Sidecars::stage(&options.passes, output, sections)?;
    if !maps.is_empty() {
        linker.clock.lap("maps");
    }
    maps.extend(linker.finish(&mut report)?);
    commit::together(staged, maps, stale)?;
    Ok(report)
}

/// Tells the steps what they must know about the package. Most links need no copy of the options, or of the profile.
fn for_package<'a>(options: &'a Options, package: &Package) -> Result<Cow<'a, Options>> {
    let mut options = Cow::Borrowed(options);
    let files: Vec<_> = package.bytecode().cloned().collect();
    if options.merge.has_roots() {
        options.to_mut().merge.package.is_part = true;
    }
    if options.merge.gc && files.len() > 1 {
        let imports = read_all(&files, &Herd::new())?.iter().flat_map(records::imports_from_other_files).collect();
        options.to_mut().merge.package.imports = imports;
    }
    let flavours: Vec<_> = files.iter().filter_map(|file| Some(Header::read(file.bytes()).ok()?.flavour)).collect();
    if flavours.iter().any(|&flavour| flavour != flavours[0]) {
        options.to_mut().merge.package.has_both_flavours = true;
    }
    if options.passes.changes_positions() && package.has_source_maps() {
        options.to_mut().passes.has_source_map = true;
    }
    Ok(options)
}

/// Bytecode under a container's name would pass for one, or even replace the one that it came from.
fn check_plain_output(paths: &[PathBuf], files: &[Input], output: &Path) -> Result<()> {
    let mut containers = paths.iter().zip(files).filter(|(_, file)| Container::of(file.bytes()).is_some());
    let is_output = |path: &Path, output: &Path| path.canonicalize().is_ok_and(|path| path == output);
    let (cause, advice) = if has_extension(output, &PACKAGES) {
        ("a package is written only from one package as the only input", "relink each alone, or name an .abc output")
    } else if has_extension(output, &OTHER_CONTAINERS) {
        ("the result is a plain .abc file", "give the output a name that ends in .abc")
    } else if output.canonicalize().is_ok_and(|output| containers.any(|(path, _)| is_output(path, &output))) {
        ("the result is a plain .abc file, and would replace the input that holds it", "name another output")
    } else {
        return Ok(());
    };
    Err(Error::new(cause, advice).in_file(output.display()))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Where the output goes if the user names no place: beside the first input.
pub fn default_output(first_input: &Path) -> PathBuf {
    let extension = PACKAGES.into_iter().find(|extension| has_extension(first_input, &[extension]));
    first_input.with_extension(format!("linked.{}", extension.unwrap_or("abc")))
}
