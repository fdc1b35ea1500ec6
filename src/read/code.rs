//! Finds the code items, and has them scanned in parallel. Code is half of a typical file.

use rayon::prelude::*;

use super::scan::{Batch, Scanner};
use super::{File, SPARE_BUDGET, charge, dialect};
use crate::error::{Error, Result};
use crate::format::bytes::Cursor;
use crate::format::code::Code;
use crate::format::{InstructionSet, Isa};
use crate::graph::{Edge, Item, ItemId};

/// Enough bytes of code to be worth a task, and few enough for the cache.
const BATCH: u32 = 128 << 10;

/// A method that has code.
#[derive(Clone, Copy)]
pub struct Owner {
    pub code_offset: u32,
    pub region: u32,
    /// The place of its `Role::Code` edge.
    pub edge: u32,
}

impl Owner {
    /// Old compilers share code. Its slots mean the same to two owners only inside one region.
    fn shares_with(&self, other: &Self) -> bool {
        (self.code_offset, self.region) == (other.code_offset, other.region)
    }
}

pub struct Scanned {
    pub isa: &'static Isa,
    /// In the order of their code.
    owners: Vec<Owner>,
    pub batches: Vec<Batch>,
}

impl Scanned {
    /// Points the owners among `edges` at their code, whose ids will start at `first_id`, and appends the edges of the
    /// code. Returns its items, in batches.
    pub fn move_edges(self, edges: &mut Vec<Edge>, first_id: u32) -> Vec<Vec<Item>> {
        for (sharers, id) in self.owners.chunk_by(Owner::shares_with).zip(first_id..) {
            sharers.iter().for_each(|owner| edges[owner.edge as usize].target = ItemId(id));
        }
        let append = |mut batch: Batch| {
            batch.items.iter_mut().for_each(|item| *item = item.after_edges(edges.len()));
            edges.extend(batch.edges);
            batch.items
        };
        self.batches.into_iter().map(append).collect()
    }
}

pub fn scan(file: &File, mut owners: Vec<Owner>, hint: Option<InstructionSet>) -> Result<Scanned> {
    // They are in file order, and so in order of region.
    radsort::sort_by_key(&mut owners, |owner| owner.code_offset);
    let items = bound(file, &owners)?;
    let isa =
        if file.format.is_dynamic() { file.format.isa } else { dialect::instruction_set(file, &items, hint)?.isa() };
    let batches: Vec<_> = items.chunk_by(|a, b| a.start / BATCH == b.start / BATCH).collect();
    let batches: Vec<_> = batches.into_par_iter().map_init(|| Scanner::new(file, isa), Scanner::scan).collect();
    // Collected in order, so that the same fault is reported whatever the threads do.
    Ok(Scanned { isa, owners, batches: batches.into_iter().collect::<Result<_>>()? })
}

/// A code item to scan. It must end before the next one starts, which keeps the scan linear.
#[derive(Clone, Copy)]
pub struct Bounded {
    pub start: u32,
    limit: u32,
    pub region: u32,
}

impl Bounded {
    #[inline(always)]
    pub fn read<'data>(self, file: &File<'data>) -> Result<Code<'data>> {
        Code::read(Cursor::new(&file.data[..self.limit as usize], self.start as usize))
    }
}

/// `owners` is sorted.
fn bound(file: &File, owners: &[Owner]) -> Result<Vec<Bounded>> {
    let mut budget = 2 * file.data.len() + SPARE_BUDGET;
    let mut items = Vec::with_capacity(owners.len());
    let mut limit = file.data.len() as u32;
    for sharers in owners.chunk_by(|a, b| a.code_offset == b.code_offset).rev() {
        let start = sharers[0].code_offset;
        if start <= file.header.size() || start >= limit {
            return Err(Error::damaged(start as usize, "a method's code lies outside the file's items"));
        }
        for (copies, in_region) in sharers.chunk_by(Owner::shares_with).rev().enumerate() {
            let item = Bounded { start, limit, region: in_region[0].region };
            if copies > 0 {
                charge(&mut budget, start as usize, item.read(file)?.try_blocks()?.1 - start as usize)?;
            }
            items.push(item);
        }
        limit = start;
    }
    items.reverse();
    Ok(items)
}
