//! Which bytes start-up reads, by the model of [`crate::startup`].

use std::iter::Sum;
use std::ops::Range;

use crate::graph::Graph;
use crate::profile::Marks;
use crate::startup::Reads;
use crate::startup::pages::{self, AsRead, PAGE};

/// What one kind of launch reads, in 4 KiB pages. This is a model of file reads, not a time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Launch {
    /// The pages that hold a byte that is read.
    pub pages: u64,
    /// The pages that those bytes would fill if they lay together.
    pub floor: u64,
}

impl Sum for Launch {
    fn sum<I: Iterator<Item = Self>>(launches: I) -> Self {
        launches.fold(Self::default(), |a, b| Self { pages: a.pages + b.pages, floor: a.floor + b.floor })
    }
}

/// A bit for each byte of a file.
pub struct ByteSet(Vec<u64>);

impl ByteSet {
    /// The words that the span touches, each with its bits.
    fn masks(span: Range<u32>) -> impl Iterator<Item = (usize, u64)> {
        let (start, end) = (span.start as usize, span.end as usize);
        (start / 64..if start < end { end.div_ceil(64) } else { 0 }).map(move |word| {
            let (skipped, dropped) = (start.saturating_sub(word * 64), (word * 64 + 64).saturating_sub(end));
            (word, (u64::MAX << skipped) & (u64::MAX >> dropped))
        })
    }

    fn insert(&mut self, span: Range<u32>) {
        Self::masks(span).for_each(|(word, mask)| self.0[word] |= mask);
    }

    pub fn count(&self, span: Range<u32>) -> u32 {
        Self::masks(span).map(|(word, mask)| (self.0[word] & mask).count_ones()).sum()
    }

    pub fn launch(&self) -> Launch {
        let bytes: u64 = self.0.iter().map(|word| u64::from(word.count_ones())).sum();
        let pages = self.0.chunks(PAGE as usize / 64).filter(|page| page.iter().any(|&word| word != 0));
        Launch { pages: pages.count() as u64, floor: bytes.div_ceil(PAGE.into()) }
    }
}

pub struct Heat {
    /// What a first launch reads. That includes `later`.
    pub first: ByteSet,
    /// What every launch reads: the hot bytes.
    pub later: ByteSet,
}

impl Heat {
    /// `graph` is as it was read.
    pub fn new(graph: &Graph, marks: &Marks) -> Self {
        let placement = AsRead(&graph.sources[0].header);
        let mut later = ByteSet(vec![0; graph.sources[0].data.len().div_ceil(64)]);
        let mut first = ByteSet(later.0.clone());
        pages::for_each_span(graph, &placement, &Reads::new(graph, marks), |launch, span| {
            if launch == crate::startup::Launch::Every {
                later.insert(span.clone());
            }
            first.insert(span);
        });
        Self { first, later }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_spans_count_once_across_words_and_pages() {
        let mut set = ByteSet(vec![0; 200]);
        [3..3, 60..70, 64..128, 4095..4097].into_iter().for_each(|span| set.insert(span));
        assert_eq!([0..64, 0..12800, 127..129, 5..5].map(|span| set.count(span)), [4, 70, 1, 0]);
        assert_eq!(set.launch(), Launch { pages: 2, floor: 1 });
    }
}
