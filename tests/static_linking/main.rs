//! Linking static bytecode.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;

mod ark_link;
mod corpus;
mod formats;
mod metadata;
mod symbols;

use std::fs;
use std::path::{Path, PathBuf};

use common::{Ran, command, files_in, fixture, pandalink, scratch};

/// One run of the linker, with an output of its own.
struct Link {
    ran: Ran,
    output: PathBuf,
    _folder: tempfile::TempDir,
}

impl Link {
    fn attempt(flags: &[&str], inputs: &[PathBuf]) -> Self {
        let folder = scratch();
        let output = folder.path().join("out.abc");
        let ran = Ran::of(command().args(flags).arg("--output").arg(&output).arg("--").args(inputs));
        Self { ran, output, _folder: folder }
    }

    #[track_caller]
    fn new(flags: &[&str], inputs: &[PathBuf]) -> Self {
        let link = Self::attempt(flags, inputs);
        Self { ran: link.ran.ok(), ..link }
    }

    /// A link that `verify` proves to mean what its inputs mean.
    #[track_caller]
    fn verified(flags: &[&str], inputs: &[PathBuf]) -> Self {
        let link = Self::new(flags, inputs);
        Ran::of(command().arg("verify").arg(&link.output).arg("--against").args(inputs)).ok();
        link
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(&self.output).unwrap()
    }

    fn dump(&self) -> String {
        dump(&self.output)
    }
}

fn dump(file: &Path) -> String {
    pandalink(args!["dump", "--no-offsets", file]).ok().stdout
}

fn demo(mode: &str) -> Vec<PathBuf> {
    files_in(&fixture("static").join(mode), "abc")
}

fn assembled(names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(|name| fixture(&format!("symbols/{name}.abc"))).collect()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}
