//! Gives every table and item its offset.

use std::ops::Range;

use rayon::prelude::*;

use super::indexes::Indexes;
use super::regions::Regions;
use super::share::Homes;
use super::weave::weave;
use crate::error::{Error, Result};
use crate::format::bytes::uleb_size;
use crate::format::header::{self, Header, Index, Region};
use crate::format::tags::PRIMITIVES;
use crate::format::{Form, Kind, Table};
use crate::graph::{Edge, Graph, Item, ItemId, Need, PerItem};
use crate::prefetch;
use crate::startup::pages::Placement;

/// Enough items to be worth a task.
const BATCH: usize = 1 << 11;

/// Positions in the order of the items.
#[derive(Clone, Copy)]
pub struct Ends {
    /// The code follows.
    pub data: usize,
    /// The rest is cold code that may still be rearranged.
    pub unwoven: usize,
}

/// The items whose size depends on offsets, and the targets of those offsets.
pub struct Elastic {
    items: Vec<ItemId>,
    targets: Vec<ItemId>,
}

impl Elastic {
    pub fn new(graph: &Graph, homes: &Homes) -> Self {
        let items: Vec<_> = homes.placed().filter(|&(_, kind)| is_elastic(kind)).map(|(id, _)| id).collect();
        let mut targets = Vec::with_capacity(items.len());
        for &id in &items {
            let edges = graph.edges(id).iter().filter(|edge| edge.form() == Form::UlebOffset);
            edges.for_each(|edge| targets.push(edge.target));
        }
        Self { items, targets }
    }
}

/// A finished layout: all that the writer needs besides the graph.
pub struct Plan {
    /// Complete but for the checksum.
    pub header: Header,
    /// The items that have bytes of their own, in file order.
    pub items: Vec<ItemId>,
    /// Every table, in file order, with the items whose offsets it holds.
    pub tables: Vec<(Index, Vec<ItemId>)>,
    pub tables_end: u32,
    ends: Ends,
    offsets: PerItem<u32>,
    sizes: PerItem<u32>,
    /// The positions of line programs and literal arrays in the header's indexes.
    positions: PerItem<u32>,
    homes: Homes,
    regions: Regions,
    elastic: Elastic,
}

impl Plan {
    /// Places the items again, with so many zeros between the tables and the first of them.
    pub fn pad(&mut self, graph: &Graph, bytes: u32) -> Result<()> {
        self.place_items(graph, checked(u64::from(self.tables_end) + u64::from(bytes))?)?;
        self.close_header(graph);
        Ok(())
    }

    #[inline]
    pub fn offset_of(&self, id: ItemId) -> u32 {
        self.offsets[id]
    }

    #[inline]
    pub fn size_of(&self, id: ItemId) -> u32 {
        self.sizes[id]
    }

    #[inline(always)]
    fn encoded_size(&self, graph: &Graph, id: ItemId) -> u32 {
        let region = self.regions.of(graph, id);
        graph.encoded_size(id, region, self.values(region)) as u32
    }

    /// Says that the item will soon be encoded.
    #[inline]
    pub fn fetch(&self, graph: &Graph, id: ItemId) {
        self.regions.fetch_slots(graph.item(id));
        prefetch::one(&self.offsets.0, id.index());
    }

    #[inline(always)]
    pub fn encode(&self, graph: &Graph, id: ItemId, out: &mut Vec<u8>) {
        let region = self.regions.of(graph, id);
        graph.encode(id, region, self.values(region), out);
    }

    /// What the holes of an item in `region` are filled with.
    #[inline(always)]
    fn values(&self, region: u16) -> impl Fn(usize, Edge) -> u32 {
        let (slots, offsets, positions) = (self.regions.slots_in(region), &self.offsets.0[..], &self.positions);
        move |place, edge| match edge.form() {
            Form::Slot(table) | Form::WideSlot(table) => slots.at(place, table).into(),
            Form::CatchSlot => slots.at(place, Table::Types).into(),
            Form::ProgramIndex | Form::LiteralIndex => positions[edge.target],
            Form::Offset | Form::UlebOffset | Form::Implied => offsets[edge.target.index()],
        }
    }
}

