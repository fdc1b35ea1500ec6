//! Goes through lists of items, and fetches the later ones while the earlier ones are worked on.

use super::{Graph, Item, ItemId};
use crate::format::Role;
use crate::prefetch::{self, AHEAD};

/// What the work on an item reads, besides the [`Item`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    Edges,
    Bytes,
    Both,
}

impl Graph<'_> {
    /// Yields the list, of whose entries `id` gives the items.
    #[inline(always)]
    pub fn ahead<T: Copy>(&self, list: &[T], id: impl Fn(T) -> ItemId, need: Need) -> impl Iterator<Item = T> {
        self.fetch_first(list.iter().map(|&entry| id(entry)), need);
        list.iter().enumerate().map(
            #[inline(always)]
            move |(position, &entry)| {
                self.fetch_ahead(|distance| Some(id(*list.get(position + distance)?)), need);
                entry
            },
        )
    }

    /// Yields the list, each entry with the first target in `role` of its item. `need` is about those targets, and
    /// `fetch_more` is shown each of them early.
    #[inline(always)]
    pub fn targets_ahead<T: Copy>(
        &self,
        list: &[T],
        id: impl Fn(T) -> ItemId,
        (role, need): (Role, Need),
        fetch_more: impl Fn(&Item),
    ) -> impl Iterator<Item = (T, Option<ItemId>)> {
        const WINDOW: usize = (2 * AHEAD + 1).next_power_of_two();
        let mut targets = [None; WINDOW];
        self.fetch_first(list.iter().map(|&entry| id(entry)), Need::Edges);
        targets
            .iter_mut()
            .zip(list)
            .take(2 * AHEAD)
            .for_each(|(target, &entry)| *target = self.target(id(entry), role));
        self.fetch_first(targets.iter().flatten().copied(), need);
        list.iter().enumerate().map(
            #[inline(always)]
            move |(position, &entry)| {
                let far = position + 2 * AHEAD;
                self.fetch_ahead(|distance| Some(id(*list.get(far + distance)?)), Need::Edges);
                targets[far % WINDOW] = list.get(far).and_then(|&entry| self.target(id(entry), role));
                if let Some(near) = self.fetch_ahead(|distance| targets[(position + distance) % WINDOW], need) {
                    fetch_more(self.item(near));
                }
                (entry, targets[position % WINDOW])
            },
        )
    }

    /// One step of such a loop. `upcoming` gives the item that is so many steps away. Returns the one whose content
    /// was asked for.
    #[inline(always)]
    pub fn fetch_ahead(&self, upcoming: impl Fn(usize) -> Option<ItemId>, need: Need) -> Option<ItemId> {
        if let Some(far) = upcoming(2 * AHEAD) {
            prefetch::one(&self.items, far.index());
        }
        let near = upcoming(AHEAD).filter(|_| need != Need::Nothing)?;
        self.fetch_content(near, need);
        Some(near)
    }

    /// For the items that are too early in a list for any step to fetch them.
    #[inline]
    fn fetch_first(&self, ids: impl Iterator<Item = ItemId> + Clone, need: Need) {
        ids.clone().take(2 * AHEAD).for_each(|id| prefetch::one(&self.items, id.index()));
        ids.take(AHEAD).for_each(|id| self.fetch_content(id, need));
    }

    #[inline(always)]
    fn fetch_content(&self, id: ItemId, need: Need) {
        if matches!(need, Need::Edges | Need::Both) {
            prefetch::start(&self.edges, self.item(id).edge_range().start);
        }
        if matches!(need, Need::Bytes | Need::Both) {
            prefetch::start(self.bytes_of(self.item(id)), 0);
        }
    }
}
