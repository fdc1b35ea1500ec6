//! Strings. Files hold MUTF-8, which may contain lone surrogates, so text stays bytes until it is shown.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::Write;

use super::bytes::Sink;

/// The UTF-16 code units of MUTF-8 or (W)TF-8 text. A malformed byte stands for itself, as in the VM.
pub fn units(text: &[u8]) -> impl Iterator<Item = u16> {
    let (mut rest, mut low_surrogate) = (text, None);
    std::iter::from_fn(move || {
        if let Some(unit) = low_surrogate.take() {
            return Some(unit);
        }
        let tail = |byte: u8| u32::from(byte & 0x3f);
        let (point, length) = match *rest {
            [] => return None,
            [a @ 0xc0..0xe0, b, ..] => (u32::from(a & 0x1f) << 6 | tail(b), 2),
            [a @ 0xe0..0xf0, b, c, ..] => (u32::from(a & 0x0f) << 12 | tail(b) << 6 | tail(c), 3),
            [a @ 0xf0..0xf8, b, c, d, ..] => (u32::from(a & 7) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d), 4),
            [a, ..] => (a.into(), 1),
        };
        rest = &rest[length..];
        let Some(astral) = point.checked_sub(0x1_0000) else { return Some(point as u16) };
        low_surrogate = Some(0xdc00 | (astral & 0x3ff) as u16);
        Some(0xd800 | (astral >> 10 & 0x3ff) as u16)
    })
}

/// The one spelling that names are compared in: zero as two bytes, and astral characters as surrogate pairs.
/// Compilers write record names as plain UTF-8, so text from files needs this too.
#[inline]
pub fn to_mutf8(text: &[u8]) -> Cow<'_, [u8]> {
    const ONES: u64 = u64::MAX / 0xff;
    // Sets a high bit for a byte that is zero or not ASCII.
    let odd = |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_sub(ONES) | u64::from_le_bytes(*word);
    match text.last_chunk().map(|last| text.as_chunks().0.iter().fold(odd(last), |any, word| any | odd(word))) {
        Some(any) if any & ONES << 7 == 0 => Cow::Borrowed(text),
        _ => any_to_mutf8(text),
    }
}

fn any_to_mutf8(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.iter().fold(false, |differs, &byte| differs | (byte == 0) | (byte >= 0xf0)) {
        return Cow::Borrowed(text);
    }
    let mut out = Vec::with_capacity(text.len() + 4);
    for unit in units(text) {
        let tail = |shift: u16| 0x80 | (unit >> shift & 0x3f) as u8;
        match unit {
            1..0x80 => out.push(unit as u8),
            0 | 0x80..0x800 => out.extend([0xc0 | (unit >> 6) as u8, tail(0)]),
            _ => out.extend([0xe0 | (unit >> 12) as u8, tail(6), tail(0)]),
        }
    }
    Cow::Owned(out)
}

/// The order in which the VM bisects the class index.
pub fn compare(a: &[u8], b: &[u8]) -> Ordering {
    // A shared ASCII prefix cannot end inside a character.
    let same = a.iter().zip(b).take_while(|(a, b)| a == b && a.is_ascii()).count();
    units(&a[same..]).cmp(units(&b[same..]))
}

/// The key by which the static VM bisects a class's methods.
pub fn method_order(name: &[u8]) -> (usize, &[u8]) {
    (if name.is_ascii() { name.len() } else { units(name).count() }, name)
}

/// Appends a string item that holds the MUTF-8 `text`.
pub fn put_string(out: &mut impl Sink, text: &[u8]) {
    out.put_uleb((units(text).count() as u32) << 1 | u32::from(text.is_ascii()));
    out.put(text);
    out.put(&[0]);
}

/// The text as Rust holds it; a lone surrogate becomes U+FFFD.
pub fn to_str(text: &[u8]) -> Cow<'_, str> {
    str::from_utf8(text).map_or_else(|_| String::from_utf16_lossy(&units(text).collect::<Vec<_>>()).into(), Cow::from)
}

/// A name for a terminal or a message: one line, with control characters escaped.
pub fn show(text: &[u8]) -> String {
    let mut shown = String::with_capacity(text.len());
    push_shown(&mut shown, text);
    shown
}

pub fn push_shown(out: &mut String, text: &[u8]) {
    escape(out, text, &[]);
}

/// The exact text as a JSON string, lone surrogates included.
pub fn quote(text: &[u8]) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    escape(&mut quoted, text, &['"', '\\']);
    quoted + "\""
}

fn escape(out: &mut String, text: &[u8], backslashed: &[char]) {
    if text.iter().fold(true, |is_plain, byte| is_plain & matches!(byte, b' ' | b'!' | b'#'..=b'[' | b']'..=b'~')) {
        return out.push_str(&to_str(text));
    }
    for character in char::decode_utf16(units(text)) {
        match character.map_err(|lone| u32::from(lone.unpaired_surrogate())) {
            Ok('\n') => out.push_str("\\n"),
            Ok(plain) if backslashed.contains(&plain) => out.extend(['\\', plain]),
            Ok(plain) if !plain.is_control() => out.push(plain),
            other => _ = write!(out, "\\u{:04x}", other.map_or_else(|unit| unit, u32::from)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_and_astral_characters_take_their_modified_form() {
        let text = to_mutf8("a\0é🐼".as_bytes());
        assert_eq!(&*text, b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb0\xbc");
        assert_eq!(to_str(&text), "a\0é🐼");
    }

    #[test]
    fn quoting_keeps_lone_surrogates_and_escapes_controls() {
        assert_eq!(quote(b"\xed\xa0\x80 \"\x1b\n"), r#""\ud800 \"\u001b\n""#);
    }

    #[test]
    fn order_is_by_utf16_units() {
        assert_eq!(compare("🐼".as_bytes(), "\u{ffff}".as_bytes()), Ordering::Less);
    }

    #[test]
    fn a_zero_or_an_astral_character_is_respelled_wherever_it_stands() {
        for (before, after) in (0..18).flat_map(|before| (0..18).map(move |after| (before, after))) {
            let around = |middle: &[u8]| [&vec![b'a'; before][..], middle, &vec![b'b'; after]].concat();
            assert_eq!(to_mutf8(&around(&[0])), around(&[0xc0, 0x80]));
            assert_eq!(to_mutf8(&around("😀".as_bytes())), around(&[0xed, 0xa0, 0xbd, 0xed, 0xb8, 0x80]));
        }
    }
}
