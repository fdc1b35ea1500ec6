//! A set of file offsets that numbers its members in file order, without hashing or sorting.
//!
//! It is a bitmap, of which only the pages that have members exist: each kind of item fills a small part of a file.

const PAGE: usize = 4096;
const BITS: usize = u32::BITS as usize;
const WORDS: usize = PAGE / BITS;

#[derive(Clone, Copy, Default)]
struct Word {
    bits: u32,
    /// How many members lie before it, once the set is numbered.
    before: u32,
}

#[derive(Default)]
pub struct OffsetSet {
    /// For each page of the file, its block. Pages without members share the first, which stays empty.
    pages: Vec<u32>,
    blocks: Vec<[Word; WORDS]>,
}

/// An [`OffsetSet`] that is complete.
pub struct Numbered {
    set: OffsetSet,
    pub len: usize,
}

impl OffsetSet {
    pub fn new(file_size: usize) -> Self {
        let mut set = Self { pages: vec![0; file_size / PAGE + 1], blocks: Vec::with_capacity(file_size / PAGE + 2) };
        set.add_block();
        set
    }

    #[cold]
    fn add_block(&mut self) -> u32 {
        self.blocks.push([Word::default(); WORDS]);
        self.blocks.len() as u32 - 1
    }

    /// Tells whether the offset is new. It must lie inside the file.
    #[inline(always)]
    pub fn insert(&mut self, offset: u32) -> bool {
        let offset = offset as usize;
        let mut block = self.pages[offset / PAGE];
        if block == 0 {
            block = self.add_block();
            self.pages[offset / PAGE] = block;
        }
        let (bits, bit) = (&mut self.blocks[block as usize][offset / BITS % WORDS].bits, 1 << (offset % BITS));
        std::mem::replace(bits, *bits | bit) & bit == 0
    }

    #[inline(always)]
    fn word(&self, offset: u32) -> Word {
        self.blocks[self.pages[offset as usize / PAGE] as usize][offset as usize / BITS % WORDS]
    }

    #[inline(always)]
    pub fn contains(&self, offset: u32) -> bool {
        self.word(offset).bits >> (offset % u32::BITS) & 1 == 1
    }

    pub fn number(mut self) -> Numbered {
        let mut len = 0;
        for &block in self.pages.iter().filter(|&&block| block != 0) {
            for word in &mut self.blocks[block as usize] {
                word.before = len;
                len += word.bits.count_ones();
            }
        }
        Numbered { set: self, len: len as usize }
    }
}

impl Numbered {
    /// How many members are smaller, if the offset is one. It must lie inside the file.
    #[inline(always)]
    pub fn rank(&self, offset: u32) -> Option<u32> {
        let word = self.set.word(offset);
        let at_top = word.bits << (!offset % u32::BITS);
        (at_top.cast_signed() < 0).then(|| word.before + at_top.count_ones() - 1)
    }

    /// The members, ascending.
    pub fn offsets(&self) -> Vec<u32> {
        let mut offsets = Vec::with_capacity(self.len + 1);
        for (page, &block) in (0..).step_by(PAGE).zip(&self.set.pages).filter(|(_, block)| **block != 0) {
            for (start, word) in (page..).step_by(BITS).zip(&self.set.blocks[block as usize]) {
                let mut bits = word.bits;
                while bits != 0 {
                    offsets.push(start + bits.trailing_zeros());
                    bits &= bits - 1;
                }
            }
        }
        offsets
    }
}
