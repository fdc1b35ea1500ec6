//! Follows edges to items that have not been decoded yet.

use super::Reader;
use super::code::Scanned;
use super::tables::Span;
use crate::error::{Error, Result};
use crate::format::tags::PRIMITIVES;
use crate::format::{Form, Kind, Role};
use crate::graph::{Edge, ItemId};
use crate::prefetch;

/// What is known of the entries of all tables.
#[derive(Default)]
pub struct Entries {
    /// Of an edge that goes through each. Nothing else tells what an entry points at.
    pub roles: Vec<Option<Role>>,
    /// The ids of their targets. Until resolving, only those that [`has_own_item`] are set, and the others are 0.
    pub items: Vec<u32>,
}

impl Entries {
    pub fn new(count: usize) -> Self {
        Self { roles: vec![None; count], items: vec![0; count] }
    }

    #[inline]
    pub fn note(&mut self, entry: u32, role: Role, own_item: ItemId) {
        (self.roles[entry as usize], self.items[entry as usize]) = (Some(role), own_item.0);
    }
}

/// The VM caches literals by slot, so two slots are two items even where they hold one offset.
pub fn has_own_item(role: Role) -> bool {
    role.is_cached_literal() || role == Role::LineProgram
}

/// What an edge holds in place of its target while the file is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Raw {
    /// The id, or for code what [`Scanned`] will turn into one.
    Known,
    StringOffset,
    OtherOffset,
    TableEntry,
}

impl Raw {
    #[inline(always)]
    pub fn of(edge: Edge) -> Self {
        const BY_ROLE: [Raw; Role::LIMIT] = {
            let (mut all, mut bits) = ([Raw::Known; Role::LIMIT], 0);
            while bits < Role::LIMIT {
                let role = Role::from_bits(bits as u32);
                all[bits] = match (role.form(), role.target()) {
                    (Form::Implied, _) | (_, Kind::Code) => Raw::Known,
                    (Form::Offset | Form::UlebOffset, Kind::String) => Raw::StringOffset,
                    (Form::Offset | Form::UlebOffset, _) => Raw::OtherOffset,
                    _ => Raw::TableEntry,
                };
                bits += 1;
            }
            all
        };
        BY_ROLE[edge.role_bits()]
    }
}

impl Reader<'_, '_> {
    pub(super) fn follow(&mut self) -> Result<()> {
        let mut place = self.followed;
        while let Some(&edge) = self.graph.edges.get(place) {
            if let Some(&later) = self.graph.edges.get(place + 4 * prefetch::AHEAD) {
                prefetch::one(
                    self.file.data,
                    if Raw::of(later) == Raw::OtherOffset { later.target.index() } else { 0 },
                );
            }
            let raw = edge.target.0;
            let outcome = match Raw::of(edge) {
                Raw::Known => Ok(()),
                Raw::StringOffset => self.reach_string(raw),
                Raw::OtherOffset => self.reach(raw, edge.role()),
                Raw::TableEntry if self.entries.roles[raw as usize].is_some() => Ok(()),
                Raw::TableEntry => self.enter(self.file.tables.holder(raw), raw, edge.role()),
            };
            outcome.map_err(|error| self.blame(place, error))?;
            place += 1;
        }
        self.followed = place;
        Ok(())
    }

    /// Code has half of all edges, and most go through a table. So entries are noted first, and then met in order.
    pub(super) fn follow_code(&mut self, code: &Scanned) -> Result<()> {
        for batch in &code.batches {
            for (place, &edge) in batch.edges.iter().enumerate() {
                if Raw::of(edge) == Raw::TableEntry {
                    self.entries.roles[edge.target.index()] = Some(edge.role());
                } else {
                    self.reach(edge.target.0, edge.role()).map_err(|error| error.at_offset(batch.offset_of(place)))?;
                }
            }
        }
        let data = self.file.data;
        for &table in &self.file.tables.spans {
            for (entry, content) in (table.first..).zip(table.contents(data)) {
                let role = self.entries.roles[entry as usize];
                match role {
                    None => {}
                    Some(Role::StringOperand) if self.reach_string(content).is_ok() => {}
                    Some(_) if self.entries.items[entry as usize] != 0 => {}
                    Some(role) => self.enter(table, entry, role)?,
                }
            }
        }
        self.follow()
    }

    /// Meets a table entry. That may be repeated unless it has its own item.
    #[inline]
    fn enter(&mut self, table: Span, entry: u32, role: Role) -> Result<()> {
        let content = table.content(self.file.data, entry);
        let own_item = if has_own_item(role) {
            self.check_offset(content, role.target()).and_then(|()| self.decode(content, role))
        } else {
            self.reach(content, role).map(|()| ItemId(0))
        };
        self.entries.note(entry, role, own_item.map_err(|error| error.or_at_offset(table.position(entry)))?);
        Ok(())
    }

    #[inline(always)]
    fn reach_string(&mut self, offset: u32) -> Result<()> {
        self.check_offset(offset, Kind::String).map(|()| _ = self.strings.insert(offset))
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

    #[inline(always)]
    pub(super) fn check_offset(&self, offset: u32, kind: Kind) -> Result<()> {
        if self.item_offsets.contains(&offset) { Ok(()) } else { Err(outside(offset, kind)) }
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

#[cold]
fn outside(offset: u32, kind: Kind) -> Error {
    unplaced(format_args!("the offset {offset:#x} of a {} lies outside the file's items", kind.name()))
}

pub fn nothing_starts_at(offset: u32, kind: Kind) -> Error {
    unplaced(format_args!("no {} starts at {offset:#x}", kind.name()))
}
