//! Finds the first of each set of equal items, in parallel.
//!
//! Keys are hashed in batches, and sorted by hash into shards that are small enough for the cache. There, an equal hash
//! is taken for an equal key. Those guesses are then checked in the order of the keys, which memory serves quickly.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use rayon::prelude::*;

use super::{Graph, Item, ItemId, Need};
use crate::format::Kind;
use crate::index::Index;
use crate::prefetch::{self, AHEAD};
use crate::sort;

/// Enough items to be worth a task.
const BATCH: usize = 1 << 11;
const KEYS_PER_SHARD: usize = 1 << 13;
const MAX_SHARDS: usize = 64;

/// An item, and the first one that it equals.
pub type Repeat = (ItemId, ItemId);

/// Numbers by their keys.
#[derive(Default)]
pub struct Firsts {
    /// None, or a power of two.
    shards: Vec<Index>,
    hasher: RandomState,
}

/// Byte strings, by number.
trait Keys: Sync {
    fn get(&self, number: u32) -> &[u8];

    /// The part of a key by which it is found.
    fn name(&self, number: u32) -> &[u8] {
        self.get(number)
    }

    /// Says that `near` will soon be asked for, and `far` after as long again.
    fn fetch(&self, near: u32, far: u32);
}

/// The hashes and numbers of a batch, by shard.
struct Hashed {
    entries: Vec<(u32, u32)>,
    /// Where each shard's entries start, and where the last one's end.
    bounds: [u16; MAX_SHARDS + 1],
}

impl Hashed {
    fn of_shard(&self, shard: usize) -> &[(u32, u32)] {
        &self.entries[self.bounds[shard].into()..self.bounds[shard + 1].into()]
    }
}

impl Firsts {
    fn for_about(keys: usize) -> Self {
        let shards = (keys / KEYS_PER_SHARD).next_power_of_two().clamp(if keys > BATCH { 4 } else { 1 }, MAX_SHARDS);
        Self { shards: vec![Index::default(); shards], ..Self::default() }
    }

    #[inline(always)]
    fn hash(&self, key: &[u8]) -> u32 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(key);
        hasher.finish() as u32
    }

    /// By bits that a table does not use.
    #[inline(always)]
    fn shard_of(&self, hash: u32) -> usize {
        (hash >> 19) as usize & self.shards.len().wrapping_sub(1) & (MAX_SHARDS - 1)
    }

    #[inline]
    pub fn find(&self, key: &[u8], is_same: impl Fn(u32) -> bool) -> Option<u32> {
        let hash = self.hash(key);
        self.shards.get(self.shard_of(hash))?.find(hash, is_same)
    }

    /// The number of the same key, which is `new` if there was none.
    pub fn insert(&mut self, key: &[u8], new: u32, is_same: impl Fn(u32) -> bool) -> u32 {
        if self.shards.is_empty() {
            self.shards.push(Index::default());
        }
        let hash = self.hash(key);
        let shard = self.shard_of(hash);
        self.shards[shard].insert(hash, new, is_same)
    }

    /// For at most [`BATCH`] keys.
    #[inline(always)]
    fn hash_all<'a>(&self, keys: impl Iterator<Item = (u32, &'a [u8])>, scratch: &mut Vec<(u32, u32)>) -> Hashed {
        let mut bounds = [0; MAX_SHARDS + 1];
        scratch.clear();
        for (number, key) in keys {
            let hash = self.hash(key);
            bounds[self.shard_of(hash)] += 1;
            scratch.push((hash, number));
        }
        (1..bounds.len()).for_each(|shard| bounds[shard] += bounds[shard - 1]);
        let mut entries = scratch.clone();
        for &(hash, number) in scratch.iter().rev() {
            let bound = &mut bounds[self.shard_of(hash)];
            *bound -= 1;
            entries[usize::from(*bound)] = (hash, number);
        }
        Hashed { entries, bounds }
    }

    /// Takes in the batches, whose numbers ascend. Returns each number that has an earlier one's key, with that one.
    fn fill(&mut self, batches: Vec<Hashed>, keys: &impl Keys) -> Vec<(u32, u32)> {
        let guess = |(shard, index): (usize, &mut Index)| {
            let mut guesses = Vec::new();
            index.reserve(
                batches.iter().map(|batch| batch.of_shard(shard).len()).sum::<usize>().min(4 * KEYS_PER_SHARD),
            );
            for batch in &batches {
                for &(hash, number) in batch.of_shard(shard) {
                    let first = index.insert(hash, number, |_| true);
                    if first != number {
                        guesses.push((number, first));
                    }
                }
            }
            guesses
        };
        let mut guesses = self.shards.par_iter_mut().enumerate().map(guess).collect::<Vec<_>>().concat();
        drop(batches);
        sort::by_key(&mut guesses, |(number, _)| number);
        let wrong_ones = |(batch, guesses): (usize, &[(u32, u32)])| {
            let is_wrong = |&position: &usize| {
                if let Some((near, far)) = guesses.get(position + AHEAD).zip(guesses.get(position + 2 * AHEAD)) {
                    keys.fetch(near.0, far.0);
                    keys.fetch(near.1, far.1);
                }
                keys.get(guesses[position].0) != keys.get(guesses[position].1)
            };
            Vec::from_iter((0..guesses.len()).filter(is_wrong).map(|position| batch * BATCH + position))
        };
        for position in guesses.par_chunks(BATCH).enumerate().map(wrong_ones).collect::<Vec<_>>().concat() {
            let (number, first) = &mut guesses[position];
            *first = self.insert(keys.name(*number), *number, |other| keys.get(other) == keys.get(*number));
        }
        guesses.retain(|(number, first)| number != first);
        guesses
    }

    /// The graph's strings by their texts, and the strings that an earlier one equals.
    pub fn of_strings(graph: &Graph) -> (Self, Vec<Repeat>) {
        let mut firsts = Self::for_about(graph.items.len() / 2);
        let hash = |scratch: &mut _, (batch, items): (usize, &[Item])| {
            let strings = ((batch * BATCH) as u32..).zip(items).filter(|(_, item)| item.kind == Kind::String);
            firsts.hash_all(strings.map(|(id, _)| (id, Keys::name(graph, id))), scratch)
        };
        let batches = graph.items.par_chunks(BATCH).enumerate().map_init(Vec::new, hash).collect();
        let repeats = firsts.fill(batches, graph);
        (firsts, repeats.into_iter().map(|(id, first)| (ItemId(id), ItemId(first))).collect())
    }
}

