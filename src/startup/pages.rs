//! Counts the 4 KiB pages that start-up reads. These are a model of file reads, not a time.

use std::ops::{Add, Range};

use super::{Launch, Reads};
use crate::format::header::{Header, Region};
use crate::format::tags::PRIMITIVES;
use crate::format::{Form, Kind, Role};
use crate::graph::{Edge, Graph, Item, ItemId, Need};
use crate::prefetch;
use crate::profile::Marks;

pub const PAGE: u32 = 4096;
/// A member up to and including its flags.
const MEMBER_HEAD: u32 = 10;

/// Where a graph's items lie in one file.
pub trait Placement: Sync {
    fn header(&self) -> &Header;
    fn offset(&self, graph: &Graph, id: ItemId) -> u32;
    fn size(&self, graph: &Graph, id: ItemId) -> u32;
    /// Says that the slot numbers of this item will soon be asked for.
    fn fetch_slots(&self, graph: &Graph, holder: &Item);
    /// Gives the slot number of each such edge of `holder`, from the edge and its place.
    fn slots(&self, graph: &Graph, holder: ItemId) -> impl Fn(usize, Edge) -> u32;
}

/// The placement in the file that a graph was read from. It holds until the graph is merged or changed.
pub struct AsRead<'a>(pub &'a Header);

impl Placement for AsRead<'_> {
    fn header(&self) -> &Header {
        self.0
    }

    fn offset(&self, graph: &Graph, id: ItemId) -> u32 {
        graph.origin(id)
    }

    fn size(&self, graph: &Graph, id: ItemId) -> u32 {
        graph.item(id).size() as u32
    }

    fn fetch_slots(&self, graph: &Graph, holder: &Item) {
        prefetch::most(graph.bytes_of(holder));
    }

    #[inline]
    fn slots(&self, graph: &Graph, holder: ItemId) -> impl Fn(usize, Edge) -> u32 {
        let bytes = graph.bytes(holder);
        move |_, edge| u16::from_le_bytes([bytes[edge.at()], bytes[edge.at() + 1]]).into()
    }
}

/// Pages read at start-up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Pages {
    /// When the VM walks the whole file before it runs anything.
    pub first_launch: u32,
    /// When a snapshot replaces that walk.
    pub later_launch: u32,
}

impl Add for Pages {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            first_launch: self.first_launch + other.first_launch,
            later_launch: self.later_launch + other.later_launch,
        }
    }
}

pub fn count(graph: &Graph, placement: &impl Placement, marks: &Marks) -> Pages {
    count_reads(graph, placement, &Reads::new(graph, marks))
}

pub fn count_reads(graph: &Graph, placement: &impl Placement, reads: &Reads) -> Pages {
    // For each page, whether it is read, by launch.
    let mut pages = vec![[false; 2]; placement.header().file_size.div_ceil(PAGE) as usize];
    for_each_span(graph, placement, reads, |launch, span| {
        if !span.is_empty() {
            let (first, last) = ((span.start / PAGE) as usize, ((span.end - 1) / PAGE) as usize);
            pages[first][launch as usize] = true;
            if last > first {
                pages[first..=last].iter_mut().for_each(|page| page[launch as usize] = true);
            }
        }
    });
    let count = |is_read: fn(&&[bool; 2]) -> bool| pages.iter().filter(is_read).count() as u32;
    Pages { first_launch: count(|page| page.contains(&true)), later_launch: count(|page| page[Launch::Every as usize]) }
}

/// Spans may repeat and overlap.
#[inline]
pub fn for_each_span(
    graph: &Graph,
    placement: &impl Placement,
    reads: &Reads,
    mut visit: impl FnMut(Launch, Range<u32>),
) {
    let header = placement.header();
    let mut span = |launch, start: u32, size: u32| {
        visit(launch, start.min(header.file_size)..start.saturating_add(size).min(header.file_size));
    };
    let is_dynamic = graph.format.is_dynamic();
    span(Launch::Every, 0, header.size());
    span(Launch::Every, header.region_index.offset, (Region::SIZE * header.regions.len()) as u32);
    span(
        if is_dynamic { Launch::First } else { Launch::Every },
        header.classes.offset,
        4 * header.classes.len() as u32,
    );
    // Code that the layout copied is newer than the reads.
    let copies = std::iter::repeat_n(is_dynamic.then_some(Launch::First), graph.items.len() - reads.launches.0.len());
    let launches = graph.ids().zip(reads.launches.0.iter().copied()).skip(PRIMITIVES.len());
    let launches = launches.chain(graph.ids().skip(reads.launches.0.len()).zip(copies));
    let mut annotations = Vec::new();
    launches.filter_map(|(id, launch)| Some((id, launch?))).for_each(|(id, launch)| {
        let item = graph.item(id);
        let (offset, size) = (placement.offset(graph, id), placement.size(graph, id));
        match item.kind {
            Kind::Code => span(Launch::First, offset, item.head_size() as u32),
            Kind::Field | Kind::Method if is_dynamic => {
                span(Launch::First, offset, size);
                if launch == Launch::Every {
                    span(launch, offset, MEMBER_HEAD);
                }
            }
            kind => {
                span(launch, offset, size);
                annotations.extend((kind == Kind::Annotation && launch == Launch::First).then_some(id));
            }
        }
    });
    let annotations = annotations.into_iter().map(|id| (Launch::First, id, id));
    let fetch_slots = |code: &Item| placement.fetch_slots(graph, code);
    let called = graph.targets_ahead(&reads.callees, |id| id, (Role::Code, Need::Edges), fetch_slots);
    let code = called.filter_map(|(method, code)| Some((Launch::Every, method, code?)));
    annotations.chain(code).for_each(|(launch, user, holder)| {
        span(launch, placement.offset(graph, holder), placement.size(graph, holder));
        let Some(region) = header.region_at(placement.offset(graph, user)) else { return };
        let (slots, region) = (placement.slots(graph, holder), &header.regions[region]);
        for (place, &edge) in graph.item(holder).edge_range().zip(graph.edges(holder)) {
            if let Form::Slot(table) | Form::WideSlot(table) = edge.form() {
                span(launch, region.table(table).position(slots(place, edge) as usize) as u32, 4);
            }
        }
    });
}
