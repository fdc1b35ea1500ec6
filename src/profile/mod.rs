//! Start-up profiles: which classes, methods and strings an app uses first, in order.

mod calls;
mod check;
mod coverage;
mod drift;
mod import;
mod lookalikes;
mod matching;
mod merge;
mod names;
mod prospects;
mod scopes;
mod text_form;

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::RandomState;

use crate::error::Result;
use crate::index::Index;

pub use coverage::{Coverage, Report, Requirements};
pub use import::{Options as ImportOptions, import};
pub use matching::Marks;
pub use names::with_signature;

/// What the crate exports from here.
pub mod api {
    pub use super::check::{Check as ProfileCheck, StaleLine};
    pub use super::coverage::Count as ProfileCount;
    pub use super::import::{Imported, Options as ImportOptions, Until, import as import_profile};
    pub use super::{Profile, Report as ProfileReport, Requirements as ProfileRequirements};
    pub use crate::instrument::Report as InstrumentReport;
}

/// Far above any real profile, and low enough for 32-bit positions.
const MAX_TEXT: usize = 512 << 20;

/// What a line names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum LineKind {
    Class,
    Code,
    String,
}

/// A part of [`Profile::texts`].
#[derive(Clone, Copy, Debug, Default)]
struct Span {
    start: u32,
    length: u32,
}

#[derive(Clone, Debug)]
struct Line {
    kind: LineKind,
    /// A position in [`Profile::records`], or 0 for a string.
    record: u32,
    /// The method's name or the string, in the form in which it is compared.
    name: Span,
    /// Its number in its file.
    number: u32,
}

/// A record that some line names.
#[derive(Clone, Debug, Default)]
struct Record {
    /// The form in which it is compared.
    key: Span,
    /// As its first `code_item` line has it.
    spelling: Span,
    class_line: Option<u32>,
    /// The positions of its `code_item` lines. A table for each record keeps a long profile's searches in the cache.
    methods: Index,
    method_lines: u32,
    has_signatures: bool,
}

/// A start-up profile. It displays as the text form, which `docs/profiles.md` describes.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// What messages call each file, and the position of its first line.
    files: Vec<(String, u32)>,
    /// The first mention of each name, in order.
    lines: Vec<Line>,
    records: Vec<Record>,
    texts: Vec<u8>,
    /// Positions in `lines`.
    string_index: Index,
    record_index: Index,
    /// The records whose names hold a package version, by their names without it.
    versioned: HashMap<Vec<u8>, Vec<u32>>,
    /// The `code_item` lines of each record. Only inexact matching needs them.
    by_record: std::sync::OnceLock<Vec<Vec<u32>>>,
    hasher: RandomState,
}

impl Span {
    #[inline]
    fn of(self, texts: &[u8]) -> &[u8] {
        &texts[self.start as usize..][..self.length as usize]
    }
}

impl Profile {
    /// How many distinct names it holds.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Whether it names nothing.
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// An empty file is more likely a failed recording than a run that used nothing.
    pub(crate) fn if_not_empty(self) -> Result<Self> {
        if self.is_empty() { Err(coverage::names_nothing().in_file(self.name())) } else { Ok(self) }
    }

    /// Appends a line unless its name was mentioned before, and returns the position of the first mention. `name` is
    /// in the form in which it is compared.
    #[inline]
    fn add(&mut self, kind: LineKind, record: &[u8], name: &[u8], number: u32) -> u32 {
        let new = self.lines.len() as u32;
        let at = if kind == LineKind::String { 0 } else { self.add_record(record) };
        let first = if kind == LineKind::Class {
            *self.records[at as usize].class_line.get_or_insert(new)
        } else {
            let index =
                if kind == LineKind::Code { &mut self.records[at as usize].methods } else { &mut self.string_index };
            index.insert(self.hasher.hash_one(name) as u32, new, |line| {
                self.lines[line as usize].name.of(&self.texts) == name
            })
        };
        if first == new {
            if kind == LineKind::Code {
                if self.records[at as usize].method_lines == 0 {
                    self.records[at as usize].spelling = self.keep(record);
                }
                self.records[at as usize].method_lines += 1;
                self.records[at as usize].has_signatures |= !name.starts_with(b"#") && name.contains(&b'(');
            }
            let name = self.keep(name);
            self.lines.push(Line { kind, record: at, name, number });
        }
        first
    }

    fn add_record(&mut self, spelling: &[u8]) -> u32 {
        let (start, new) = (self.texts.len(), self.records.len() as u32);
        names::push_record_key(&mut self.texts, spelling);
        let key = &self.texts[start..];
        let is_same = |record: u32| self.records[record as usize].key.of(&self.texts) == key;
        let first = self.record_index.insert(self.hasher.hash_one(key) as u32, new, is_same);
        if first == new {
            if let Some(unversioned) = names::without_version(key) {
                self.versioned.entry(unversioned).or_default().push(new);
            }
            let key = Span { start: start as u32, length: key.len() as u32 };
            self.records.push(Record { key, spelling: key, ..Record::default() });
        } else {
            self.texts.truncate(start);
        }
        first
    }

    fn keep(&mut self, text: &[u8]) -> Span {
        let start = self.texts.len() as u32;
        self.texts.extend_from_slice(text);
        Span { start, length: text.len() as u32 }
    }

    fn text(&self, span: Span) -> &[u8] {
        span.of(&self.texts)
    }

    /// The line's record as it was written, or nothing for a string.
    fn record_of(&self, line: &Line) -> &[u8] {
        if line.kind == LineKind::String { &[] } else { self.text(self.records[line.record as usize].spelling) }
    }

    fn find_record(&self, key: &[u8]) -> Option<u32> {
        let is_same = |record: u32| self.text(self.records[record as usize].key) == key;
        self.record_index.find(self.hasher.hash_one(key) as u32, is_same)
    }

    #[inline]
    fn find_method(&self, record: u32, name: &[u8]) -> Option<u32> {
        let is_same = |line: u32| self.text(self.lines[line as usize].name) == name;
        self.records[record as usize].methods.find(self.hasher.hash_one(name) as u32, is_same)
    }

    fn method_lines(&self, record: u32) -> &[u32] {
        let group = || {
            let mut groups = vec![Vec::new(); self.records.len()];
            let methods = (0..).zip(&self.lines).filter(|(_, line)| line.kind == LineKind::Code);
            methods.for_each(|(position, line)| groups[line.record as usize].push(position));
            groups
        };
        &self.by_record.get_or_init(group)[record as usize]
    }

    /// What messages call the profile.
    fn name(&self) -> String {
        let names: Vec<_> = self.files.iter().map(|(name, _)| name.as_str()).collect();
        if names.is_empty() { "profile".to_owned() } else { names.join(", ") }
    }
}
