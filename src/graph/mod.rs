//! The item graph.
//!
//! Every item, from a class to a string, is the same thing: bytes with holes. The bytes are borrowed from an
//! input. Each hole is an [`Edge`] that names its target by id, and what the bytes hold there is stale. So
//! reachability, sharing, comparing and writing are each written once, for all kinds and both flavours.
//!
//! ```text
//! code   02 03 06 00 | 3e [....] 61 00 64
//!                          ^ Edge { at: 5, role: StringOperand, target: "hello" }
//! ```

mod ahead;
mod classes;
mod concatenate;
mod debug;
mod definition;
mod edit;
mod encode;
mod firsts;
mod id;
mod item;
mod query;
mod same;
mod store;

use bumpalo_herd::Herd;

pub use ahead::Need;
pub use classes::MAX_SUPERTYPES;
pub use debug::{DebugEvent, DebugInfo};
pub use definition::{ClassDefinition, MemberDefinition, Tag, TagValue};
pub use edit::Draft;
pub use firsts::{Firsts, Repeat, repeats};
pub use id::{ClassId, CodeId, FieldId, ItemId, MethodId, PerItem, StringId};
pub use item::{Edge, Item};
pub use query::CHECKED;
pub use same::Comparer;
pub use store::Store;

use crate::format::header::Header;
use crate::format::metadata::Metadata;
use crate::format::tags::PRIMITIVES;
use crate::format::{Format, Kind};

/// One `.abc` that went into a graph.
#[derive(Clone, Debug)]
pub struct Source<'data> {
    pub name: &'data str,
    pub data: &'data [u8],
    pub header: Header,
    /// The origin of its first byte.
    pub start: u32,
}

pub struct Graph<'data> {
    pub format: Format,
    pub sources: Vec<Source<'data>>,
    /// The roots. What they do not reach is not written.
    pub classes: Vec<ClassId>,
    /// The primitive types come first, each with its type code as its id.
    pub items: Vec<Item>,
    pub edges: Vec<Edge>,
    /// Empty until the graph has been merged. From then on, equal strings are one item.
    pub strings: Firsts,
    pub metadata: Metadata<'data>,
    store: Store<'data>,
    /// Holds the bytes of items that passes make.
    arena: &'data Herd,
}

impl<'data> Graph<'data> {
    pub fn new(format: Format, arena: &'data Herd) -> Self {
        let mut store = Store::default();
        let primitive = Item::new(Kind::Primitive, &[], store.add_made(&[], Item::MADE), 0, &[]);
        Self {
            format,
            sources: Vec::new(),
            classes: Vec::new(),
            items: vec![primitive; PRIMITIVES.len()],
            edges: Vec::new(),
            strings: Firsts::default(),
            metadata: Metadata::default(),
            store,
            arena,
        }
    }

    /// Lets items lie in this input.
    pub fn add_source(&mut self, name: &'data str, data: &'data [u8], header: Header) {
        self.sources.push(Source { name, data, header, start: self.store.add_input(data) });
    }

    #[inline]
    pub fn item(&self, id: impl Into<ItemId>) -> &Item {
        &self.items[id.into().index()]
    }

    #[inline]
    pub fn kind(&self, id: impl Into<ItemId>) -> Kind {
        self.item(id).kind
    }

    #[inline]
    pub fn bytes(&self, id: impl Into<ItemId>) -> &'data [u8] {
        self.bytes_of(self.item(id))
    }

    #[inline(always)]
    pub fn bytes_of(&self, item: &Item) -> &'data [u8] {
        self.store.bytes(item.place, item.size())
    }

    /// The original rank: the item's position in the inputs laid end to end, or [`Item::MADE`].
    #[inline]
    pub fn origin(&self, id: impl Into<ItemId>) -> u32 {
        self.store.origin(self.item(id).place)
    }

    #[inline]
    pub fn edges(&self, id: impl Into<ItemId>) -> &[Edge] {
        &self.edges[self.item(id).edge_range()]
    }

    /// Every id, dead ones included.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = ItemId> + Clone + use<> {
        (0..self.items.len() as u32).map(ItemId)
    }

    pub fn ids_of(&self, kind: Kind) -> impl Iterator<Item = ItemId> {
        self.ids().zip(&self.items).filter(move |(_, item)| item.kind == kind).map(|(id, _)| id)
    }

    pub fn per_item<T: Clone>(&self, value: T) -> PerItem<T> {
        PerItem(vec![value; self.items.len()])
    }

    /// The input that the item came from, and its offset there.
    pub fn source_of(&self, id: impl Into<ItemId>) -> Option<(&Source<'data>, u32)> {
        let origin = Some(self.origin(id)).filter(|&origin| origin != Item::MADE)?;
        let source = self.sources[..self.sources.partition_point(|source| source.start <= origin)].last()?;
        Some((source, origin - source.start))
    }

    /// The name of that input, for messages.
    pub fn input_of(&self, id: impl Into<ItemId>) -> &'data str {
        self.source_of(id).map_or("", |(source, _)| source.name)
    }

    /// Whether the classes reach each item. The others are dead.
    pub fn reached(&self) -> PerItem<bool> {
        self.reach(|_| ())
    }

    /// The same, and shows each edge of the live items once.
    #[inline]
    pub fn reach(&self, mut visit: impl FnMut(Edge)) -> PerItem<bool> {
        let mut reached = self.per_item(false);
        self.classes.iter().for_each(|&class| reached[class] = true);
        // Most edges lead to a later item, so one sweep through memory does nearly all the work.
        let mut passed = Vec::new();
        for (id, item) in self.ids().zip(&self.items) {
            if !reached[id] {
                passed.push(id);
                continue;
            }
            for &edge in &self.edges[item.edge_range()] {
                reached[edge.target] = true;
                visit(edge);
            }
        }
        passed.retain(|&id| reached[id]);
        passed.reverse();
        while let Some(id) = passed.pop() {
            for &edge in self.edges(id) {
                passed.extend(reached.first_visit(edge.target).then_some(edge.target));
                visit(edge);
            }
        }
        reached
    }
}
