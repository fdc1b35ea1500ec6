//! Finds the first of each set of equal items, in parallel.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use rayon::prelude::*;

use super::{Graph, Item, ItemId, Need};
use crate::format::Kind;
use crate::index::Index;

const SHARDS: usize = 8;
/// Enough items to be worth a task.
const BATCH: usize = 1 << 10;

/// An item, and the first one that it equals.
pub type Repeat = (ItemId, ItemId);

/// Numbers by their keys. It is split by hash, so that threads can fill it together.
#[derive(Default)]
pub struct Firsts {
    shards: [Index; SHARDS],
    hasher: RandomState,
}

/// The hashes and numbers of a batch, by shard.
type Parts = [Vec<(u32, u32)>; SHARDS];

/// By bits that a table does not use.
fn shard_of(hash: u32) -> usize {
    (hash >> 22) as usize % SHARDS
}

impl Firsts {
    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish() as u32
    }

    #[inline]
    pub fn find<'a>(&self, key: &[u8], key_of: impl Fn(u32) -> &'a [u8]) -> Option<u32> {
        let hash = self.hash(key);
        self.shards[shard_of(hash)].find(hash, |number| key_of(number) == key)
    }

    /// For a key that [`Self::find`] did not find.
    pub fn insert(&mut self, key: &[u8], number: u32) {
        let hash = self.hash(key);
        self.shards[shard_of(hash)].insert(hash, number, |_| false);
    }

    #[inline(always)]
    fn split<'a>(&self, count: usize, keys: impl Iterator<Item = (u32, &'a [u8])>) -> Parts {
        let mut parts: Parts = std::array::from_fn(|_| Vec::with_capacity(count / SHARDS + count / 32));
        for (number, key) in keys {
            let hash = self.hash(key);
            parts[shard_of(hash)].push((hash, number));
        }
        parts
    }

    /// Takes in the batches, in order. Returns each number whose key is known by then, with the number that it has.
    fn fill<'a>(&mut self, batches: &[Parts], key_of: impl Fn(u32) -> &'a [u8] + Sync) -> Vec<(u32, u32)> {
        let fill = |(shard, index): (usize, &mut Index)| {
            let mut repeats = Vec::new();
            index.reserve(batches.iter().map(|parts| parts[shard].len()).sum());
            for parts in batches {
                for &(hash, number) in &parts[shard] {
                    let first = index.insert(hash, number, |other| key_of(other) == key_of(number));
                    if first != number {
                        repeats.push((number, first));
                    }
                }
            }
            repeats
        };
        let shards = self.shards.par_iter_mut().enumerate().with_min_len(if batches.len() > 1 { 1 } else { SHARDS });
        shards.map(fill).collect::<Vec<_>>().concat()
    }

    /// The graph's strings by their texts, and the strings that an earlier one equals.
    pub fn of_strings(graph: &Graph) -> (Self, Vec<Repeat>) {
        let mut firsts = Self::default();
        let split = |(number, items): (usize, &[Item])| {
            let strings = || (number * 4 * BATCH..).zip(items).filter(|(_, item)| item.kind == Kind::String);
            firsts.split(strings().count(), strings().map(|(id, _)| (id as u32, graph.text(ItemId(id as u32)))))
        };
        let batches: Vec<_> = graph.items.par_chunks(4 * BATCH).enumerate().map(split).collect();
        let repeats = firsts.fill(&batches, |id| graph.text(ItemId(id)));
        (firsts, repeats.into_iter().map(|(id, first)| (ItemId(id), ItemId(first))).collect())
    }
}

/// The keys of a batch, end to end.
struct Keys {
    bytes: Vec<u8>,
    /// Where each starts, and where the last ends.
    bounds: Vec<usize>,
}

impl Keys {
    #[inline]
    fn get(&self, position: usize) -> &[u8] {
        &self.bytes[self.bounds[position]..self.bounds[position + 1]]
    }
}

/// Two items are equal if `write_key` appends the same bytes for both. The repeats come in no order.
pub fn repeats(graph: &Graph, ids: &[ItemId], write_key: impl Fn(ItemId, &mut Vec<u8>) + Sync) -> Vec<Repeat> {
    let mut firsts = Firsts::default();
    let write_keys = |scratch: &mut Vec<u8>, (batch, ids): (usize, &[ItemId])| {
        let mut bounds = Vec::with_capacity(ids.len() + 1);
        bounds.push(0);
        scratch.clear();
        for id in graph.ahead(ids, |id| id, Need::Both) {
            write_key(id, scratch);
            bounds.push(scratch.len());
        }
        let keys = Keys { bytes: scratch.clone(), bounds };
        let numbered = (0..ids.len()).map(|position| ((batch * BATCH + position) as u32, keys.get(position)));
        (firsts.split(ids.len(), numbered), keys)
    };
    let (batches, keys): (Vec<_>, Vec<_>) = ids.par_chunks(BATCH).enumerate().map_init(Vec::new, write_keys).unzip();
    let repeats = firsts.fill(&batches, |number| keys[number as usize / BATCH].get(number as usize % BATCH));
    repeats.into_iter().map(|(number, first)| (ids[number as usize], ids[first as usize])).collect()
}