/// Strings with one text may state different lengths, and are then kept apart.
impl Keys for Graph<'_> {
    #[inline(always)]
    fn get(&self, id: u32) -> &[u8] {
        self.bytes(ItemId(id))
    }

    #[inline(always)]
    fn name(&self, id: u32) -> &[u8] {
        self.text(ItemId(id))
    }

    #[inline(always)]
    fn fetch(&self, near: u32, far: u32) {
        self.fetch_ahead(|distance| Some(ItemId(if distance == AHEAD { near } else { far })), Need::Bytes);
    }
}

/// The keys of a batch, end to end.
struct Written {
    bytes: Vec<u8>,
    /// Where each starts, and where the last ends.
    bounds: Vec<usize>,
}

impl Keys for Vec<Written> {
    #[inline(always)]
    fn get(&self, number: u32) -> &[u8] {
        let (Written { bytes, bounds }, position) = (&self[number as usize / BATCH], number as usize % BATCH);
        &bytes[bounds[position]..bounds[position + 1]]
    }

    #[inline(always)]
    fn fetch(&self, near: u32, far: u32) {
        prefetch::one(&self[far as usize / BATCH].bounds, far as usize % BATCH);
        prefetch::one(self.get(near), 0);
    }
}

/// Two items are equal if `write_key` appends the same bytes for both.
pub fn repeats(graph: &Graph, ids: &[ItemId], write_key: impl Fn(ItemId, &mut Vec<u8>) + Sync) -> Vec<Repeat> {
    let mut firsts = Firsts::for_about(ids.len());
    let write_keys = |(bytes, scratch): &mut (Vec<u8>, _), (batch, ids): (usize, &[ItemId])| {
        let mut bounds = Vec::with_capacity(ids.len() + 1);
        bounds.push(0);
        bytes.clear();
        for id in graph.ahead(ids, |id| id, Need::Both) {
            write_key(id, bytes);
            bounds.push(bytes.len());
        }
        let keys = bounds.windows(2).map(|bounds| &bytes[bounds[0]..bounds[1]]);
        (firsts.hash_all(((batch * BATCH) as u32..).zip(keys), scratch), Written { bytes: bytes.clone(), bounds })
    };
    let (batches, keys): (_, Vec<_>) = ids.par_chunks(BATCH).enumerate().map_init(Default::default, write_keys).unzip();
    let repeats = firsts.fill(batches, &keys);
    repeats.into_iter().map(|(number, first)| (ids[number as usize], ids[first as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Keys for Vec<[u8; 4]> {
        fn get(&self, number: u32) -> &[u8] {
            &self[number as usize][..]
        }

        fn fetch(&self, _: u32, _: u32) {}
    }

    #[test]
    fn keys_with_one_hash_are_told_apart() {
        let mut firsts = Firsts::for_about(2 * BATCH);
        let mut by_hash = foldhash::HashMap::default();
        let candidates = (0..).map(u32::to_le_bytes);
        let mut twins = candidates.filter_map(|key| Some((by_hash.insert(firsts.hash(&key), key)?, key)));
        let (a, b) = twins.next().unwrap();

        let keys = vec![a, b, a, b, b];
        let hashed = firsts.hash_all((0..).zip(keys.iter().map(|key| &key[..])), &mut Vec::new());
        assert_eq!(firsts.fill(vec![hashed], &keys), [(2, 0), (3, 1), (4, 1)]);
        assert_eq!([a, b].map(|key| firsts.find(&key, |number| keys[number as usize] == key)), [Some(0), Some(1)]);
    }
}
