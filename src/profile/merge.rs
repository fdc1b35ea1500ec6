//! Combines the profiles of several runs.

use std::cmp::Reverse;

use super::{Line, Profile};

impl Profile {
    /// Combines runs. What more of them use comes first. Among names that equally many use, the one that is used
    /// earlier on average comes first.
    pub fn merge(runs: &[Self]) -> Self {
        let Some((first, others)) = runs.split_first() else { return Self::default() };
        let mut all = Self { files: Vec::new(), by_record: Default::default(), ..first.clone() };
        // For each name, how many runs use it, and the sum of its positions in them.
        let mut uses: Vec<_> = (0..first.len()).map(|position| (1, position)).collect();
        for run in others {
            for (position, line) in run.lines.iter().enumerate() {
                let known = all.add(line.kind, run.record_of(line), run.text(line.name), 0) as usize;
                uses.resize(all.len(), (0u32, 0));
                uses[known] = (uses[known].0 + 1, uses[known].1 + position);
            }
        }
        let mut order: Vec<_> = uses.into_iter().map(|(runs, positions)| (Reverse(runs), positions)).zip(0..).collect();
        order.sort();
        all.reorder(order.into_iter().map(|(_, line)| line));
        all
    }

    /// `order` holds each line's position once.
    fn reorder(&mut self, order: impl Iterator<Item = u32>) {
        let mut moved = vec![0; self.len()];
        let place = |(new, old): (u32, u32)| {
            moved[old as usize] = new;
            Line { number: new + 1, ..self.lines[old as usize] }
        };
        self.lines = (0..).zip(order).map(place).collect();
        let of_records =
            self.records.iter_mut().flat_map(|record| record.methods.numbers_mut().chain(&mut record.class_line));
        of_records.chain(self.string_index.numbers_mut()).for_each(|line| *line = moved[*line as usize]);
    }
}
