//! The `mappings` of a source map: lines of segments, whose numbers are differences in base-64 VLQ.

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DIGIT_BITS: u32 = 5;
/// In a digit: another follows.
const MORE: u8 = 1 << DIGIT_BITS;
/// Enough for the difference of any two 32-bit numbers, and its sign.
const MAX_DIGITS: u32 = 7;

const VALUES: [Option<u8>; 256] = {
    let (mut values, mut value) = ([None; 256], 0);
    while value < DIGITS.len() {
        values[DIGITS[value] as usize] = Some(value as u8);
        value += 1;
    }
    values
};

/// A source's number, a line, a column and perhaps a name's number.
pub type Target = ([i32; 3], Option<i32>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// A line and a column of the generated code.
    pub at: (i32, i32),
    pub target: Option<Target>,
}

/// The segments in the order of their positions, unless the text is damaged.
pub fn decode(mappings: &str) -> Option<Vec<Segment>> {
    let mut rest = mappings.as_bytes();
    let (mut segments, mut line, mut state) = (Vec::with_capacity(rest.len() / 5), 0i32, [0i32; 5]);
    loop {
        let mut count = 0;
        while !matches!(rest, [] | [b',' | b';', ..]) {
            let value = state.get_mut(count)?;
            *value = (i64::from(*value) + take_number(&mut rest)?).try_into().ok()?;
            count += 1;
        }
        let (at, place) = ((line, state[0]), [state[1], state[2], state[3]]);
        match count {
            0 => {}
            1 => segments.push(Segment { at, target: None }),
            4 | 5 => segments.push(Segment { at, target: Some((place, (count == 5).then_some(state[4]))) }),
            _ => return None,
        }
        match rest.split_off_first() {
            Some(b';') => (line, state[0]) = (line.checked_add(1)?, 0),
            Some(_) => {}
            None => break,
        }
    }
    segments.sort_by_key(|segment| segment.at);
    Some(segments)
}

#[inline]
fn take_number(text: &mut &[u8]) -> Option<i64> {
    let mut bits = 0;
    for position in 0..MAX_DIGITS {
        let digit = VALUES[usize::from(*text.split_off_first()?)]?;
        bits |= i64::from(digit & !MORE) << (DIGIT_BITS * position);
        if digit & MORE == 0 {
            return Some(if bits & 1 == 0 { bits >> 1 } else { -(bits >> 1) });
        }
    }
    None
}

/// The segments must be in the order of their positions.
pub fn encode(segments: &[Segment]) -> String {
    let (mut out, mut line, mut state) = (Vec::with_capacity(10 * segments.len()), 0, [0; 5]);
    for (number, Segment { at, target }) in segments.iter().enumerate() {
        if at.0 > line {
            out.resize(out.len() + (at.0 - line) as usize, b';');
            (line, state[0]) = (at.0, 0);
        } else if number > 0 {
            out.push(b',');
        }
        let mut put = |field: usize, value: i32| {
            put_number(&mut out, i64::from(value) - i64::from(std::mem::replace(&mut state[field], value)));
        };
        put(0, at.1);
        if let Some((place, name)) = target {
            (1..).zip(place).for_each(|(field, &value)| put(field, value));
            name.iter().for_each(|&name| put(4, name));
        }
    }
    // One of the device's readers drops the last character if no other member follows.
    out.push(b';');
    String::from_utf8(out).expect("digits and separators are ASCII")
}

#[inline]
fn put_number(out: &mut Vec<u8>, number: i64) {
    let mut bits = number.unsigned_abs() << 1 | u64::from(number < 0);
    while bits >= MORE.into() {
        out.push(DIGITS[usize::from(bits as u8 & (MORE - 1) | MORE)]);
        bits >>= DIGIT_BITS;
    }
    out.push(DIGITS[bits as usize]);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn segments() -> impl Strategy<Value = Vec<Segment>> {
        let number = || prop_oneof![-40..40, any::<i32>(), Just(i32::MIN), Just(i32::MAX)];
        let target = proptest::option::of(([number(), number(), number()], proptest::option::of(number())));
        let segment = ((0..6, number()), target).prop_map(|(at, target)| Segment { at, target });
        proptest::collection::vec(segment, 0..12).prop_map(|mut segments| {
            segments.sort_by_key(|segment| segment.at);
            segments
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn segments_survive_encoding(segments in segments()) {
            prop_assert_eq!(decode(&encode(&segments)), Some(segments));
        }

        #[test]
        fn numbers_are_spelled_as_by_another_library(number in prop_oneof![-600..600i64, -(1i64 << 32)..1 << 32]) {
            let mut text = Vec::new();
            put_number(&mut text, number);
            prop_assert_eq!(&text, &sourcemap::vlq::generate_vlq_segment(&[number]).unwrap().into_bytes());
            prop_assert_eq!(take_number(&mut &text[..]), Some(number));
        }
    }

    #[test]
    fn empty_segments_are_skipped_and_columns_sorted() {
        let positions = decode(",K,,F;;C,").unwrap().into_iter().map(|segment| segment.at);
        assert_eq!(Vec::from_iter(positions), [(0, 3), (0, 5), (2, 1)]);
    }

    #[test]
    fn damaged_mappings_are_refused() {
        for damaged in ["AA", "AAA", "AAAAAA", "g", "g,A", "A!AA", "é", "gggggggA", "+/////D,C"] {
            assert_eq!(decode(damaged), None, "{damaged}");
        }
    }
}
