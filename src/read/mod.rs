//! Reads one `.abc` into an item graph.
//!
//! A file does not say where its items are, so the reader starts at the class index and follows references.
//! What nothing reaches is never met. There are three steps:
//!
//! 1. *Decoding* an item records its edges, whose targets are still offsets or table entries.
//! 2. *Following* an edge decodes its target, unless that has been done. New edges join the end of the list, so
//!    nothing recurses. Strings are only noted in a bitmap. Code is scanned in parallel meanwhile.
//! 3. *Resolving* turns every target into an id, by counting the bits before it.

mod classes;
mod code;
mod data;
mod debug;
mod dialect;
mod enums;
mod follow;
mod nesting;
mod offsets;
mod resolve;
mod scan;
mod tables;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bumpalo_herd::Herd;

use crate::error::{Error, Result};
use crate::format::bytes::Cursor;
use crate::format::header::{Header, Index};
use crate::format::metadata::Metadata;
use crate::format::{Flavour, Format, InstructionSet, Isa, Kind, Role, Table, Version};
use crate::graph::{Edge, Graph, Item, ItemId, Store};
use offsets::OffsetSet;
use tables::Tables;

/// Items may overlap or be decoded once per owner, but only up to this many bytes beyond twice the file.
const SPARE_BUDGET: usize = 16 << 20;

/// The most edges of other inputs for which a graph has room from the start.
const ROOM_FOR_OTHERS: usize = 1 << 21;

#[cfg(test)]
pub fn read<'data>(name: &'data str, data: &'data [u8], arena: &'data Herd) -> Result<Graph<'data>> {
    read_with_hint(name, data, arena, None)
}

/// Reads and checks the file. `arena` will hold whatever is added to the graph later.
/// `hint` is the instruction set of a static file whose code leaves that open.
pub fn read_with_hint<'data>(
    name: &'data str,
    data: &'data [u8],
    arena: &'data Herd,
    hint: Option<InstructionSet>,
) -> Result<Graph<'data>> {
    let read = || {
        let header = Header::read(data)?;
        if data.len() >= Store::MAX_INPUT {
            return Err(Error::new("the file is larger than 2 GiB", "split it"));
        }
        let decode = || File::new(data, &header).and_then(|file| Reader::new(&file, name, arena).read(hint));
        let (graph, summed) = rayon::join(decode, || header.check_sum(data));
        // A wrong sum explains any other fault.
        let mut graph = summed.and(graph)?;
        graph.metadata = Metadata::read(data, header.metadata.clone(), header.has_indexed_metadata)?;
        Ok(graph)
    };
    read().map_err(|error: Error| error.in_file(name))
}

/// What never changes while a file is read.
struct File<'data> {
    data: &'data [u8],
    header: Header,
    format: Format,
    tables: Tables,
}

impl<'data> File<'data> {
    fn new(data: &'data [u8], header: &Header) -> Result<Self> {
        let header = header.clone();
        let has_protos = match header.regions.first() {
            Some(region) => region.table(Table::Protos) != Index::ABSENT,
            None => header.version < Version::FIRST_WITHOUT_PROTOS,
        };
        let (flavour, version, tables) = (header.flavour, header.version, Tables::new(&header)?);
        // A static file's instruction set is settled once its code has been found.
        let (isa, has_foreign_field_flags) = match flavour {
            Flavour::Dynamic => (Isa::dynamic(), false),
            Flavour::Static => (InstructionSet::of(version)[0].isa(), dialect::has_foreign_field_flags(data, &header)?),
        };
        Ok(Self { data, tables, header, format: Format { flavour, version, isa, has_protos, has_foreign_field_flags } })
    }

    fn cursor(&self, offset: u32) -> Cursor<'data> {
        Cursor::new(self.data, offset as usize)
    }

    fn region_at(&self, offset: usize) -> Result<usize> {
        let region = self.header.region_at(offset as u32);
        region.ok_or_else(|| Error::damaged(offset, "no index region covers this item"))
    }
}

struct Reader<'file, 'data> {
    file: &'file File<'data>,
    graph: Graph<'data>,
    /// Where an item may start.
    item_offsets: Range<u32>,
    /// The edges before this one have been followed.
    followed: usize,
    /// Where the decoded items start that an offset can name. Resolving finds their ids.
    decoded: OffsetSet,
    named_by_offset: Vec<ItemId>,
    strings: OffsetSet,
    entries: follow::Entries,
    programs: debug::Programs,
    arrays: data::Arrays,
    enum_defaults: Vec<enums::EnumDefault>,
    /// Whether a literal array or an annotation holds another.
    has_nesting: bool,
    /// How many more bytes of items may be decoded.
    budget: usize,
}

