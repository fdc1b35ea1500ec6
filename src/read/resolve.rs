//! The last step: adds the code and the strings, and turns every raw target into an id.

use rayon::prelude::*;

use super::Reader;
use super::code::Scanned;
use super::follow::{Entries, Raw, has_own_item, nothing_starts_at};
use super::offsets::Numbered;
use crate::error::Result;
use crate::format::bytes::Cursor;
use crate::format::tags::PRIMITIVES;
use crate::format::{Form, Kind, Role};
use crate::graph::{Edge, Graph, Item, ItemId};

/// Enough strings or edges to be worth a task.
const BATCH: usize = 1 << 13;

struct Ids {
    strings: Numbered,
    first_string: u32,
    decoded: Numbered,
    /// By rank in `decoded`.
    items: Vec<(ItemId, Kind)>,
    /// One whose target is not of its role's kind has lost its role.
    entries: Entries,
}

impl Ids {
    #[inline(always)]
    fn string_at(&self, offset: u32) -> Option<ItemId> {
        Some(ItemId(self.first_string + self.strings.rank(offset)?))
    }

    #[inline(always)]
    fn at(&self, offset: u32, role: Role) -> Option<ItemId> {
        match role.target() {
            Kind::String => self.string_at(offset),
            Kind::Class if (offset as usize) < PRIMITIVES.len() => Some(ItemId(offset)),
            wanted => {
                let (id, kind) = self.items[self.decoded.rank(offset)? as usize];
                (kind.local() == wanted).then_some(id)
            }
        }
    }

    /// Returns the position of the first edge whose target is not of its kind.
    #[inline(never)]
    fn resolve(&self, edges: &mut [Edge]) -> Option<usize> {
        edges.iter_mut().position(|edge| {
            let raw = edge.target.0;
            let target = match Raw::of(*edge) {
                Raw::Known => return false,
                Raw::StringOffset => self.string_at(raw),
                Raw::OtherOffset => self.at(raw, edge.role()),
                Raw::TableEntry => {
                    let is_alike = |role: Role| role == edge.role() || role.target() == edge.target_kind();
                    self.entries.roles[raw as usize]
                        .is_some_and(is_alike)
                        .then(|| ItemId(self.entries.items[raw as usize]))
                }
            };
            target.map(|target| edge.target = target).is_none()
        })
    }
}

impl<'data> Reader<'_, 'data> {
    pub(super) fn resolve(mut self, code: Scanned) -> Result<Graph<'data>> {
        let (data, mut edges) = (self.file.data, std::mem::take(&mut self.graph.edges));
        let first_code = self.graph.items.len() as u32;
        let first_string = first_code + code.batches.iter().map(|batch| batch.items.len() as u32).sum::<u32>();
        let (ids, code_items) = rayon::join(|| self.ids(first_string), || code.move_edges(&mut edges, first_code));
        self.graph.edges = edges;
        let (items, edges) = (&mut self.graph.items, &mut self.graph.edges);
        let add_items = || {
            code_items.into_iter().for_each(|batch| items.extend(batch));
            add_strings(data, &ids.strings, items)
        };
        let resolve_edges = || {
            let batches = edges.par_chunks_mut(BATCH).enumerate();
            batches.find_map_first(|(batch, edges)| Some(batch * BATCH + ids.resolve(edges)?))
        };
        let (unresolved, added) = rayon::join(resolve_edges, add_items);
        added?;
        let Some(place) = unresolved else { return Ok(self.graph) };
        let Edge { target: ItemId(raw), .. } = self.graph.edges[place];
        let role = self.graph.edges[place].role();
        let offset = match role.form() {
            Form::Offset | Form::UlebOffset => raw,
            _ => self.file.tables.holder(raw).content(data, raw),
        };
        Err(self.blame(place, nothing_starts_at(offset, role.target())))
    }

    fn ids(&mut self, first_string: u32) -> Ids {
        let (strings, decoded) =
            (std::mem::take(&mut self.strings).number(), std::mem::take(&mut self.decoded).number());
        let mut items = vec![(ItemId(0), Kind::Primitive); decoded.len];
        for id in std::mem::take(&mut self.named_by_offset) {
            let rank =
                decoded.rank(self.graph.item(id).offset_as_read() as u32).expect("published items are in the set");
            items[rank as usize] = (id, self.graph.kind(id));
        }
        let mut ids = Ids { strings, first_string, decoded, items, entries: Entries::default() };
        let mut entries = std::mem::take(&mut self.entries);
        for table in &self.file.tables.spans {
            let span = table.first as usize..(table.first + table.len) as usize;
            let known = entries.roles[span.clone()].iter_mut().zip(&mut entries.items[span]);
            for ((role, item), content) in known.zip(table.contents(self.file.data)) {
                match role.filter(|&role| !has_own_item(role)).map(|role| ids.at(content, role)) {
                    Some(Some(id)) => *item = id.0,
                    Some(None) => *role = None,
                    None => {}
                }
            }
        }
        ids.entries = entries;
        ids
    }
}

fn add_strings(data: &[u8], strings: &Numbered, items: &mut Vec<Item>) -> Result<()> {
    let mut starts = strings.offsets();
    starts.push(data.len() as u32);
    let first = items.len();
    let item =
        |bounds: &[u32]| Item::new(Kind::String, string_between(data, bounds).unwrap_or_default(), bounds[0], 0, &[]);
    items.par_extend(starts.par_windows(2).with_min_len(BATCH).map(item));
    let broken = items[first..].iter().position(|item| item.size() == 0);
    broken.map_or(Ok(()), |number| string_between(data, &starts[number..]).map(drop))
}

/// The string at the first of the bounds. Looking no further than the second keeps the scan linear.
#[inline(always)]
fn string_between<'data>(data: &'data [u8], bounds: &[u32]) -> Result<&'data [u8]> {
    let start = bounds[0] as usize;
    let mut cursor = Cursor::new(data, start);
    cursor.text_before(bounds[1] as usize)?;
    super::check_size(start, cursor.at - start).map(|()| &data[start..cursor.at])
}
