//! A hash table of numbers that stand for keys kept elsewhere.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// Each number is stored with half its key's hash, so that neither growing nor most misses need the key.
#[derive(Clone, Debug, Default)]
pub struct Index(HashTable<(u32, u32)>);

/// The table reads both the lowest and the highest bits.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index {
    pub fn reserve(&mut self, more: usize) {
        self.0.reserve(more, |&(hash, _)| spread(hash));
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_same: impl Fn(u32) -> bool) -> Option<u32> {
        self.0.find(spread(hash), |&(other, number)| other == hash && is_same(number)).map(|found| found.1)
    }

    /// The number of the same key, which is `new` if there was none.
    #[inline(always)]
    pub fn insert(&mut self, hash: u32, new: u32, is_same: impl Fn(u32) -> bool) -> u32 {
        let is_same = |&(other, number): &_| other == hash && is_same(number);
        match self.0.entry(spread(hash), is_same, |&(hash, _)| spread(hash)) {
            Entry::Occupied(first) => first.get().1,
            Entry::Vacant(free) => free.insert((hash, new)).get().1,
        }
    }

    pub fn numbers_mut(&mut self) -> impl Iterator<Item = &mut u32> {
        self.0.iter_mut().map(|(_, number)| number)
    }
}
