//! Composes a build's `sourceMaps.map` with new positions.
//!
//! The reader on the device is no JSON parser: it relies on indentation and member order. So only the text of each
//! `mappings` is replaced. It keeps its old lines, and the new ones are added after them.
//!
//! Readers differ on a position that precedes the first segment of its line, as column 0 of a release build does. Some
//! take that first segment, and some the last of an earlier line. A new line gets both of those neighbours, so that each
//! reader finds what it found before.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::value::RawValue;

use super::Section;
use super::map::Stop;
use super::mappings::{Segment, Target, decode, encode};
use crate::error::{Error, Result};

const ADVICE: &str = "name the sourceMaps.map that the build wrote with this bytecode";
/// Each costs a byte of the composed map. A real file has a few million at the most.
const MAX_LINES: i32 = 1 << 26;
/// A new line's frames show column 1. A reader looks up that or 0, so a segment at 2 follows both, and one here all.
const PAST_NEIGHBOURS: i32 = 3;

#[derive(serde::Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    mappings: &'a RawValue,
}

/// The stops of one file, in order, and the first of its new lines.
struct Moved {
    stops: Vec<Stop>,
    first_new_line: i32,
}

/// A build's `sourceMaps.map`.
pub struct SourceMaps<'a> {
    text: &'a str,
    entries: BTreeMap<String, Entry<'a>>,
}

/// Builds on Windows write either kind of slash, and the device takes them for one.
fn key(file: &str) -> String {
    file.replace('\\', "/")
}

impl<'a> SourceMaps<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let wrong = |error| Error::new(format_args!("this is no sourceMaps.map: {error}"), ADVICE);
        Ok(Self { text, entries: serde_json::from_str(text).map_err(wrong)? })
    }

    /// Refuses a map that has nothing to do with the bytecode.
    pub fn if_it_fits(self, sections: &[&Section]) -> Result<Self> {
        let keys: foldhash::HashSet<_> = self.entries.keys().map(|name| key(name)).collect();
        let mut files = sections.iter().flat_map(|section| &section.files).peekable();
        match files.peek().map(|first| first.name.clone()) {
            Some(first) if !files.any(|file| keys.contains(&key(&file.name))) => {
                Err(Error::new(format_args!("it maps none of the bytecode's source files, such as {first:?}"), ADVICE))
            }
            _ => Ok(self),
        }
    }

    /// Its text for the files that the sections describe, in pieces.
    pub fn compose(&self, sections: &[&Section]) -> Result<Vec<Cow<'a, str>>> {
        let (Self { text, entries }, mut moved) = (self, moved_files(sections)?);
        let replace = |(name, entry): (&String, &Entry)| {
            let (moved, old) = (moved.get(&key(name))?, entry.mappings.get());
            let segments = serde_json::from_str::<String>(old).ok().and_then(|old| decode(&old));
            let new = segments.map(|old| encode(&extended(&old, moved)));
            let damaged = || Error::new(format_args!("the mappings of {name:?} are damaged"), ADVICE);
            let start = old.as_ptr().addr() - text.as_ptr().addr();
            Some(new.map(|new| (start + 1..start + old.len() - 1, new)).ok_or_else(damaged))
        };
        let replacements: Vec<_> = Vec::from_iter(entries).into_par_iter().filter_map(replace).collect();
        let mut replacements = replacements.into_iter().collect::<Result<Vec<_>>>()?;
        replacements.sort_unstable_by_key(|(between_quotes, _)| between_quotes.start);
        let (mut pieces, mut copied) = (Vec::<Cow<str>>::new(), 0);
        for (between_quotes, new) in replacements {
            pieces.extend([text[copied..between_quotes.start].into(), new.into()]);
            copied = between_quotes.end;
        }
        let last_entry_end = text.trim_end().strip_suffix('}').unwrap_or(text).trim_end().len();
        pieces.push(text[copied..last_entry_end].into());
        entries.keys().for_each(|name| _ = moved.remove(&key(name)));
        for (number, (name, moved)) in moved.iter().enumerate() {
            let comma = if number == 0 && entries.is_empty() { "" } else { "," };
            pieces.extend([comma.into(), entry_of_its_own(name, moved).into()]);
        }
        pieces.push(text[last_entry_end..].into());
        Ok(pieces)
    }
}