impl Placement for Plan {
    fn header(&self) -> &Header {
        &self.header
    }

    fn offset(&self, _: &Graph, id: ItemId) -> u32 {
        self.offset_of(id)
    }

    fn size(&self, _: &Graph, id: ItemId) -> u32 {
        self.size_of(id)
    }

    fn fetch_slots(&self, _: &Graph, holder: &Item) {
        self.regions.fetch_slots(holder);
    }

    #[inline]
    fn slots(&self, graph: &Graph, holder: ItemId) -> impl Fn(usize, Edge) -> u32 {
        self.values(self.regions.of(graph, holder))
    }
}

/// `items` is in file order.
pub fn assign(
    graph: &Graph,
    items: Vec<ItemId>,
    ends: Ends,
    homes: Homes,
    regions: Regions,
    indexes: Indexes,
    elastic: Elastic,
) -> Result<Plan> {
    let Indexes { lists, positions } = indexes;
    let header = Header::new(graph.format.flavour, graph.format.version);
    let (tables, offsets, sizes) = (Vec::new(), graph.per_item(0), PerItem(Vec::new()));
    let mut plan =
        Plan { header, items, tables, tables_end: 0, ends, offsets, sizes, positions, homes, regions, elastic };
    (0..PRIMITIVES.len() as u32).for_each(|code| plan.offsets[ItemId(code)] = code);
    plan.place_tables(graph, lists)?;
    plan.pad(graph, 0).map(|()| plan)
}

fn is_elastic(kind: Kind) -> bool {
    matches!(kind, Kind::DebugInfo | Kind::MethodHandle)
}

fn checked(offset: u64) -> Result<u32> {
    let too_large =
        || Error::new("the output would be larger than 4 GiB, the limit of the format", "link fewer inputs");
    u32::try_from(offset).map_err(|_| too_large())
}

impl Plan {
    /// What every launch reads, the region headers and the first slots of the method table, lies together.
    fn place_tables(&mut self, graph: &Graph, [classes, programs, literals]: [Vec<ItemId>; 3]) -> Result<()> {
        let mut regions = vec![Region { tables: [Index::ABSENT; 4], ..Region::default() }; self.regions.list.len()];
        self.tables_end = self.header.size();
        // It must follow the header: that is how readers tell the flavours apart.
        let is_exported = |&id: &ItemId| graph.kind(id) == Kind::Class && header::is_exported(graph.text(id));
        let exports = self.header.has_exports().then(|| classes.iter().copied().filter(is_exported).collect());
        self.header.classes = self.place_table(classes)?;
        if let Some(exports) = exports {
            let size = graph.metadata.bytes.len() as u32;
            (self.header.metadata, self.header.has_indexed_metadata) = (0..size, graph.metadata.is_indexed);
            self.reserve(self.header.export_prefix().len(), 4)?;
            self.header.exports = self.place_table(exports)?;
            let start = self.reserve(graph.metadata.encoded_size().div_ceil(4), 4)?.offset;
            self.header.metadata = start..start + size;
        }
        for table in Table::ALL.into_iter().take(if graph.format.has_protos { 4 } else { 2 }) {
            if table == Table::Methods {
                self.header.region_index = self.reserve(regions.len(), Region::SIZE)?;
            }
            for (number, region) in regions.iter_mut().enumerate() {
                let entries = std::mem::take(&mut self.regions.list[number].tables[table as usize]);
                region.tables[table as usize] = self.place_table(entries)?;
            }
        }
        self.header.regions = regions;
        self.header.programs = self.place_table(programs)?;
        self.header.literals = if graph.format.lists_literals() { self.place_table(literals)? } else { Index::ABSENT };
        Ok(())
    }

    fn reserve(&mut self, count: usize, entry_size: usize) -> Result<Index> {
        let index = Index { count: count as u32, offset: self.tables_end };
        self.tables_end = checked(u64::from(index.offset) + (count * entry_size) as u64)?;
        Ok(index)
    }

