//! Asks the processor for memory before it is needed. These are hints: they change no result, and cannot fail.
//!
//! A link does little with each item, and meets items in orders that the processor cannot guess. One wait for memory
//! takes longer than the work on ten items, but many waits can overlap.

const LINE: usize = 64;
/// How many small steps of work last as long as one wait.
pub const AHEAD: usize = 12;

#[inline(always)]
pub fn one<T>(slice: &[T], index: usize) {
    prefetch_index::prefetch_index(slice, index);
}

/// Enough of what starts at `index` for most items. In a longer one, the processor sees the pattern.
#[inline(always)]
pub fn start<T>(slice: &[T], index: usize) {
    one(slice, index);
    one(slice, index + LINE / size_of::<T>());
}

/// Twice as much, for bytes that will be read here and there.
#[inline(always)]
pub fn most(bytes: &[u8]) {
    (0..4).for_each(|line| one(bytes, (line * LINE).min(bytes.len())));
}

/// For a table that is about to be used in no order. Fetching it in order is a hundred times quicker, but of use only
/// if the cache can hold it.
#[inline]
pub fn all<T>(slice: &[T]) {
    const CACHE: usize = 1 << 20;
    if size_of_val(slice) <= CACHE {
        (0..slice.len()).step_by((LINE / size_of::<T>()).max(1)).for_each(|index| one(slice, index));
    }
}
