//! Cuts a file into tiles: stretches of one kind and one owner, which hold every byte exactly once.

use std::ops::Range;

use rayon::prelude::*;

use super::owners::Owner;
use crate::format::Kind;
use crate::format::bytes::Cursor;
use crate::format::header::{Index, Region};
use crate::graph::{Graph, Item, ItemId, PerItem};

/// The rows of `--by kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Header,
    Index,
    Class,
    String,
    Code,
    Literal,
    ModuleRecord,
    Annotation,
    Proto,
    DebugInfo,
    LineProgram,
    /// What the static compiler reads when it imports the file.
    Metadata,
    DeadString,
    DeadData,
    Padding,
}

impl Category {
    pub const NAMES: [&str; 15] = [
        "header",
        "index",
        "class",
        "string",
        "code",
        "literal",
        "module record",
        "annotation",
        "proto",
        "debug info",
        "line program",
        "metadata",
        "dead string",
        "dead data",
        "padding",
    ];

    fn of(kind: Kind) -> Self {
        match kind {
            Kind::String => Self::String,
            Kind::Code => Self::Code,
            Kind::Literal => Self::Literal,
            Kind::ModuleRecord | Kind::LazyFlags => Self::ModuleRecord,
            Kind::Proto => Self::Proto,
            Kind::DebugInfo => Self::DebugInfo,
            Kind::LineProgram => Self::LineProgram,
            _ if kind.is_named() => Self::Class,
            _ => Self::Annotation,
        }
    }

    pub fn is_dead(self) -> bool {
        self >= Self::DeadString
    }
}

#[derive(Clone, Debug)]
pub struct Tile {
    pub span: Range<u32>,
    pub category: Category,
    pub owner: Owner,
    /// An item that starts here.
    pub item: Option<ItemId>,
}

impl Tile {
    fn unowned(span: Range<u32>, category: Category) -> Self {
        Self { span, category, owner: Owner::NOBODY, item: None }
    }
}

/// In file order. `graph` is as it was read.
pub fn cut(graph: &Graph, owners: &PerItem<Owner>) -> Vec<Tile> {
    let data = graph.sources[0].data;
    let mut claims = structure(graph);
    claims.extend(graph.ids().filter(|&id| graph.origin(id) != Item::MADE).map(|id| {
        let (origin, kind, bytes) = (graph.origin(id), graph.kind(id), graph.bytes(id));
        Tile {
            span: origin..origin + bytes.len() as u32,
            category: Category::of(kind),
            owner: owners[id],
            item: Some(id),
        }
    }));
    claims.retain(|claim| !claim.span.is_empty());
    claims.par_sort_by_key(|claim| (claim.span.start, claim.category));

    let (mut tiles, mut rest, mut end) = (Vec::with_capacity(claims.len()), &claims[..], 0);
    while let Some(first) = rest.first() {
        fill_gap(data, end..first.span.start, &mut tiles);
        end = first.span.end;
        let overlaps = |claim: &&Tile| (claim.span.start < end).then(|| end = end.max(claim.span.end)).is_some();
        let (cluster, later) = rest.split_at(rest.iter().take_while(overlaps).count());
        if cluster.iter().all(|claim| claim.span == first.span) {
            let owner = cluster.iter().fold(Owner::NOBODY, |owner, claim| owner.join(claim.owner));
            tiles.push(Tile { owner, ..first.clone() });
        } else {
            split_overlaps(cluster, first.span.start..end, &mut tiles);
        }
        rest = later;
    }
    fill_gap(data, end..data.len() as u32, &mut tiles);
    tiles
}

fn structure(graph: &Graph) -> Vec<Tile> {
    let header = &graph.sources[0].header;
    let span = |index: Index, entry: usize| index.offset..index.offset.wrapping_add((entry * index.len()) as u32);
    let tables = header.regions.iter().flat_map(|region| region.tables);
    let tables = tables.chain([header.classes, header.programs, header.literals]).map(|table| span(table, 4));
    let mut exports = span(header.exports, 4);
    exports.start = exports.start.saturating_sub(4 * header.export_prefix().len() as u32);
    let indexes = tables.chain([span(header.region_index, Region::SIZE), exports]).map(|span| (span, Category::Index));
    let metadata = graph.metadata.name_spans().chain([header.metadata.clone()]).map(|span| (span, Category::Metadata));
    let all = indexes.chain([(0..header.size(), Category::Header)]).chain(metadata);
    all.map(|(span, category)| Tile::unowned(span, category)).collect()
}

/// Items can overlap, as where one line program is the tail of another. Each byte gets the kind of the first item on
/// it, and the owners of all. The reader bounds the items' total size.
fn split_overlaps(cluster: &[Tile], span: Range<u32>, tiles: &mut Vec<Tile>) {
    let mut bytes = vec![(Category::Padding, Owner::NOBODY, None); span.len()];
    for claim in cluster.iter().rev() {
        let covered = &mut bytes[(claim.span.start - span.start) as usize..][..claim.span.len()];
        covered.iter_mut().for_each(|byte| (byte.0, byte.1) = (claim.category, byte.1.join(claim.owner)));
        covered[0].2 = claim.item;
    }
    let mut start = span.start;
    for run in bytes.chunk_by(|a, b| (a.0, a.1, None) == *b) {
        let (category, owner, item) = run[0];
        tiles.push(Tile { span: start..start + run.len() as u32, category, owner, item });
        start += run.len() as u32;
    }
}

/// Nothing refers to these bytes. Many compilers leave a string for every function, which is worth telling apart.
fn fill_gap(data: &[u8], mut gap: Range<u32>, tiles: &mut Vec<Tile>) {
    const LONGEST_PADDING: usize = 7;
    while !gap.is_empty() {
        let rest = &data[gap.start as usize..gap.end as usize];
        let mut cursor = Cursor::new(rest, 0);
        let (category, size) = if rest.len() <= LONGEST_PADDING && rest.iter().all(|&byte| byte == 0) {
            (Category::Padding, rest.len())
        } else if cursor.text().is_ok_and(|text| text.first().is_some_and(|byte| !byte.is_ascii_control())) {
            (Category::DeadString, cursor.at)
        } else {
            (Category::DeadData, rest.len())
        };
        tiles.push(Tile::unowned(gap.start..gap.start + size as u32, category));
        gap.start += size as u32;
    }
}
