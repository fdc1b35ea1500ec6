//! A set of file offsets that numbers its members in file order, without hashing or sorting.
//!
//! It is a bitmap, of which only the pages that have members exist: each kind of item fills a small part of a file.

const PAGE: usize = 4096;
const BITS: usize = u64::BITS as usize;
const WORDS: usize = PAGE / BITS;

#[derive(Default)]
pub struct OffsetSet {
    /// For each page of the file, its block. Pages without members share the first, which stays empty.
    pages: Vec<u32>,
    blocks: Vec<[u64; WORDS]>,
}

/// An [`OffsetSet`] that is complete.
pub struct Numbered {
    set: OffsetSet,
    /// How many members lie before each word.
    before: Vec<[u32; WORDS]>,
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
        self.blocks.push([0; WORDS]);
        self.blocks.len() as u32 - 1
    }

    /// The block and the word that hold an offset's bit.
    #[inline(always)]
    fn locate(&self, offset: u32) -> (usize, usize) {
        (self.pages[offset as usize / PAGE] as usize, offset as usize / BITS % WORDS)
    }

    /// Tells whether the offset is new. It must lie inside the file.
    #[inline(always)]
    pub fn insert(&mut self, offset: u32) -> bool {
        let (mut block, word) = self.locate(offset);
        if block == 0 {
            block = self.add_block() as usize;
            self.pages[offset as usize / PAGE] = block as u32;
        }
        let (bits, bit) = (&mut self.blocks[block][word], 1 << (offset % u64::BITS));
        std::mem::replace(bits, *bits | bit) & bit == 0
    }

    #[inline(always)]
    pub fn contains(&self, offset: u32) -> bool {
        let (block, word) = self.locate(offset);
        self.blocks[block][word] >> (offset % u64::BITS) & 1 == 1
    }

    pub fn number(self) -> Numbered {
        let (mut before, mut len) = (vec![[0; WORDS]; self.blocks.len()], 0);
        for block in self.pages.iter().map(|&block| block as usize).filter(|&block| block != 0) {
            for (before, bits) in before[block].iter_mut().zip(self.blocks[block]) {
                (*before, len) = (len, len + bits.count_ones());
            }
        }
        Numbered { set: self, before, len: len as usize }
    }
}

impl Numbered {
    /// How many members are smaller, if the offset is one. It must lie inside the file.
    #[inline(always)]
    pub fn rank(&self, offset: u32) -> Option<u32> {
        let (block, word) = self.set.locate(offset);
        let at_top = self.set.blocks[block][word] << (!offset % u64::BITS);
        (at_top.cast_signed() < 0).then(|| self.before[block][word] + at_top.count_ones() - 1)
    }

    /// The members, ascending.
    pub fn offsets(&self) -> Vec<u32> {
        let mut offsets = Vec::with_capacity(self.len + 1);
        for (page, &block) in (0..).step_by(PAGE).zip(&self.set.pages).filter(|(_, block)| **block != 0) {
            for (start, mut bits) in (page..).step_by(BITS).zip(self.set.blocks[block as usize]) {
                while bits != 0 {
                    offsets.push(start + bits.trailing_zeros());
                    bits &= bits - 1;
                }
            }
        }
        offsets
    }
}
