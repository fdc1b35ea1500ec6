//! Items and edges. Both are packed: a link's time goes mostly to fetching them from memory.

use std::ops::Range;

use super::ItemId;
use crate::format::bytes::leb_len;
use crate::format::tags::MEMBER_FLAGS_AT;
use crate::format::{Form, Kind, Role, Table};

const LOW_BITS: u32 = 6;

/// A reference from one item to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The position above, the role in the low bits.
    hole: u32,
    pub target: ItemId,
}

impl Edge {
    #[inline]
    pub fn new(at: usize, role: Role, target: ItemId) -> Self {
        Self { hole: (at as u32) << LOW_BITS | role as u32, target }
    }

    /// The same hole with another target.
    #[inline]
    pub fn to(self, target: ItemId) -> Self {
        Self { target, ..self }
    }

    /// Where the reference is stored, counted from the start of the item.
    #[inline]
    pub fn at(self) -> usize {
        (self.hole >> LOW_BITS) as usize
    }

    #[inline]
    pub fn role(self) -> Role {
        Role::from_bits(self.hole)
    }

    // What follows from the role is quicker to look up from here.

    #[inline]
    pub fn form(self) -> Form {
        Role::row(self.hole).form
    }

    /// The region table that the reference goes through.
    #[inline]
    pub fn table(self) -> Option<Table> {
        Role::row(self.hole).table
    }

    #[inline]
    pub fn width(self) -> Option<usize> {
        Role::row(self.hole).width.map(usize::from)
    }

    #[inline]
    pub fn target_kind(self) -> Kind {
        Role::row(self.hole).target
    }

    /// The role's number, for tables of [`Role::LIMIT`] rows.
    #[inline]
    pub fn role_bits(self) -> usize {
        self.hole as usize % Role::LIMIT
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// Where the graph's store has its bytes.
    pub(super) place: u32,
    first_edge: u32,
    /// The size above, then whether it catches by type, then the size of its head.
    sizes: u32,
    edge_count: [u8; 3],
    pub kind: Kind,
}

impl Item {
    /// The origin of an item that no input held.
    pub const MADE: u32 = u32::MAX;
    pub const MAX_SIZE: usize = (1 << (32 - LOW_BITS)) - 1;
    pub const MAX_EDGES: usize = (1 << 24) - 1;
    const CATCHES_BY_TYPE: u32 = 1 << (LOW_BITS - 1);

    /// `edges` will lie in [`super::Graph::edges`] from `first_edge`. An item that is being read has its offset as
    /// its `place`.
    #[inline(always)]
    pub fn new(kind: Kind, bytes: &[u8], place: u32, first_edge: usize, edges: &[Edge]) -> Self {
        assert!(bytes.len() <= Self::MAX_SIZE && edges.len() <= Self::MAX_EDGES, "the reader checks these limits");
        let mut sizes = (bytes.len() as u32) << LOW_BITS;
        if kind == Kind::Code {
            sizes |= (0..4).fold(0, |size, _| size + leb_len(&bytes[size..])) as u32;
            if edges.last().is_some_and(|edge| edge.role() == Role::CatchType) {
                sizes |= Self::CATCHES_BY_TYPE;
            }
        } else if kind.is_member() {
            sizes |= (MEMBER_FLAGS_AT + leb_len(bytes.get(MEMBER_FLAGS_AT..).unwrap_or_default())) as u32;
        }
        let [low, middle, high, _] = (edges.len() as u32).to_le_bytes();
        Self { place, first_edge: first_edge as u32, sizes, edge_count: [low, middle, high], kind }
    }

    /// For an item that no graph holds yet.
    pub fn offset_as_read(&self) -> usize {
        self.place as usize
    }

    /// The same item after `count` edges have been put before its own.
    #[inline]
    pub fn after_edges(self, count: usize) -> Self {
        Self { first_edge: self.first_edge + count as u32, ..self }
    }

    #[inline]
    pub(super) fn with_edges_at(self, first_edge: usize) -> Self {
        Self { first_edge: first_edge as u32, ..self }
    }

    /// Its edges in [`super::Graph::edges`], ordered by position. No two items share any.
    #[inline]
    pub fn edge_range(&self) -> Range<usize> {
        let [low, middle, high] = self.edge_count;
        let first = self.first_edge as usize;
        first..first + u32::from_le_bytes([low, middle, high, 0]) as usize
    }

    /// The number of its bytes, as they are before any hole is filled.
    #[inline]
    pub fn size(&self) -> usize {
        (self.sizes >> LOW_BITS) as usize
    }

    /// The size of a code item's head, or of a member up to its tags.
    #[inline]
    pub fn head_size(&self) -> usize {
        (self.sizes & (Self::CATCHES_BY_TYPE - 1)) as usize
    }

    #[inline]
    pub(super) fn catches_by_type(&self) -> bool {
        self.sizes & Self::CATCHES_BY_TYPE != 0
    }
}
