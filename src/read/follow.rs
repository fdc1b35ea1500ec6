//! Follows edges to items that have not been decoded yet.

use super::Reader;
use super::code::Scanned;
use super::tables::Span;
use crate::error::{Error, Result};
use crate::format::tags::PRIMITIVES;
use crate::format::{Form, Kind, Role};
use crate::graph::ItemId;
use crate::prefetch;

/// What is known of a table entry that some edge goes through.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Of one such edge. Nothing else tells what an entry points at.
    pub role: Role,
    /// That role's target.
    pub kind: Kind,
    /// The entry's own item, if [`has_own_item`]. Otherwise its content.
    pub raw: u32,
}

/// The VM caches literals by slot, so two slots are two items even where they hold one offset.
pub fn has_own_item(role: Role) -> bool {
    role.is_cached_literal() || role == Role::LineProgram
}

/// Whether the edge got its target's id when it was recorded.
pub fn is_direct(role: Role) -> bool {
    role.form() == Form::Implied || role == Role::Code
}

impl Reader<'_, '_> {
    pub(super) fn follow(&mut self) -> Result<()> {
        while let Some(&edge) = self.graph.edges.get(self.followed) {
            if let Some(later) = self.graph.edges.get(self.followed + 4 * prefetch::AHEAD) {
                let is_data = later.role().form() == Form::Offset && !matches!(later.role().target(), Kind::String | Kind::Code);
                prefetch::one(self.file.data, if is_data { later.target.index() } else { 0 });
            }
            let (role, raw) = (edge.role(), edge.target.0);
            let outcome = match role.form() {
                _ if is_direct(role) => Ok(()),
                Form::Offset | Form::UlebOffset => self.reach(raw, role),
                _ if self.entries[raw as usize].is_some() => Ok(()),
                _ => self.enter(self.file.tables.holder(raw), raw, role),
            };
            outcome.map_err(|error| self.blame(self.followed, error))?;
            self.followed += 1;
        }
        Ok(())
    }

    /// Code has half of all edges, and most go through a table. So entries are noted first, and then met in order.
    pub(super) fn follow_code(&mut self, code: &Scanned) -> Result<()> {
        let mut roles = vec![None; self.entries.len()];
        for batch in &code.batches {
            for (place, edge) in batch.edges.iter().enumerate() {
                if edge.role().form() == Form::Offset {
                    self.reach(edge.target.0, edge.role()).map_err(|error| error.at_offset(batch.offset_of(place)))?;
                } else {
                    roles[edge.target.index()] = Some(edge.role());
                }
            }
        }
        for &table in &self.file.tables.spans {
            for entry in table.first..table.first + table.len {
                let later = entry + 2 * prefetch::AHEAD as u32;
                if later < table.first + table.len && roles[later as usize].is_some_and(has_own_item) {
                    prefetch::one(self.file.data, table.content(self.file.data, later) as usize);
                }
                if let Some(role) = roles[entry as usize].filter(|_| self.entries[entry as usize].is_none()) {
                    self.enter(table, entry, role)?;
                }
            }
        }
        self.follow()
    }

    /// Meets a table entry for the first time.
    #[inline]
    fn enter(&mut self, table: Span, entry: u32, role: Role) -> Result<()> {
        let content = table.content(self.file.data, entry);
        let raw = if has_own_item(role) {
            self.check_offset(content, role.target()).and_then(|()| self.decode(content, role)).map(|id| id.0)
        } else {
            self.reach(content, role).map(|()| content)
        };
        let raw = raw.map_err(|error| error.or_at_offset(table.position(entry)))?;
        self.note_entry(entry, role, raw);
        Ok(())
    }

    #[inline]
    pub(super) fn note_entry(&mut self, entry: u32, role: Role, raw: u32) {
        self.entries[entry as usize] = Some(Entry { role, kind: role.target(), raw });
    }

    #[inline(always)]
    fn reach(&mut self, offset: u32, role: Role) -> Result<()> {
        let kind = role.target();
        if kind == Kind::Class && (offset as usize) < PRIMITIVES.len() {
            return Ok(());
        }
        self.check_offset(offset, kind)?;
        if kind == Kind::String {
            self.strings.insert(offset);
        } else if !self.decoded.contains(offset) {
            let id = self.decode(offset, role)?;
            self.publish(id)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_offset(&self, offset: u32, kind: Kind) -> Result<()> {
        if offset <= self.file.header.size() || offset as usize >= self.file.data.len() {
            return Err(unplaced(format_args!(
                "the offset {offset:#x} of a {} lies outside the file's items",
                kind.name()
            )));
        }
        Ok(())
    }

    fn decode(&mut self, offset: u32, role: Role) -> Result<ItemId> {
        match role.target() {
            kind if kind.is_named() && self.file.header.foreign.contains(&offset) => self.read_foreign(offset, kind),
            // The local ones were read first.
            kind if kind.is_named() => Err(nothing_starts_at(offset, kind)),
            Kind::DebugInfo => self.read_debug_info(offset),
            kind => self.read_data(offset, kind),
        }
    }

    /// Places an error that has no place yet at the edge that led to it.
    #[cold]
    pub(super) fn blame(&self, edge: usize, error: Error) -> Error {
        match self.graph.ids().find(|&id| self.graph.item(id).edge_range().contains(&edge)) {
            Some(id) => error.or_at_offset(self.graph.origin(id) as usize + self.graph.edges[edge].at()),
            None => error,
        }
    }
}

fn unplaced(cause: impl std::fmt::Display) -> Error {
    Error::new(cause, crate::error::DAMAGED)
}

pub fn nothing_starts_at(offset: u32, kind: Kind) -> Error {
    unplaced(format_args!("no {} starts at {offset:#x}", kind.name()))
}
