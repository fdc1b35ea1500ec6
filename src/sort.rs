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

#[cfg(test)]
mod tests {
    #[test]
    fn short_and_long_lists_keep_the_order_of_equal_keys() {
        let key = |number: u32| (number % 50).wrapping_mul(0x9e37_79b9);
        for length in [0, 1, 127, 128, 1000] {
            let mut list = Vec::from_iter(0..length);
            let mut expected = list.clone();
            expected.sort_by_key(|&number| key(number));
            super::by_key(&mut list, key);
            assert_eq!(list, expected);
        }
    }
}
