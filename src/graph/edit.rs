//! Adding and changing items.

use rayon::prelude::*;

use super::{Edge, Firsts, Graph, Item, ItemId, PerItem, Repeat, StringId};
use crate::format::bytes::Sink;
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

    /// Lets strings be found in a graph that has not been merged.
    pub fn index_strings(&mut self) {
        self.strings = Firsts::of_strings(self).0;
    }

    /// The string with exactly these MUTF-8 bytes. It may be dead.
    pub fn find_string(&self, text: &[u8]) -> Option<StringId> {
        self.strings.find(text, |id| self.text(ItemId(id)) == text).map(|id| StringId(ItemId(id)))
    }

    /// Finds or adds the string with these MUTF-8 bytes.
    pub fn intern(&mut self, text: &[u8]) -> StringId {
        self.find_string(text).unwrap_or_else(|| {
            let mut draft = Draft::default();
            text::put_string(&mut draft, text);
            let id = self.add(Kind::String, &draft);
            self.strings.insert(text, id.0, |_| false);
            StringId(id)
        })
    }
}
