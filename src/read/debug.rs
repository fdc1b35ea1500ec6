//! Debug info and line programs.

use std::ops::Range;

use super::{Open, Reader};
use crate::error::{Error, Result};
use crate::format::bytes::Cursor;
use crate::format::lines::{self, DebugParts, Step};
use crate::format::{Form, Kind, Role};
use crate::graph::ItemId;

/// What each program takes from a pool. A program runs once, however many pools it serves.
#[derive(Default)]
pub struct Programs {
    /// How many plain numbers come before each string, and after the last.
    runs: Vec<u32>,
    /// The runs of each entry of the index. They are empty until it has been read.
    by_entry: Vec<Range<u32>>,
}

impl Reader<'_, '_> {
    /// Reads the program of an entry of the index, if that has not been done. Returns its runs.
    fn read_program(&mut self, entry: u32) -> Result<Range<usize>> {
        let table = self.file.tables.span(Form::ProgramIndex, 0);
        self.programs.by_entry.resize(table.len as usize, 0..0);
        let number = (entry - table.first) as usize;
        if self.programs.by_entry[number].is_empty() {
            let offset = table.content(self.file.data, entry);
            self.check_offset(offset, Kind::LineProgram).map_err(|error| error.at_offset(table.position(entry)))?;
            let mut cursor = self.file.cursor(offset);
            let (item, runs) = (self.open(cursor.at), &mut self.programs.runs);
            let (first, mut run) = (runs.len() as u32, 0);
            loop {
                run += lines::skip_plain_steps(&mut cursor);
                let Some(step) = Step::read(&mut cursor)? else { break };
                (0..step.strings()).for_each(|_| runs.push(std::mem::take(&mut run)));
            }
            runs.push(run);
            self.programs.by_entry[number] = first..runs.len() as u32;
            let id = self.close(item, Kind::LineProgram, cursor.at)?;
            self.entries.note(entry, Role::LineProgram, id);
        }
        let runs = &self.programs.by_entry[number];
        Ok(runs.start as usize..runs.end as usize)
    }

    pub(super) fn read_debug_info(&mut self, offset: u32) -> Result<ItemId> {
        let data = self.file.data;
        let parts = DebugParts::read(self.file.cursor(offset))?;
        let mut end = Cursor::new(data, parts.pool.end);
        let entry = self.file.tables.span(Form::ProgramIndex, 0).entry(end.uleb()?, parts.pool.end)?;
        let runs = self.read_program(entry)?;

        let item = self.open(offset as usize);
        let mut parameters = Cursor::new(data, parts.parameters.start);
        while parameters.at < parts.parameters.end {
            self.debug_string(item, &mut parameters)?;
        }
        let mut pool = Cursor::new(&data[..parts.pool.end], parts.pool.start);
        let too_short = |_| Error::damaged(item.start, "a debug pool lacks a number that its line program reads");
        for run in runs.clone() {
            pool.skip_lebs(self.programs.runs[run]).map_err(too_short)?;
            if run + 1 < runs.end {
                self.debug_string(item, &mut pool).map_err(too_short)?;
            }
        }
        self.edge(item, parts.pool.end, Role::LineProgram, entry);
        self.close(item, Kind::DebugInfo, end.at)
    }

    #[inline]
    fn debug_string(&mut self, item: Open, cursor: &mut Cursor) -> Result<()> {
        match (cursor.at, cursor.uleb()?) {
            (_, 0) => {}
            (at, name) => self.edge(item, at, Role::DebugString, name),
        }
        Ok(())
    }
}
