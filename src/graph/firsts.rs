//! Finds the first of each set of equal items, in parallel.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rayon::prelude::*;

use super::{Graph, ItemId, Need};

const SHARDS: usize = 8;
/// Enough items to be worth a task.
const BATCH: usize = 1 << 10;

/// An item, and the first one that it equals.
pub type Repeat = (ItemId, ItemId);

/// Items by their hashes. Each keeps half its hash, so that neither growing nor most misses need its content.
#[derive(Default)]
pub struct Firsts {
    shards: [HashTable<(u32, ItemId)>; SHARDS],
    hasher: RandomState,
}

/// By bits that a table does not use.
fn shard_of(hash: u32) -> usize {
    (hash >> 22) as usize % SHARDS
}

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Firsts {
    #[inline]
    pub fn hash(&self, content: &[u8]) -> u32 {
        self.hasher.hash_one(content) as u32
    }

    #[inline]
    pub fn find(&self, hash: u32, is_same: impl Fn(ItemId) -> bool) -> Option<ItemId> {
        let found = self.shards[shard_of(hash)].find(spread(hash), |&(other, id)| other == hash && is_same(id));
        found.map(|&(_, id)| id)
    }

    /// For an item that [`Self::find`] did not find.
    pub fn insert(&mut self, hash: u32, id: ItemId) {
        self.shards[shard_of(hash)].insert_unique(spread(hash), (hash, id), |&(hash, _)| spread(hash));
    }

    /// Takes in `ids`, in order, and returns the repeats. Both functions get scratch space.
    pub fn extend<Scratch: Default>(
        &mut self,
        graph: &Graph,
        ids: &[ItemId],
        hash: impl Fn(&Self, &mut Scratch, ItemId) -> u32 + Sync,
        is_same: impl Fn(&mut Scratch, ItemId, ItemId) -> bool + Sync,
    ) -> Vec<Repeat> {
        let split = |ids: &[ItemId]| {
            let (mut scratch, room) = (Scratch::default(), ids.len() / (SHARDS - 2));
            let mut parts: [_; SHARDS] = std::array::from_fn(|_| Vec::with_capacity(room));
            for (hash, id) in graph.ahead(ids, |id| id, Need::Both).map(|id| (hash(self, &mut scratch, id), id)) {
                parts[shard_of(hash)].push((hash, id));
            }
            parts
        };
        let batches: Vec<_> = ids.par_chunks(BATCH).map(split).collect();
        let fill = |(number, shard): (usize, &mut HashTable<_>)| {
            let (mut scratch, mut repeats) = (Scratch::default(), Vec::new());
            shard.reserve(batches.iter().map(|parts| parts[number].len()).sum(), |&(hash, _)| spread(hash));
            for &(hash, id) in batches.iter().flat_map(|parts| &parts[number]) {
                let is_first = |&(other, first): &_| other == hash && is_same(&mut scratch, first, id);
                match shard.entry(spread(hash), is_first, |&(hash, _)| spread(hash)) {
                    Entry::Occupied(first) => repeats.push((id, first.get().1)),
                    Entry::Vacant(free) => _ = free.insert((hash, id)),
                }
            }
            repeats
        };
        let shards = self.shards.par_iter_mut().enumerate().with_min_len(if ids.len() > BATCH { 1 } else { SHARDS });
        shards.map(fill).collect::<Vec<_>>().concat()
    }
}

/// Two items are equal if `write_key` appends the same bytes for both. The repeats come in no order.
pub fn repeats(graph: &Graph, ids: &[ItemId], write_key: impl Fn(ItemId, &mut Vec<u8>) + Sync) -> Vec<Repeat> {
    let rewrite = |id, key: &mut Vec<u8>| {
        key.clear();
        write_key(id, key);
    };
    let hash = |firsts: &Firsts, [key, _]: &mut [Vec<u8>; 2], id| {
        rewrite(id, key);
        firsts.hash(key)
    };
    Firsts::default().extend(graph, ids, hash, |[left_key, right_key], left, right| {
        rewrite(left, left_key);
        rewrite(right, right_key);
        left_key == right_key
    })
}
