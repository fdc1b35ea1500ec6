//! Decides where everything goes.
//!
//! Both layouts are one mechanism: give each item a rank, and sort stably by rank and then by original rank.
//! Code is sorted apart and goes last.
//!
//! Nothing here depends on threads, and items keep their order where they rank equal. So the
//! output is reproducible, and linking it again changes nothing.

mod heat;
mod indexes;
mod offsets;
mod rank;
mod regions;
mod share;
#[cfg(test)]
mod tests;
mod weave;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use heat::Heat;
use indexes::Indexes;
use offsets::Elastic;
pub use offsets::Plan;
use rank::{Rank, Ranking};
use share::Homes;

use crate::error::Result;
use crate::format::{Kind, Table};
use crate::graph::{ClassId, Graph, ItemId, MethodId, Need};
use crate::profile::Marks;
use crate::sort;
use crate::startup::Reads;

/// The order of the items in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Groups items by when the VM reads them: when running, only in its walk at load, or never.
    #[default]
    Startup,
    /// Upstream's order: strings, classes, other items, code; the profile's items first in each.
    Ranked,
}

/// Lays out what the classes reach. Code that ends up in several regions is copied in `graph`. Also returns
/// what start-up reads, which the layout had to work out.
pub fn plan(graph: &mut Graph, layout: Layout, marks: &Marks) -> Result<(Plan, Reads)> {
    let (homes, (mut heat, reads)) = rayon::join(|| share::homes(graph), || Heat::new(graph, layout, marks));
    heat.pass_to_homes(&homes);
    let ranking = Ranking::new(graph, layout, &homes, heat);
    Ok((arrange(graph, homes, ranking, Table::CAPACITY)?, reads))
}

/// What sets one layout apart from another.
trait Order: Sync {
    /// Of an item that is neither code nor a member.
    fn rank(&self, graph: &Graph, id: ItemId, kind: Kind) -> Rank;
    /// Of a code item, given the first use of the methods that own it.
    fn code_rank(&self, first_use: Option<u32>) -> Rank;
    /// Reorders a class's methods. `position` counts the classes before it.
    fn sort_methods(&self, graph: &Graph, methods: &mut [ItemId], position: usize);
    /// The methods that run at start-up, in order, each with its position in the profile.
    fn called(&self) -> &[(u32, MethodId)];
    /// Whether cold code is arranged so that the VM's walk skips as many pages as it can.
    fn weaves_code(&self) -> bool;
}

fn arrange(graph: &mut Graph, mut homes: Homes, order: impl Order, table_capacity: usize) -> Result<Plan> {
    // Regions take longest, and need the order of only a few kinds of item.
    let assign_regions = || {
        let users = with_members(graph, &homes, &order, sort_data(graph, &homes, &order, Kind::has_slots));
        regions::assign(graph, &users, &homes, order.called(), table_capacity).map(|regions| (regions, users))
    };
    let sort_the_rest = || {
        let data = sort_data(graph, &homes, &order, |_| true);
        (Indexes::new(graph, &data, &homes), sort_code(graph, &homes, &order), data, Elastic::new(graph, &homes))
    };
    let (assigned, (indexes, mut code, data, elastic)) = rayon::join(assign_regions, sort_the_rest);
    let (mut regions, users) = assigned?;
    if regions.copy_shared_code(graph) {
        homes.extend_to(graph);
        code = sort_code(graph, &homes, &order);
    }
    drop(order);
    let (code, cold_code) = code;
    let mut items = interleave(graph, &homes, data, users);
    let ends = offsets::Ends { data: items.len(), unwoven: items.len() + code.len() - cold_code };
    items.extend(code);
    offsets::assign(graph, items, ends, homes, regions, indexes?, elastic)
}

/// Gives each class in `data` the members that follow it in `users`.
fn interleave(graph: &Graph, homes: &Homes, data: Vec<Vec<ItemId>>, users: Vec<ItemId>) -> Vec<ItemId> {
    let is_member = |id: &ItemId| homes.placed_kind(*id).is_some_and(Kind::is_member);
    let (mut all, mut users) = (Vec::with_capacity(graph.items.len()), users.chunk_by(|_, next| is_member(next)));
    let has_slots = |id: &ItemId| homes.placed_kind(*id).is_some_and(Kind::has_slots);
    for run in data.iter().flat_map(|group| group.split_inclusive(has_slots)) {
        all.extend_from_slice(run);
        if run.last().is_some_and(has_slots) {
            all.extend_from_slice(&users.next().expect("both are in one order")[1..]);
        }
    }
    all
}

/// Of the items that are neither code nor members, those of the wanted kinds.
#[inline]
fn sort_data(graph: &Graph, homes: &Homes, order: &impl Order, is_wanted: impl Fn(Kind) -> bool) -> Vec<Vec<ItemId>> {
    let is_data = |kind| !matches!(kind, Kind::Primitive | Kind::Field | Kind::Method | Kind::Code);
    let data = homes.placed().filter(|&(_, kind)| is_data(kind) && is_wanted(kind));
    sort(graph, data.map(|(id, _)| id), |id| order.rank(graph, id, homes.placed_kind(id).unwrap_or(Kind::Primitive)))
}

/// Also returns how many items at the end may be woven.
fn sort_code(graph: &Graph, homes: &Homes, order: &impl Order) -> (Vec<ItemId>, usize) {
    let called = graph.ahead(order.called(), |(_, method)| method.0, Need::Edges);
    let mut first_uses = HashMap::with_capacity(order.called().len());
    for (line, method) in called.filter(|(_, method)| homes.placed_kind(method.0).is_some()) {
        if let Some(code) = graph.code_of(method) {
            first_uses.entry(code.0).or_insert(line);
        }
    }
    let code = sort(graph, homes.placed_of(Kind::Code), |id| order.code_rank(first_uses.get(&id).copied())).concat();
    let woven = if order.weaves_code() { code.len() - first_uses.len() } else { 0 };
    (code, woven)
}

/// Group by group, since many groups are in order already.
#[inline]
fn sort(graph: &Graph, ids: impl Iterator<Item = ItemId>, rank: impl Fn(ItemId) -> Rank + Sync) -> Vec<Vec<ItemId>> {
    let mut groups: [_; Rank::GROUPS] = std::array::from_fn(|_| (Vec::new(), 0));
    ids.for_each(|id| {
        let Rank { group, within } = rank(id);
        let (group, any_within) = &mut groups[usize::from(group)];
        group.push(id);
        *any_within |= within;
    });
    let sort_group = |(mut group, any_within): (Vec<_>, u32)| {
        sort::by_key(&mut group, |id| graph.origin(id));
        if any_within != 0 {
            sort::by_key(&mut group, |id| rank(id).within);
        }
        group
    };
    groups.into_par_iter().with_max_len(1).map(sort_group).collect()
}

/// Puts each class's members after it.
fn with_members(graph: &Graph, homes: &Homes, order: &impl Order, groups: Vec<Vec<ItemId>>) -> Vec<ItemId> {
    let count = homes.placed().filter(|(_, kind)| kind.has_slots()).count();
    let (mut all, mut classes) = (Vec::with_capacity(count), 0);
    for id in groups.iter().flat_map(|group| graph.ahead(group, |id| id, Need::Edges)) {
        all.push(id);
        if homes.placed_kind(id) == Some(Kind::Class) {
            all.extend(graph.fields(ClassId(id)).map(ItemId::from));
            let first_method = all.len();
            all.extend(graph.methods(ClassId(id)).map(ItemId::from));
            order.sort_methods(graph, &mut all[first_method..], classes);
            classes += 1;
        }
    }
    all
}