fn moved_files(sections: &[&Section]) -> Result<BTreeMap<String, Moved>> {
    let mut moved = BTreeMap::new();
    for (section, file) in sections.iter().flat_map(|section| section.files.iter().map(move |file| (section, file))) {
        let first = file.methods.iter().filter_map(|method| method.new_lines).map(|[first, _]| first - 1).min();
        if first.is_some() && !(section.has_stops && section.is_dynamic) {
            let cause = format!("{} was not linked for a source map, or is static bytecode", section.abc);
            return Err(Error::new(cause, "use its retrace map"));
        }
        let moved = moved.entry(key(&file.name)).or_insert(Moved { stops: Vec::new(), first_new_line: i32::MAX });
        moved.stops.extend(file.stops.iter().filter(|stop| stop.new.0 >= 0 && stop.new.1 >= 0));
        moved.first_new_line = moved.first_new_line.min(first.unwrap_or(i32::MAX));
    }
    moved.retain(|_, moved| moved.first_new_line != i32::MAX);
    moved.par_iter_mut().for_each(|(_, Moved { stops, .. })| {
        // Each method's stops are in order already, which the stable sort makes use of.
        stops.sort();
        stops.dedup();
    });
    for (name, Moved { stops, .. }) in &moved {
        if stops.windows(2).any(|pair| pair[0].new == pair[1].new) {
            let cause = format!("two .abc files use one line of {name:?} for different positions");
            return Err(Error::new(cause, "link them apart, each with its own source map"));
        }
        if stops.last().is_some_and(|last| last.new.0 > MAX_LINES) {
            return Err(Error::new(
                format_args!("{name:?} would have more than {MAX_LINES} lines"),
                "use the retrace map alone",
            ));
        }
    }
    Ok(moved)
}

fn to_itself(stop: &Stop) -> Option<Target> {
    Some(([0, stop.old.0.max(0), stop.old.1.max(0)], None))
}

/// For a file that had no map, and whose frames were right as they stood.
fn entry_of_its_own(name: &str, moved: &Moved) -> String {
    let segments: Vec<_> = moved.stops.iter().map(|stop| Segment { at: stop.new, target: to_itself(stop) }).collect();
    let (name, mappings) = (serde_json::Value::from(name), encode(&segments));
    format!(
        "\n  {name}: {{\n    \"version\": 3,\n    \"file\": {name},\n    \"sources\": [\n      {name}\n    ],\n    \
         \"names\": [],\n    \"mappings\": \"{mappings}\",\n    \"sourceRoot\": \"\"\n  }}"
    )
}

fn extended(old: &[Segment], moved: &Moved) -> Vec<Segment> {
    let kept = &old[..old.partition_point(|segment| segment.at.0 < moved.first_new_line - 1)];
    let mut segments = Vec::with_capacity(kept.len() + 2 * moved.stops.len());
    segments.extend(kept);
    let mut add = |at, target| segments.push(Segment { at, target });
    let (last_line, mut found) = (old.last().map_or(-1, |last| last.at.0), None);
    for stop in &moved.stops {
        let (line, column) = stop.new;
        if stop.old.0 > last_line {
            // Past its end, a map leaves positions as they are.
            add(stop.new, to_itself(stop));
        } else if line >= moved.first_new_line {
            // The instructions of a statement follow each other, and share its position.
            found.take_if(|(position, _)| *position != stop.old);
            let search = || (stop.old, old.split_at(old.partition_point(|segment| segment.at <= stop.old)));
            let (before, after) = found.get_or_insert_with(search).1;
            let is_on_line = |segment: &&Segment| segment.at.0 == stop.old.0;
            let earlier = before.last().or(after.first()).and_then(|segment| segment.target);
            let later = after.first().filter(is_on_line);
            match before.last().filter(is_on_line) {
                // The device skips a segment without a target. The VM too shows 1:1 where it has no position.
                _ if stop.old.0 < 0 => add(stop.new, Some(([0; 3], None))),
                None if later.is_some() => add((line - 1, PAST_NEIGHBOURS), earlier),
                _ => add(stop.new, earlier),
            }
            if let Some(later) = later {
                add((line, column + later.at.1.saturating_sub(stop.old.1).clamp(1, PAST_NEIGHBOURS - 1)), later.target);
            }
        }
    }
    segments.sort_by_key(|segment| segment.at);
    segments
}
