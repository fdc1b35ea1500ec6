//! Little-endian fields and LEB128 numbers.

use scroll::ctx::TryFromCtx;
use scroll::{Endian, LE, Pread, Sleb128, Uleb128};

use crate::error::{Error, Result};

/// A bounds-checked position in a file or an item.
#[derive(Clone, Copy)]
pub struct Cursor<'data> {
    pub data: &'data [u8],
    pub at: usize,
}

impl<'data> Cursor<'data> {
    pub fn new(data: &'data [u8], at: usize) -> Self {
        Self { data, at }
    }

    #[inline]
    fn field<T: TryFromCtx<'data, Endian, Error = scroll::Error>>(&mut self) -> Result<T> {
        self.data.gread_with(&mut self.at, LE).map_err(|_| past_end(self.at))
    }

    #[inline]
    pub fn u8(&mut self) -> Result<u8> {
        self.field()
    }

    #[inline]
    pub fn u16(&mut self) -> Result<u16> {
        self.field()
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.field()
    }

    #[inline(always)]
    pub fn uleb(&mut self) -> Result<u32> {
        let (value, size) = match self.data.get(self.at..) {
            Some(&[low @ 0..0x80, ..]) => (low.into(), 1),
            Some(&[low, high @ 0..0x80, ..]) => (u32::from(low & 0x7f) | u32::from(high) << 7, 2),
            Some(&[low, middle, high @ 0..0x80, ..]) => {
                (u32::from(low & 0x7f) | u32::from(middle & 0x7f) << 7 | u32::from(high) << 14, 3)
            }
            _ => long_uleb(self.data, self.at)?,
        };
        self.at += size;
        Ok(value)
    }

    pub fn sleb(&mut self) -> Result<i32> {
        let start = self.at;
        let value = Sleb128::read(self.data, &mut self.at).ok().filter(|_| self.at - start <= 5);
        // The VM keeps the low 32 bits, too.
        value.map(|value| value as i32).ok_or_else(|| bad_number(start))
    }

    /// An unsigned number of which only the low 32 bits count.
    pub fn wrapping_uleb(&mut self) -> Result<u32> {
        Uleb128::read(self.data, &mut self.at).map(|value| value as u32).map_err(|_| bad_number(self.at))
    }

    /// Passes over LEB128 numbers of at most five bytes.
    #[inline]
    pub fn skip_lebs(&mut self, mut count: u32) -> Result<()> {
        let mut continued = 0;
        while count > 0 {
            let continues = *self.data.get(self.at).filter(|_| continued < 5).ok_or_else(|| bad_number(self.at))? >> 7;
            (continued, count) = ((continued + 1) * continues, count + u32::from(continues) - 1);
            self.at += 1;
        }
        Ok(())
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'data [u8]> {
        let rest = self.data.get(self.at..);
        let bytes = rest.and_then(|rest| rest.get(..length)).ok_or_else(|| past_end(self.at))?;
        self.at += length;
        Ok(bytes)
    }

    /// A string item's text, without its length and its final zero.
    #[inline]
    pub fn text(&mut self) -> Result<&'data [u8]> {
        self.text_before(self.data.len())
    }

    /// The same, for a string that must end before `limit`.
    #[inline(always)]
    pub fn text_before(&mut self, limit: usize) -> Result<&'data [u8]> {
        let start = self.at;
        let units = (self.uleb()? >> 1) as usize;
        let (rest, room) = (&self.data[self.at..], limit.saturating_sub(self.at));
        let length = rest.first_chunk().and_then(first_zero).or_else(|| memchr::memchr(0, &rest[..room]));
        let text = length.filter(|&length| length < room).map(|length| &rest[..length]);
        // Only ASCII lengths are checked exactly: compilers disagree on how to count the others.
        match text.filter(|text| text.len() == units || (text.len() > units && !text.is_ascii())) {
            Some(text) => {
                self.at += text.len() + 1;
                Ok(text)
            }
            None => Err(Error::damaged(start, "a string should start here, but its length does not fit its text")),
        }
    }
}

