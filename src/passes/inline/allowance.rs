//! Holds the output to the limit on growth.
//!
//! Choosing works with estimates, but sharing, line tables and page boundaries are known only once the output is laid
//! out. So that is measured, and if it is over the limit, the passes start again with a smaller budget.

use super::Options;
use crate::Pages;
use crate::profile::Marks;
use crate::startup::pages::PAGE;

/// The part of the limit that each attempt may spend. After the last, nothing is inlined.
const SHARES: [f64; 4] = [0.8, 0.4, 0.1, 0.0];

pub struct Allowance {
    size: i64,
    pages: Pages,
    growth: f64,
    has_profile: bool,
    attempt: usize,
}

impl Allowance {
    /// `size` and `pages` are those of the output if no pass ran.
    pub fn new(options: &Options, marks: &Marks, size: i64, pages: Pages) -> Self {
        let has_profile = !marks.hot.is_empty();
        let growth = if has_profile || options.cold { options.growth_share() } else { 0.0 };
        Self { size, pages, growth, has_profile: has_profile && !options.cold, attempt: 0 }
    }

    /// The bytes that this attempt may add.
    pub fn budget(&self) -> Option<i64> {
        // All that a profile adds is hot.
        let hot = if self.has_profile { i64::from(self.pages.later_launch) * i64::from(PAGE) } else { i64::MAX };
        SHARES.get(self.attempt).map(|share| (share * self.growth * self.size.min(hot) as f64) as i64)
    }

    pub fn allows_size(&self, size: i64) -> bool {
        self.allows(size, self.size)
    }

    pub fn allows_pages(&self, pages: Pages) -> bool {
        self.allows(pages.first_launch.into(), self.pages.first_launch.into())
            && self.allows(pages.later_launch.into(), self.pages.later_launch.into())
    }

    /// An attempt that inlines nothing always will do.
    fn allows(&self, new: i64, old: i64) -> bool {
        self.budget().is_none() || (new - old) as f64 <= self.growth * old as f64
    }

    /// Makes the next budget smaller.
    pub fn tighten(&mut self) {
        self.attempt = if self.budget() == Some(0) { SHARES.len() } else { self.attempt + 1 };
    }
}
