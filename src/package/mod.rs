//! App packages: a `.hap` or `.hsp`, which is a zip, or an `.app`, which is a zip of those.
//!
//! Relinking one takes three steps: link each `.abc` in memory, check and renew the entries that depend on the
//! bytecode, and write the zip again with every other entry copied as it lies.

mod ahead_of_time;
mod compare;
mod deflate;
mod read;
mod report;
mod spool;
mod write;

use std::io::Cursor;

pub use compare::compare;
pub use read::Package;
pub use report::{ComposedMap, Report};

use crate::error::{Error, Result};
use crate::format::text;
use crate::input::Input;
use crate::link::{Linker, Outcome};
use crate::output::Staged;
use crate::retrace::{Section, SourceMaps};
use crate::text_file;
use ahead_of_time::Checksums;
use read::Content;
use write::Change;

/// The VM maps code straight from the package, so it starts on a page.
const ALIGNMENT: u16 = 4096;

/// One `.abc` of a package, relinked.
struct Relinked {
    original: Input,
    bytes: Vec<u8>,
    outcome: Outcome,
}

/// Relinks the package into `out`. Returns its report, and the retrace map's sections.
pub fn relink(mut package: Package, linker: &mut Linker, out: &mut Staged) -> Result<(Report, Vec<Section>)> {
    let file = &package.file.clone();
    let mut files = Vec::new();
    for original in package.bytecode() {
        let mut bytes = Cursor::new(Vec::new());
        let outcome = linker.link(std::slice::from_ref(original), &mut bytes, inner_name(file, original.name()))?;
        files.push(Relinked { original: original.clone(), bytes: bytes.into_inner(), outcome });
    }

    let checksums = Checksums::of(&files);
    let mut renewal = Renewal { outermost: file, files: &files, checksums, next: 0, report: Report::default() };
    let changes = renewal.changes(&mut package)?;
    let mut report = renewal.report;
    let written = write::to_file(&mut package, &changes, out.file());
    report.bytes_after = written.map_err(|failure| failure.explain(|error| out.failed(error)))?;
    report.bytes_before = file.bytes().len() as u64;
    linker.clock.lap("pack");

    drop(changes);
    let mut sections = Vec::new();
    for Relinked { outcome, .. } in files {
        report.files.push(outcome.report);
        sections.extend(outcome.retrace);
    }
    Ok((report, sections))
}

/// An entry's name without the outermost file's: `ets/modules.abc`, or `entry.hap!ets/modules.abc` in an `.app`.
fn inner_name<'a>(outermost: &Input, name: &'a str) -> &'a str {
    &name[outermost.name().len() + 1..]
}

/// Decides what becomes of each entry.
struct Renewal<'a> {
    outermost: &'a Input,
    /// In the order of [`Package::bytecode`], which is also the order of this walk.
    files: &'a [Relinked],
    checksums: Checksums<'a>,
    next: usize,
    report: Report,
}

impl<'a> Renewal<'a> {
    fn changes(&mut self, package: &mut Package) -> Result<Vec<Change<'a>>> {
        let own_files = &self.files[self.next..][..package.bytecode().count()];
        // The static VM reads no source map.
        let dynamic_files = own_files.iter().filter(|file| file.outcome.report.symbols.is_none());
        let sections = dynamic_files.filter_map(|file| file.outcome.retrace.as_ref());
        let sections: Vec<_> = sections.filter(|section| section.has_new_lines()).collect();
        self.report.was_signed |= package.is_signed();
        let stale = self.checksums.check(package, own_files)?;
        self.report.stale.extend(stale.iter().map(|name| inner_name(self.outermost, name).to_owned()));
        (0..package.entries.len()).map(|number| self.change(package, number, &sections)).collect()
    }

    fn change(&mut self, package: &mut Package, number: usize, sections: &[&Section]) -> Result<Change<'a>> {
        let entry = &mut package.entries[number];
        let name = format!("{}!{}", package.file.name(), text::show(&entry.name));
        Ok(match &mut entry.content {
            Content::Bytecode(_) => {
                self.next += 1;
                Change::Bytecode(&self.files[self.next - 1].bytes)
            }
            Content::Module(module) => Change::Module(self.changes(module)?),
            Content::PagesInfo => {
                self.report.dropped.push(inner_name(self.outermost, &name).to_owned());
                Change::Drop
            }
            Content::SourceMaps if !sections.is_empty() => {
                let map = package.unpack(number)?;
                let composed = text_file::decode(map.bytes())
                    .and_then(|text| Ok(SourceMaps::parse(&text)?.compose(sections)?.concat()));
                let composed = composed.map_err(|error| error.in_file(&name))?;
                self.report.composed.push(ComposedMap {
                    entry: inner_name(self.outermost, &name).to_owned(),
                    bytes_before: map.bytes().len() as u64,
                    bytes_after: composed.len() as u64,
                });
                Change::Replace(composed.into_bytes())
            }
            Content::PageSourceMap if !sections.is_empty() => {
                let cause = "a source map for each page cannot be composed, and would give wrong lines";
                let advice = "link a release build, which has none, or leave out the options that change positions";
                return Err(Error::new(cause, advice).in_file(name));
            }
            _ => Change::Keep,
        })
    }
}
