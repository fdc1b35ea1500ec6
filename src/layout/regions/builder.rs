//! Fills one region after another.

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::HashMap;

use super::{CodeCopy, NOWHERE, RegionPlan, Regions};
use crate::error::{Error, Result};
use crate::format::{Kind, Role, Table};
use crate::graph::{ClassId, CodeId, Graph, ItemId, MethodId, Need, PerItem};
use crate::layout::share::Homes;
use crate::prefetch;

/// `items` is everything that has slots, in file order.
pub fn assign(
    graph: &Graph,
    items: &[ItemId],
    homes: &Homes,
    called: &[(u32, MethodId)],
    capacity: usize,
) -> Result<Regions> {
    let (list, copies, copy_owners) = Default::default();
    let regions =
        Regions { list, slots: vec![0; graph.edges.len()], numbers: graph.per_item(NOWHERE), copies, copy_owners };
    let (open, open_copies, claimed) = Default::default();
    let mut builder = Builder { graph, homes, regions, open, slots_of: graph.per_item(0), open_copies, claimed };
    // It runs ahead of the builder, and only fetches.
    let upcoming = Cell::new(0);
    let mut fetcher =
        graph.targets_ahead(items, |id| id, (Role::Code, Need::Edges), |code| upcoming.set(code.edge_range().start));
    let mut next = 0;
    while let Some(&id) = items.get(next) {
        // The static VM resolves a member's ids through the region of its class.
        let has_members = !graph.format.is_dynamic() && homes.placed_kind(id) == Some(Kind::Class);
        let size = 1 + if has_members { graph.members(ClassId(id)).count() } else { 0 };
        let unit = &items[next..next + size];
        fetcher.by_ref().take(size).for_each(|_| prefetch::one(&builder.regions.slots, upcoming.get()));
        if !builder.try_add(unit, capacity) {
            builder.close(Some(id))?;
            if !builder.try_add(unit, capacity) {
                let cause = format!("{} needs more than {capacity} entries in one index table", graph.label(id));
                return Err(graph.locate(id, Error::new(cause, "split it into smaller ones")));
            }
        }
        next += size;
    }
    builder.close(None)?;
    builder.regions.put_hot_slots_first(graph, called);
    Ok(builder.regions)
}

struct Builder<'a> {
    graph: &'a Graph<'a>,
    homes: &'a Homes,
    regions: Regions,
    open: RegionPlan,
    /// For each target, how many regions there were when it last got a slot, and in the low half that slot.
    slots_of: PerItem<u32>,
    /// The open region's copies, as positions in [`Regions::copies`].
    open_copies: HashMap<CodeId, usize>,
    /// The code that the last unit was the first to use.
    claimed: Vec<CodeId>,
}

impl Builder<'_> {
    fn number(&self) -> u16 {
        self.regions.list.len() as u16
    }

    /// On failure the open region is as it was, and must be closed.
    #[inline]
    fn try_add(&mut self, unit: &[ItemId], capacity: usize) -> bool {
        let (lengths, copies) = (self.open.tables.each_ref().map(Vec::len), self.regions.copies.len());
        self.claimed.clear();
        for &id in unit {
            let item = self.graph.item(id);
            self.give_slots(item.edge_range(), item.edge_range().start, false);
            if item.kind == Kind::Method {
                self.regions.numbers[id] = self.number();
                self.add_code(MethodId(id));
            }
        }
        if self.open.tables.iter().all(|table| table.len() <= capacity) {
            return true;
        }
        self.open.tables.iter_mut().zip(lengths).for_each(|(table, length)| table.truncate(length));
        self.claimed.iter().for_each(|&code| self.regions.numbers[code] = NOWHERE);
        if let Some(first_undone) = self.regions.copies.drain(copies..).next() {
            self.regions.slots.truncate(first_undone.first_place);
        }
        unit.iter().for_each(|&id| _ = self.regions.copy_owners.remove(&MethodId(id)));
        false
    }

    #[inline]
    fn add_code(&mut self, method: MethodId) {
        let Some(code) = self.graph.code_of(method) else { return };
        let (edges, region) = (self.graph.item(code).edge_range(), self.number());
        if self.regions.numbers[code] == NOWHERE {
            self.regions.numbers[code] = region;
            self.claimed.push(code);
            self.give_slots(edges.clone(), edges.start, true);
        } else if self.regions.numbers[code] != region
            && self.graph.edges(code).iter().any(|edge| edge.table().is_some())
        {
            let next_copy = self.regions.copies.len();
            let copy = *self.open_copies.entry(code).or_insert(next_copy);
            self.regions.copy_owners.insert(method, copy);
            if copy == next_copy {
                let first_place = self.regions.slots.len();
                self.regions.copies.push(CodeCopy { original: code, region, first_place });
                self.regions.slots.resize(first_place + edges.len(), 0);
                self.give_slots(edges, first_place, true);
            }
        }
    }

    /// Notes the slots of these edges from `first_place` on. Only code uses the method table.
    #[inline(always)]
    fn give_slots(&mut self, edges: Range<usize>, first_place: usize, is_code: bool) {
        let first_of_region = (u32::from(self.number()) + 1) << 16;
        let (slots_of, homes) = (&mut self.slots_of.0[..], self.homes);
        let [types, methods, fields, protos] = &mut self.open.tables;
        // Whether an operand is new cannot be guessed, so the method table is filled without asking.
        let mut filled = methods.len();
        if is_code {
            methods.resize(filled + edges.len(), ItemId(0));
        }
        for (edge, slot) in self.graph.edges[edges].iter().zip(&mut self.regions.slots[first_place..]) {
            let (target, entries) = match edge.table() {
                Some(Table::Methods) => {
                    let known = &mut slots_of[edge.target.index()];
                    let is_new = *known < first_of_region;
                    *known = select_unpredictable(is_new, first_of_region | u32::from(filled as u16), *known);
                    (*slot, methods[filled]) = (*known as u16, edge.target);
                    filled += usize::from(is_new);
                    continue;
                }
                None => continue,
                Some(Table::Types) => (edge.target, &mut *types),
                Some(Table::Fields) => (edge.target, &mut *fields),
                Some(Table::Protos) => (homes.of(edge.target), &mut *protos),
            };
            let known = &mut slots_of[target.index()];
            if *known < first_of_region {
                *known = first_of_region | u32::from(entries.len() as u16);
                entries.push(target);
            }
            *slot = *known as u16;
        }
        methods.truncate(filled);
    }

    /// Ends the open region before `next`.
    fn close(&mut self, next: Option<ItemId>) -> Result<()> {
        self.regions.list.push(std::mem::replace(&mut self.open, RegionPlan { first: next, ..RegionPlan::default() }));
        self.open_copies.clear();
        if self.number() == NOWHERE {
            return Err(Error::new("the output needs more than 65534 index regions", "link fewer inputs"));
        }
        Ok(())
    }
}