/// Most strings are too short to be worth a call.
#[inline(always)]
fn first_zero(bytes: &[u8; 16]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let word = u128::from_le_bytes(*bytes);
    let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
    (zeros != 0).then(|| zeros.trailing_zeros() as usize / 8)
}

#[cold]
fn past_end(at: usize) -> Error {
    Error::damaged(at, "an item runs past the end of its data")
}

/// Returns the number and its size.
fn long_uleb(data: &[u8], start: usize) -> Result<(u32, usize)> {
    let mut end = start;
    let value = Uleb128::read(data, &mut end).ok().filter(|_| end - start <= 5);
    Ok((value.and_then(|value| u32::try_from(value).ok()).ok_or_else(|| bad_number(start))?, end - start))
}

#[cold]
fn bad_number(at: usize) -> Error {
    Error::damaged(at, "a LEB128 number is cut short or exceeds 32 bits")
}

/// The length of the LEB128 number that starts `bytes`.
#[inline]
pub fn leb_len(bytes: &[u8]) -> usize {
    bytes.iter().position(|&byte| byte < 0x80).map_or(bytes.len(), |last| last + 1)
}

#[inline]
pub fn uleb_size(value: u32) -> usize {
    (38 - (value | 1).leading_zeros() as usize) / 7
}

/// Where encoded bytes go: into a buffer, or into a count.
pub trait Sink {
    fn put(&mut self, bytes: &[u8]);
    fn put_uleb(&mut self, value: u32);

    fn put_u16(&mut self, value: u16) {
        self.put(&value.to_le_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.put(&value.to_le_bytes());
    }

    fn put_sleb(&mut self, mut value: i32) {
        while !(-0x40..0x40).contains(&value) {
            self.put(&[value as u8 | 0x80]);
            value >>= 7;
        }
        self.put(&[value as u8 & 0x7f]);
    }
}

impl Sink for Vec<u8> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline]
    fn put_uleb(&mut self, mut value: u32) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }
}

/// A sink that only measures.
#[derive(Default)]
pub struct Size(pub usize);

impl Sink for Size {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }

    #[inline]
    fn put_uleb(&mut self, value: u32) {
        self.0 += uleb_size(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leb128_numbers_survive_at_every_width() {
        for value in (0..32).flat_map(|bit| [(1u32 << bit) - 1, 1 << bit, u32::MAX << bit]) {
            let mut bytes = Vec::new();
            bytes.put_uleb(value);
            assert_eq!(bytes.len(), uleb_size(value));
            bytes.put_sleb(value as i32);
            assert_eq!(leb_len(&bytes), uleb_size(value));
            let mut cursor = Cursor::new(&bytes, 0);
            assert_eq!((cursor.uleb().unwrap(), cursor.sleb().unwrap()), (value, value as i32));
            assert_eq!(cursor.at, bytes.len());
        }
    }

    #[test]
    fn a_string_of_any_length_ends_at_its_first_zero_and_before_its_limit() {
        for length in 0..40 {
            let mut bytes = [&[2 * length + 1][..], &vec![1; length.into()], &[0], &[1; 20]].concat();
            let end = usize::from(length) + 2;
            assert_eq!(Cursor::new(&bytes, 0).text_before(end).unwrap(), vec![1; length.into()]);
            assert_eq!(Cursor::new(&bytes[..end], 0).text().unwrap().len(), usize::from(length));
            assert!(Cursor::new(&bytes, 0).text_before(end - 1).is_err());
            bytes[end - 2] = 0;
            assert!(length == 0 || Cursor::new(&bytes, 0).text().is_err());
        }
    }

    #[test]
    fn overlong_and_cut_numbers_are_refused() {
        assert!(Cursor::new(&[0x80, 0x80], 0).uleb().is_err());
        assert!(Cursor::new(&[0xff, 0xff, 0xff, 0xff, 0x7f], 0).uleb().is_err());
    }
}
