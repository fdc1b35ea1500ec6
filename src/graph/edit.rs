//! Adding and changing items.

use rayon::prelude::*;

use super::firsts::{Firsts, Repeat};
use super::{ClassId, Edge, Graph, Item, ItemId, PerItem, Source, StringId};
use crate::format::bytes::Sink;
use crate::format::tags::PRIMITIVES;
use crate::format::{Kind, Role, text};

/// The bytes and edges of an item under construction.
#[derive(Clone, Default)]
pub struct Draft {
    pub bytes: Vec<u8>,
    pub edges: Vec<Edge>,
}

impl Draft {
    /// Appends a hole.
    pub fn refer(&mut self, role: Role, target: impl Into<ItemId>) {
        self.edges.push(Edge::new(self.bytes.len(), role, target.into()));
        self.bytes.resize(self.bytes.len() + role.width().unwrap_or(1), 0);
    }
}

impl Sink for Draft {
    fn put(&mut self, bytes: &[u8]) {
        self.bytes.put(bytes);
    }

    fn put_uleb(&mut self, value: u32) {
        self.bytes.put_uleb(value);
    }
}

impl<'data> Graph<'data> {
    pub fn add(&mut self, kind: Kind, draft: &Draft) -> ItemId {
        let id = ItemId(self.items.len() as u32);
        let item = self.make(kind, draft, Item::MADE);
        self.items.push(item);
        id
    }

    /// Gives the item new content. It keeps its kind and origin, and everything that refers to it sees the change:
    /// code, annotations and debug info may have several owners.
    pub fn replace(&mut self, id: impl Into<ItemId>, draft: &Draft) {
        let id = id.into();
        self.items[id.index()] = self.make(self.kind(id), draft, self.origin(id));
    }

    fn make(&mut self, kind: Kind, draft: &Draft, origin: u32) -> Item {
        let place = self.store.add_made(self.arena.get().alloc_slice_copy(&draft.bytes), origin);
        let item = Item::new(kind, &draft.bytes, place, self.edges.len(), &draft.edges);
        self.edges.extend_from_slice(&draft.edges);
        item
    }

    /// Gives the item another original rank.
    pub fn set_origin(&mut self, id: ItemId, origin: u32) {
        self.items[id.index()].place = self.store.add_made(self.bytes(id), origin);
    }

    /// A second item with the same content and origin.
    pub fn duplicate(&mut self, id: impl Into<ItemId>) -> ItemId {
        let item = *self.item(id);
        self.items.push(item.with_edges_at(self.edges.len()));
        self.edges.extend_from_within(item.edge_range());
        ItemId(self.items.len() as u32 - 1)
    }

    pub fn edges_mut(&mut self, id: impl Into<ItemId>) -> &mut [Edge] {
        let range = self.item(id).edge_range();
        &mut self.edges[range]
    }

    /// Points the item's edges of this role at `target`.
    pub fn retarget(&mut self, id: impl Into<ItemId>, role: Role, target: impl Into<ItemId>) {
        let target = target.into();
        self.edges_mut(id).iter_mut().filter(|edge| edge.role() == role).for_each(|edge| edge.target = target);
    }

    /// For each pair `(old, new)`, points all edges to `old` at `new`. It takes one pass over the whole graph.
    pub fn redirect(&mut self, pairs: Vec<Repeat>) {
        if pairs.is_empty() {
            return;
        }
        let mut targets = PerItem(self.ids().collect());
        pairs.into_iter().for_each(|(old, new)| targets[old] = new);
        self.edges.par_iter_mut().with_min_len(1 << 14).for_each(|edge| edge.target = targets[edge.target]);
    }

    /// Fills the string table, and returns the strings that an earlier one equals.
    pub fn index_strings(&mut self) -> Vec<Repeat> {
        let (mut strings, ids) = (Firsts::default(), Vec::from_iter(self.ids_of(Kind::String)));
        let hash = |strings: &Firsts, (): &mut (), id| strings.hash(self.text(id));
        let repeats = strings.extend(self, &ids, hash, |(), left, right| self.bytes(left) == self.bytes(right));
        self.strings = strings;
        repeats
    }

    /// The string with exactly these MUTF-8 bytes. It may be dead.
    pub fn find_string(&self, text: &[u8]) -> Option<StringId> {
        self.strings.find(self.strings.hash(text), |id| self.text(id) == text).map(StringId)
    }

    /// Finds or adds the string with these MUTF-8 bytes.
    pub fn intern(&mut self, text: &[u8]) -> StringId {
        self.find_string(text).unwrap_or_else(|| {
            let mut draft = Draft::default();
            text::put_string(&mut draft, text);
            let id = self.add(Kind::String, &draft);
            self.strings.insert(self.strings.hash(text), id);
            StringId(id)
        })
    }

    /// Takes over the items, classes and sources of the others. Nothing is unified.
    pub fn append(&mut self, others: Vec<Graph<'data>>) {
        const SHARED: usize = PRIMITIVES.len();
        self.items.reserve(others.iter().map(|other| other.items.len()).sum());
        self.edges.reserve(others.iter().map(|other| other.edges.len()).sum());
        let (mut item_parts, mut edge_parts) = (Vec::new(), Vec::new());
        let (mut item_count, mut edge_count) = (self.items.len(), self.edges.len());
        for other in others {
            let shift = (item_count - SHARED) as u32;
            let moved_id = move |id: ItemId| if id.index() < SHARED { id } else { ItemId(id.0 + shift) };
            let moved_place = self.store.append(&other.store);
            self.classes.extend(other.classes.iter().map(|class| ClassId(moved_id(class.0))));
            self.sources
                .extend(other.sources.into_iter().map(|source| Source { start: moved_place(source.start), ..source }));
            let first_edge = edge_count;
            (item_count, edge_count) = (item_count + other.items.len() - SHARED, edge_count + other.edges.len());
            item_parts.push(other.items.into_iter().skip(SHARED).map(move |mut item| {
                item.place = moved_place(item.place);
                item.after_edges(first_edge)
            }));
            edge_parts.push(other.edges.into_iter().map(move |mut edge| {
                edge.target = moved_id(edge.target);
                edge
            }));
        }
        rayon::join(
            || item_parts.into_iter().for_each(|part| self.items.extend(part)),
            || edge_parts.into_iter().for_each(|part| self.edges.extend(part)),
        );
    }
}
