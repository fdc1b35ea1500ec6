//! What the static compiler reads when it imports a file. The VM does not read it.
//!
//! Version 0.1.0.7 has two layouts. In the first, the metadata holds no offsets. In the second it is *indexed*: a count,
//! then for each module the offsets of its package's name and of its own, and a size; then compressed data.

use std::collections::BTreeMap;
use std::ops::Range;

use super::bytes::Cursor;
use crate::error::{Error, Result};

/// Of a row of the index.
const ROW_SIZE: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct Metadata<'data> {
    pub bytes: &'data [u8],
    pub is_indexed: bool,
    /// The string items that the index names, by their offsets in the input.
    names: BTreeMap<u32, &'data [u8]>,
}

/// The number of rows, if the bytes can be indexed metadata.
pub fn index_rows(bytes: &[u8]) -> Option<usize> {
    let Some(&count) = bytes.first_chunk() else { return bytes.is_empty().then_some(0) };
    Some(u32::from_le_bytes(count) as usize).filter(|&rows| rows > 0 && rows <= (bytes.len() - 4) / ROW_SIZE)
}

impl<'data> Metadata<'data> {
    pub fn read(file: &'data [u8], span: Range<u32>, is_indexed: bool) -> Result<Self> {
        let bytes = &file[span.start as usize..span.end as usize];
        let (mut metadata, mut room) = (Self { bytes, is_indexed, names: BTreeMap::new() }, file.len());
        for (at, offset) in metadata.holes() {
            if metadata.names.contains_key(&offset) {
                continue;
            }
            let damaged =
                || Error::damaged(span.start as usize + at, "the metadata's index names no string of its own");
            let rest = file.get(offset as usize..).ok_or_else(damaged)?;
            let mut cursor = Cursor::new(rest, 0);
            cursor.text().map_err(|_| damaged())?;
            // Overlapping strings could make the output any size.
            room = room.checked_sub(cursor.at).ok_or_else(damaged)?;
            metadata.names.insert(offset, &rest[..cursor.at]);
        }
        Ok(metadata)
    }

    /// Where each offset is stored, and its value in the input.
    fn holes(&self) -> impl Iterator<Item = (usize, u32)> + use<'data> {
        let (bytes, rows) = (self.bytes, index_rows(self.bytes).filter(|_| self.is_indexed).unwrap_or(0));
        let places = (0..rows).flat_map(|row| [4, 8].map(|at| ROW_SIZE * row + at));
        places.map(move |at| (at, u32::from_le_bytes(*bytes[at..].first_chunk().expect("the rows fit"))))
    }

    /// Where the input has the strings of the index.
    pub fn name_spans(&self) -> impl Iterator<Item = Range<u32>> {
        self.names.iter().map(|(&offset, item)| offset..offset + item.len() as u32)
    }

    /// The size of what [`Self::encode`] returns.
    pub fn encoded_size(&self) -> usize {
        self.bytes.len() + self.names.values().map(|item| item.len()).sum::<usize>()
    }

    /// The metadata as it stands at `start`, followed by its own copy of each name.
    pub fn encode(&self, start: u32) -> Vec<u8> {
        let (mut out, mut moved) = (self.bytes.to_vec(), BTreeMap::new());
        for (&offset, item) in &self.names {
            moved.insert(offset, start + out.len() as u32);
            out.extend_from_slice(item);
        }
        self.holes().for_each(|(at, offset)| out[at..at + 4].copy_from_slice(&moved[&offset].to_le_bytes()));
        out
    }
}