/// An item whose edges are being recorded.
#[derive(Clone, Copy)]
struct Open {
    start: usize,
    first_edge: usize,
}

impl<'file, 'data> Reader<'file, 'data> {
    fn new(file: &'file File<'data>, name: &'data str, arena: &'data Herd) -> Self {
        let size = file.data.len();
        let mut graph = Graph::new(file.format, arena);
        graph.add_source(name, file.data, file.header.clone());
        // Untouched capacity costs nothing, and growing would copy.
        graph.items.reserve(size / 32);
        graph.edges.reserve(size / 8 + (size / 8).min(ROOM_FOR_OTHERS));
        Self {
            file,
            graph,
            item_offsets: file.header.size() + 1..size as u32,
            followed: 0,
            decoded: OffsetSet::new(size),
            named_by_offset: Vec::with_capacity(size / 64),
            strings: OffsetSet::new(size),
            entries: follow::Entries::new(file.tables.len),
            programs: debug::Programs::default(),
            arrays: data::Arrays::default(),
            enum_defaults: Vec::new(),
            has_nesting: false,
            budget: 2 * size + SPARE_BUDGET,
        }
    }

    fn read(mut self, hint: Option<InstructionSet>) -> Result<Graph<'data>> {
        let owners = self.read_classes()?;
        self.name_enum_defaults()?;
        let file = self.file;
        let (followed, code) = rayon::join(|| self.follow(), || code::scan(file, owners, hint));
        followed?;
        let code = code?;
        self.graph.format.isa = code.isa;
        self.follow_code(&code)?;
        let (has_nesting, graph) = (self.has_nesting, self.resolve(code)?);
        if has_nesting { nesting::check(&graph).map(|()| graph) } else { Ok(graph) }
    }

    fn open(&self, start: usize) -> Open {
        Open { start, first_edge: self.graph.edges.len() }
    }

    /// Records an edge that is stored at `at` in the file, with its raw target.
    #[inline(always)]
    fn edge(&mut self, item: Open, at: usize, role: Role, raw: u32) {
        self.graph.edges.push(Edge::new(at - item.start, role, ItemId(raw)));
    }

    /// Reads a 32-bit offset as an edge.
    #[inline(always)]
    fn offset_edge(&mut self, item: Open, cursor: &mut Cursor, role: Role) -> Result<()> {
        let (at, offset) = (cursor.at, cursor.u32()?);
        self.edge(item, at, role, offset);
        Ok(())
    }

    /// Reads a 16-bit slot of `region` as an edge, and returns the slot's content.
    #[inline(always)]
    fn slot_edge(&mut self, item: Open, cursor: &mut Cursor, region: usize, role: Role) -> Result<u32> {
        let (at, slot) = (cursor.at, cursor.u16()?);
        let table = self.file.tables.span(role.form(), region);
        let entry = table.entry(slot.into(), at)?;
        self.edge(item, at, role, entry);
        Ok(table.content(self.file.data, entry))
    }

    /// Ends the item at `end`, with the edges recorded since it was opened.
    #[inline(always)]
    fn close(&mut self, item: Open, kind: Kind, end: usize) -> Result<ItemId> {
        let bytes = &self.file.data[item.start..end];
        charge(&mut self.budget, item.start, bytes.len())?;
        let edges = &self.graph.edges[item.first_edge..];
        check_edges(item.start, edges.len())?;
        self.graph.items.push(Item::new(kind, bytes, item.start as u32, item.first_edge, edges));
        Ok(ItemId(self.graph.items.len() as u32 - 1))
    }

    /// Lets offsets name the item.
    #[inline(always)]
    fn publish(&mut self, id: ItemId) -> Result<()> {
        let start = self.graph.item(id).offset_as_read() as u32;
        if !self.decoded.insert(start) {
            return Err(Error::damaged(start as usize, "two items start here"));
        }
        self.named_by_offset.push(id);
        Ok(())
    }
}

#[inline]
fn check_size(offset: usize, size: usize) -> Result<()> {
    let too_large = || Error::new("an item is larger than 64 MiB", "split it").at_offset(offset);
    if size > Item::MAX_SIZE { Err(too_large()) } else { Ok(()) }
}

#[inline]
fn check_edges(offset: usize, count: usize) -> Result<()> {
    let too_many = || Error::new("an item holds more than 16 million references", "split it").at_offset(offset);
    if count > Item::MAX_EDGES { Err(too_many()) } else { Ok(()) }
}

/// Keeps the work in proportion to the file.
#[inline]
fn charge(budget: &mut usize, offset: usize, size: usize) -> Result<()> {
    check_size(offset, size)?;
    let overdrawn = || Error::damaged(offset, "items overlap, or one has too many separate owners");
    *budget = budget.checked_sub(size).ok_or_else(overdrawn)?;
    Ok(())
}
