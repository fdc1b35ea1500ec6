//! Cuts the file into index regions, and gives every 16-bit id its slot.
//!
//! An id resolves through the tables of the region in which its *user* lies. That is the item itself, except
//! for code, which resolves through each method that owns it. Users are taken in file order, and a region ends
//! before the first one whose ids would overflow a table.

mod builder;

use foldhash::{HashMap, HashSet, HashSetExt};

pub use builder::assign;

use crate::format::{Kind, Role, Table};
use crate::graph::{CodeId, Graph, Item, ItemId, MethodId, Need, PerItem};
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
