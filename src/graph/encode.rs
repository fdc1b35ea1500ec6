//! Filling an item's holes. Writing, measuring, sharing and comparing all go through here.

use std::ops::Range;

use super::query::CHECKED;
use super::{Edge, Graph, Item, ItemId};
use crate::format::bytes::{Cursor, Sink, Size, leb_len, uleb_size};
use crate::format::flags::REGION_SHIFT;
use crate::format::lines::DebugParts;
use crate::format::tags::MEMBER_FLAGS_AT;
use crate::format::{Form, Kind};

impl Graph<'_> {
    /// Appends the item as it reads in `region`. `value` gives the offset, slot or position for an edge and its
    /// place in [`Graph::edges`].
    #[inline(always)]
    pub fn encode(&self, id: ItemId, region: u16, value: impl Fn(usize, Edge) -> u32, out: &mut Vec<u8>) {
        let (item, start) = (self.item(id), out.len());
        if has_leb_holes(item) {
            return self.splice(item, value, out);
        }
        let (bytes, places) = (self.bytes_of(item), item.edge_range());
        if !self.holds_region(item, region) {
            out.put(bytes);
            return fill(&mut out[start..], &self.edges[places.clone()], places.start, |at| at, value);
        }
        out.put(&bytes[..MEMBER_FLAGS_AT]);
        out.put_uleb(flags_in(bytes, region));
        // What follows the flags moves with their size.
        let shift = (out.len() - start).wrapping_sub(item.head_size());
        out.put(&bytes[item.head_size()..]);
        let moved = |at: usize| at.wrapping_add(if at < MEMBER_FLAGS_AT { 0 } else { shift });
        fill(&mut out[start..], &self.edges[places.clone()], places.start, moved, value);
    }

    /// The number of bytes that [`Self::encode`] appends.
    #[inline(always)]
    pub fn encoded_size(&self, id: ItemId, region: u16, value: impl Fn(usize, Edge) -> u32) -> usize {
        let item = self.item(id);
        if has_leb_holes(item) {
            let mut size = Size::default();
            self.splice(item, value, &mut size);
            size.0
        } else if self.holds_region(item, region) {
            let flags = if region == 0 { flags_in(self.bytes_of(item), 0) } else { u32::from(region) << REGION_SHIFT };
            item.size() - item.head_size() + MEMBER_FLAGS_AT + uleb_size(flags)
        } else {
            item.size()
        }
    }

    /// Appends what the item holds apart from its targets: bytes that are the same wherever anything lies.
    pub fn encode_blank(&self, id: ItemId, out: &mut Vec<u8>) {
        // Not 0, which is what a null offset without an edge holds.
        self.encode(id, 0, |_, _| 1, out);
    }

    /// Appends what two items of one kind have alike exactly if they have the same bytes, and `identity` gives the
    /// same for all their edges.
    #[inline]
    pub fn encode_identity(&self, id: ItemId, identity: impl Fn(Edge) -> ItemId, out: &mut Vec<u8>) {
        let number = |edge| identity(edge).0 + 1;
        self.encode(id, 0, |_, edge| number(edge), out);
        let edges = self.edges(id);
        for &edge in edges.iter().filter(|edge| matches!(edge.width(), Some(0 | 2))) {
            out.put_u32(number(edge));
        }
        // An array of numbers may hold what an array of references now does.
        out.put_u32(edges.len() as u32);
    }

    /// Whether the item's flags have a region's number in them, or must get one.
    #[inline]
    fn holds_region(&self, item: &Item, region: u16) -> bool {
        item.kind == Kind::Method && self.format.is_dynamic() && (region != 0 || item.head_size() > MEMBER_FLAGS_AT + 2)
    }

    #[inline(never)]
    fn splice(&self, item: &Item, value: impl Fn(usize, Edge) -> u32, out: &mut impl Sink) {
        let bytes = self.bytes_of(item);
        let mut holes = Holes { bytes, edges: &self.edges[item.edge_range()], place: item.edge_range().start, value };
        let mut rest = 0;
        if item.kind == Kind::DebugInfo {
            let parts = DebugParts::read(Cursor::new(bytes, 0)).expect(CHECKED);
            holes.fill(0..parts.parameters.end, out);
            let mut pool_size = parts.pool.len();
            for (place, &edge) in (holes.place..).zip(holes.edges).take_while(|(_, edge)| edge.at() < parts.pool.end) {
                pool_size = pool_size + uleb_size((holes.value)(place, edge)) - leb_len(&bytes[edge.at()..]);
            }
            out.put_uleb(pool_size as u32);
            rest = parts.pool.start;
        }
        holes.fill(rest..bytes.len(), out);
    }
}

/// The flags of a dynamic method, as they read in `region`.
#[inline]
fn flags_in(method: &[u8], region: u16) -> u32 {
    let flags = Cursor::new(method, MEMBER_FLAGS_AT).uleb().expect(CHECKED);
    flags & ((1 << REGION_SHIFT) - 1) | u32::from(region) << REGION_SHIFT
}

/// Fills holes of fixed width in a copy of their item. `moved` gives their positions there.
#[inline(always)]
fn fill(
    copy: &mut [u8],
    edges: &[Edge],
    first_place: usize,
    moved: impl Fn(usize) -> usize,
    value: impl Fn(usize, Edge) -> u32,
) {
    for (place, &edge) in (first_place..).zip(edges) {
        let at = moved(edge.at());
        // By form, and the common ones apart, so that a `value` that asks for the form need not ask again.
        match edge.form() {
            Form::Offset => copy[at..at + 4].copy_from_slice(&value(place, edge).to_le_bytes()),
            Form::Slot(_) => copy[at..at + 2].copy_from_slice(&(value(place, edge) as u16).to_le_bytes()),
            Form::Implied => {}
            _ => {
                let width = edge.width().unwrap_or(0);
                copy[at..at + width].copy_from_slice(&value(place, edge).to_le_bytes()[..width]);
            }
        }
    }
}

/// Whether the item holds LEB128 numbers that depend on the layout.
#[inline]
fn has_leb_holes(item: &Item) -> bool {
    matches!(item.kind, Kind::DebugInfo | Kind::MethodHandle) || item.catches_by_type()
}

struct Holes<'a, F> {
    bytes: &'a [u8],
    /// Those that remain, and the place of the first.
    edges: &'a [Edge],
    place: usize,
    value: F,
}

impl<F: Fn(usize, Edge) -> u32> Holes<'_, F> {
    /// Puts out the next `span` of the item.
    #[inline(always)]
    fn fill(&mut self, span: Range<usize>, out: &mut impl Sink) {
        let mut copied = span.start;
        while let Some((&edge, later)) = self.edges.split_first().filter(|(edge, _)| edge.at() < span.end) {
            if copied < edge.at() {
                out.put(&self.bytes[copied..edge.at()]);
            }
            let (form, value) = (edge.form(), (self.value)(self.place, edge));
            match edge.width() {
                Some(2) => out.put_u16(value as u16),
                Some(_) => out.put_u32(value),
                None => out.put_uleb(value + u32::from(form == Form::CatchSlot)),
            }
            copied = edge.at() + edge.width().unwrap_or_else(|| leb_len(&self.bytes[edge.at()..]));
            (self.edges, self.place) = (later, self.place + 1);
        }
        if copied < span.end {
            out.put(&self.bytes[copied..span.end]);
        }
    }
}