    fn place_table(&mut self, entries: Vec<ItemId>) -> Result<Index> {
        let index = self.reserve(entries.len(), 4)?;
        self.tables.push((index, entries));
        Ok(index)
    }

    fn place_items(&mut self, graph: &Graph, start: u32) -> Result<()> {
        let (Ends { data, unwoven }, mut sizes) = (self.ends, self.measure(graph));
        let end = self.place_data(graph, &mut sizes, start)?;
        let end = self.place(data..unwoven, &sizes, end)?;
        weave(graph, &mut self.items[unwoven..], end.into());
        self.header.file_size = self.place(unwoven..self.items.len(), &sizes, end)?;
        self.homes.guests().for_each(|(guest, home)| sizes[guest] = sizes[home]);
        self.sizes = sizes;
        Ok(())
    }

    /// The size of debug info depends on the offsets of its strings, which may lie after it. It starts with no size
    /// and only grows, so repeating the placement settles.
    fn place_data(&mut self, graph: &Graph, sizes: &mut PerItem<u32>, start: u32) -> Result<u32> {
        let mut measured_widths = None;
        loop {
            let end = self.place(0..self.ends.data, sizes, start)?;
            self.homes.guests().for_each(|(guest, home)| self.offsets[guest] = self.offsets[home]);
            let Elastic { items: elastic, targets } = &self.elastic;
            let widths: usize = targets.iter().map(|&target| uleb_size(self.offsets[target])).sum();
            if measured_widths.replace(widths) == Some(widths) || elastic.is_empty() {
                return Ok(end);
            }
            let measure =
                |batch| Vec::from_iter(graph.ahead(batch, |id| id, Need::Both).map(|id| self.encoded_size(graph, id)));
            let measured: Vec<_> = elastic.par_chunks(BATCH).map(measure).collect();
            elastic.iter().zip(measured.into_iter().flatten()).for_each(|(&id, size)| sizes[id] = size);
        }
    }

    /// Leaves 0 for the items whose size depends on offsets.
    fn measure(&self, graph: &Graph) -> PerItem<u32> {
        let size = |(id, item): (usize, &Item)| match item.kind {
            kind if is_elastic(kind) => 0,
            Kind::Method | Kind::Code if self.homes.placed_kind(ItemId(id as u32)).is_some() => {
                self.encoded_size(graph, ItemId(id as u32))
            }
            _ => item.size() as u32,
        };
        PerItem(graph.items.par_iter().enumerate().with_min_len(4 * BATCH).map(size).collect())
    }

    /// Returns where the items end.
    fn place(&mut self, positions: Range<usize>, sizes: &PerItem<u32>, start: u32) -> Result<u32> {
        let (mut end, offsets, sizes) = (u64::from(start), &mut self.offsets.0[..], &sizes.0[..]);
        for &id in &self.items[positions] {
            if let Some(alignment) = self.homes.placed_kind(id).and_then(Kind::alignment) {
                end = end.next_multiple_of(alignment.into());
            }
            (offsets[id.index()], end) = (end as u32, end + u64::from(sizes[id.index()]));
        }
        checked(end)
    }

    fn close_header(&mut self, graph: &Graph) {
        let offset_at =
            |position: usize| self.items.get(position).map_or(self.header.file_size, |&id| self.offsets[id]);
        let foreign = self.items.iter().take_while(|&&id| graph.kind(id).is_foreign()).count();
        self.header.foreign = if foreign == 0 { 0..0 } else { offset_at(0)..offset_at(foreign) };
        let starts =
            self.regions.list.iter().map(|region| region.first.map_or(offset_at(0), |first| self.offsets[first]));
        let ends = starts.clone().skip(1).chain([self.header.file_size]);
        self.header
            .regions
            .iter_mut()
            .zip(starts.zip(ends))
            .for_each(|(region, (start, end))| region.span = start..end);
    }
}
