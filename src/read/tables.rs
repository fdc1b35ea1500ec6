//! All of a file's tables under one numbering, so that a slot and its region fit in one word.

use crate::error::{Error, Result};
use crate::format::header::{Header, Index};
use crate::format::{Form, Table};

/// One table.
#[derive(Clone, Copy)]
pub struct Span {
    /// Its first entry.
    pub first: u32,
    pub len: u32,
    offset: u32,
}

impl Span {
    /// The entry that a slot names. `at` is where the slot's number is stored.
    #[inline]
    pub fn entry(self, slot: u32, at: usize) -> Result<u32> {
        if slot >= self.len {
            return Err(Error::damaged(at, format_args!("index {slot} lies outside its table of {}", self.len)));
        }
        Ok(self.first + slot)
    }

    /// Where one of its entries is stored.
    #[inline]
    pub fn position(self, entry: u32) -> usize {
        self.offset as usize + 4 * (entry - self.first) as usize
    }

    #[inline]
    pub fn contents(self, file: &[u8]) -> impl Iterator<Item = u32> {
        Index { count: self.len, offset: self.offset }.entries(file)
    }

    /// The offset or type code in one of its entries.
    #[inline]
    pub fn content(self, file: &[u8], entry: u32) -> u32 {
        u32::from_le_bytes(
            *file[self.position(entry)..].first_chunk().expect("the header's tables lie inside the file"),
        )
    }
}

pub struct Tables {
    /// The line programs, the literals, and then four for each region.
    pub spans: Vec<Span>,
    pub len: usize,
}

impl Tables {
    pub fn new(header: &Header) -> Result<Self> {
        let of_regions = header.regions.iter().flat_map(|region| region.tables);
        let mut len = 0;
        let number = |index: Index| {
            let span = Span { first: len as u32, len: index.len() as u32, offset: index.offset };
            len += index.len();
            span
        };
        let spans = [header.programs, header.literals].into_iter().chain(of_regions).map(number).collect();
        if len > header.file_size as usize / 4 {
            return Err(Error::damaged(header.region_index.offset as usize, "the index tables overlap"));
        }
        Ok(Self { spans, len })
    }

    /// The table that references of this form go through. Offsets get one that takes any number as it is.
    #[inline]
    pub fn span(&self, form: Form, region: usize) -> Span {
        match form {
            Form::Offset => Span { first: 0, len: u32::MAX, offset: 0 },
            Form::ProgramIndex => self.spans[0],
            Form::LiteralIndex => self.spans[1],
            _ => self.spans[2 + 4 * region + form.table().unwrap_or(Table::Types) as usize],
        }
    }

    /// The table that has this entry.
    pub fn holder(&self, entry: u32) -> Span {
        self.spans[self.spans.partition_point(|span| span.first + span.len <= entry)]
    }
}
