//! Cuts the file into index regions, and gives every 16-bit id its slot.
//!
//! An id resolves through the tables of the region in which its *user* lies. That is the item itself, except
//! for code, which resolves through each method that owns it. Users are taken in file order, and a region ends
//! before the first one whose ids would overflow a table.

use std::cell::Cell;
use std::hint::select_unpredictable;
use std::ops::Range;

use foldhash::{HashMap, HashSet, HashSetExt};

use super::share::Homes;
use crate::error::{Error, Result};
use crate::format::{Kind, Role, Table};
use crate::graph::{ClassId, CodeId, Graph, Item, ItemId, MethodId, Need, PerItem};
use crate::prefetch;

const NOWHERE: u16 = u16::MAX;

#[derive(Default)]
pub struct RegionPlan {
    /// The first region starts with the file's items.
    pub first: Option<ItemId>,
    pub tables: [Vec<ItemId>; 4],
    /// Where each slot of the method table went when the hot ones were put first. Empty if none is hot.
    moved: Vec<u16>,
}

pub struct Regions {
    pub list: Vec<RegionPlan>,
    /// By place in [`Graph::edges`], as first given.
    slots: Vec<u16>,
    /// Of methods and code.
    numbers: PerItem<u16>,
    /// Code that several regions use is copied for all but the first.
    copies: Vec<CodeCopy>,
    /// The methods that get one of those, each with its position in `copies`.
    copy_owners: HashMap<MethodId, usize>,
}

struct CodeCopy {
    original: CodeId,
    region: u16,
    /// The place that its first edge will have.
    first_place: usize,
}

/// The slots of the edges whose users lie in one region.
#[derive(Clone, Copy)]
pub struct Slots<'a> {
    first_given: &'a [u16],
    moved: &'a [u16],
}

impl Slots<'_> {
    /// The slot of the edge at `place`.
    #[inline(always)]
    pub fn at(self, place: usize, table: Table) -> u16 {
        let slot = self.first_given[place];
        if table == Table::Methods { *self.moved.get(usize::from(slot)).unwrap_or(&slot) } else { slot }
    }
}

impl Regions {
    /// The region of a method or a code item. For other items it makes no difference.
    #[inline]
    pub fn of(&self, graph: &Graph, id: ItemId) -> u16 {
        if matches!(graph.kind(id), Kind::Method | Kind::Code) { self.numbers[id] } else { 0 }
    }

    #[inline(always)]
    pub fn slots_in(&self, region: u16) -> Slots<'_> {
        Slots { first_given: &self.slots, moved: &self.list[usize::from(region)].moved }
    }

    #[inline]
    pub fn fetch_slots(&self, item: &Item) {
        prefetch::one(&self.slots, item.edge_range().start);
    }

    /// Makes the copies that have been planned, and tells whether there were any.
    pub fn copy_shared_code(&mut self, graph: &mut Graph) -> bool {
        let made: Vec<_> = self.copies.iter().map(|copy| graph.duplicate(copy.original)).collect();
        self.numbers.0.extend(self.copies.iter().map(|copy| copy.region));
        self.copy_owners.iter().for_each(|(&method, &copy)| graph.retarget(method, Role::Code, made[copy]));
        !made.is_empty()
    }

    /// Renumbers each method table in order of first use.
    fn put_hot_slots_first(&mut self, graph: &Graph, called: &[(u32, MethodId)]) {
        let mut seen = HashSet::with_capacity(called.len());
        // For each region, the new table and where each slot went.
        let mut renumbered = vec![(Vec::new(), Vec::new()); self.list.len()];
        let fetch_slots = |code: &Item| self.fetch_slots(code);
        for ((_, method), code) in
            graph.targets_ahead(called, |(_, method)| method.0, (Role::Code, Need::Edges), fetch_slots)
        {
            let Some(code) = code.filter(|_| self.numbers[method] != NOWHERE) else { continue };
            let own_place = graph.item(code).edge_range().start;
            let first_place = self.copy_owners.get(&method).map_or(own_place, |&copy| self.copies[copy].first_place);
            if seen.insert((code, first_place)) {
                let region = usize::from(self.numbers[method]);
                let (old, (new, moved)) = (&self.list[region].tables[Table::Methods as usize], &mut renumbered[region]);
                moved.resize(old.len(), NOWHERE);
                let slots = graph.edges(code).iter().zip(&self.slots[first_place..]);
                let in_table = slots.filter(|(edge, _)| edge.table() == Some(Table::Methods));
                renumber(in_table.map(|(_, &slot)| usize::from(slot)), old, new, moved);
            }
        }
        for (region, (mut new, mut moved)) in self.list.iter_mut().zip(renumbered) {
            let table = &mut region.tables[Table::Methods as usize];
            if !moved.is_empty() {
                renumber(0..table.len(), table, &mut new, &mut moved);
                (*table, region.moved) = (new, moved);
            }
        }
    }
}

/// Appends those of the slots to `new` that it lacks.
#[inline]
fn renumber(slots: impl Iterator<Item = usize>, old: &[ItemId], new: &mut Vec<ItemId>, moved: &mut [u16]) {
    new.reserve_exact(old.len() - new.len());
    for slot in slots {
        if moved[slot] == NOWHERE {
            moved[slot] = new.len() as u16;
            new.push(old[slot]);
        }
    }
}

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
