//! Sorting by 32-bit keys, which takes a fraction of the time of comparing.

/// Stable, and quick for a list that is in order already.
#[inline]
pub fn by_key<T: Copy>(list: &mut [T], key: impl Fn(T) -> u32) {
    /// Below this, counting costs more than it saves.
    const SHORT: usize = 128;
    if list.len() < SHORT {
        return list.sort_by_key(|&element| key(element));
    }
    if list.is_sorted_by_key(|&element| key(element)) {
        return;
    }
    let mut keyed: Vec<_> = list.iter().map(|&element| (key(element), element)).collect();
    radsort::sort_by_key(&mut keyed, |&(key, _)| key);
    list.iter_mut().zip(keyed).for_each(|(place, (_, element))| *place = element);
}
