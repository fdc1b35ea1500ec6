//! Basic blocks and liveness.

use std::ops::Range;

use super::{Body, Editor, Instruction, Label, Node, Register};
use crate::format::isa::Traits;

/// A body's basic blocks, in the order of its nodes. Each lies wholly inside or outside each try block.
pub struct Flow {
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Block {
    /// Positions in [`Body::nodes`]. A block may hold no instruction.
    pub nodes: Range<usize>,
    /// The block that it runs on into.
    pub next: Option<usize>,
    /// The block that it jumps to.
    pub jump: Option<usize>,
    /// The blocks that catch what it throws.
    pub handlers: Vec<usize>,
}

impl Block {
    /// The blocks that can follow it, handlers included.
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.next.into_iter().chain(self.jump).chain(self.handlers.iter().copied())
    }
}

impl Flow {
    pub fn new(body: &Body) -> Self {
        let (mut blocks, mut by_label) = (vec![Block::default()], vec![0; body.labels as usize]);
        let mut last: Option<&Instruction> = None;
        for (position, node) in body.nodes.iter().enumerate() {
            let ends = |last: &&Instruction| {
                matches!(node, Node::Label(_)) || last.has(Traits::JUMP | Traits::RETURN | Traits::THROW)
            };
            if let Some(last) = last.take_if(|last| ends(last)) {
                let number = blocks.len();
                // To `ark_verifier`, only a plain `throw` ends a path. What the code after another reads must stay set.
                let seems_to_go_on = last.has(Traits::THROW) && last.mnemonic() != "throw";
                blocks[number - 1].next = (last.opcode.falls_through() || seems_to_go_on).then_some(number);
                blocks.push(Block { nodes: position..position, ..Block::default() });
            }
            let number = blocks.len() - 1;
            blocks[number].nodes.end += 1;
            match node {
                Node::Label(label) => by_label[label.0 as usize] = number,
                Node::Instruction(instruction) => {
                    // The label, until all are known.
                    blocks[number].jump = instruction.destination().map(|label| label.0 as usize);
                    last = Some(instruction);
                }
                Node::Debug(_) => {}
            }
        }
        blocks.iter_mut().for_each(|block| block.jump = block.jump.map(|label| by_label[label]));
        let block_at = |label: Label| by_label[label.0 as usize];
        for block in &body.tries {
            for covered in blocks.get_mut(block_at(block.covers.start)..block_at(block.covers.end)).unwrap_or_default()
            {
                covered.handlers.extend(block.handlers.iter().map(|handler| block_at(handler.code.start)));
            }
        }
        Self { blocks }
    }

    /// For each block, whether it can run again without the method being called again.
    pub fn in_loops(&self) -> Vec<bool> {
        // Tarjan's strongly connected components, without recursion.
        const DONE: usize = usize::MAX;
        let mut in_loop = vec![false; self.blocks.len()];
        if self.blocks.iter().enumerate().all(|(number, block)| block.successors().all(|next| next > number)) {
            return in_loop;
        }
        let (mut low, mut open) = (vec![0; self.blocks.len()], vec![0]);
        low[0] = 1;
        let mut path = vec![(0, 1, self.blocks[0].successors())];
        while let Some(&mut (block, depth, ref mut successors)) = path.last_mut() {
            match successors.next() {
                Some(next) if low[next] == 0 => {
                    open.push(next);
                    low[next] = open.len();
                    path.push((next, open.len(), self.blocks[next].successors()));
                }
                Some(next) => {
                    in_loop[block] |= next == block;
                    low[block] = low[block].min(low[next]);
                }
                None => {
                    path.pop();
                    if low[block] == depth {
                        let is_cycle = open.len() > depth;
                        for member in open.drain(depth - 1..) {
                            in_loop[member] |= is_cycle;
                            low[member] = DONE;
                        }
                    }
                    path.last().into_iter().for_each(|&(parent, ..)| low[parent] = low[parent].min(low[block]));
                }
            }
        }
        in_loop
    }
}

/// Some of a frame's registers, and perhaps its accumulator.
#[derive(Clone, Copy)]
pub struct RegisterSet<'a> {
    /// Bit 0 is the accumulator. The frame follows.
    words: &'a [u64],
    locals: u32,
}

impl RegisterSet<'_> {
    /// A local that was added after the set was made is not in it.
    #[inline]
    pub fn contains(self, register: Register) -> bool {
        let bit = register.number(self.locals) as usize + 1;
        (register.0 < self.locals || register.as_argument().is_some())
            && self.words.get(bit / 64).is_some_and(|word| word >> (bit % 64) & 1 != 0)
    }

    #[inline]
    pub fn has_accumulator(self) -> bool {
        self.words[0] & 1 != 0
    }
}

/// Which registers hold a value that may still be read. Any instruction of a try block counts as one that can throw,
/// so what its handlers read is live all through it.
pub struct Liveness {
    /// For each node, what is live before it.
    before: Vec<u64>,
    /// For each block, what is live at its end.
    at_end: Vec<u64>,
    width: usize,
    locals: u32,
}

impl Liveness {
    /// The most that the tables may take, in 64-bit words. Real methods need a small fraction.
    const MAX_WORDS: usize = 1 << 24;

    /// There is none for a method with both very many registers and very many instructions.
    pub fn new(editor: &Editor, body: &Body, flow: &Flow) -> Option<Self> {
        let width = (body.locals + body.arguments) as usize / 64 + 1;
        let table = |rows: usize| (rows * width <= Self::MAX_WORDS).then(|| vec![0; rows * width]);
        let (before, at_end) = (table(body.nodes.len() + 1)?, table(flow.blocks.len())?);
        let mut liveness = Self { before, at_end, width, locals: body.locals };
        let (mut live, mut caught) = (vec![0; width], vec![0; width]);
        let goes_back = flow.blocks.iter().enumerate().any(|(number, block)| block.successors().any(|to| to <= number));
        let mut is_first = true;
        loop {
            let mut changed = false;
            for (number, block) in flow.blocks.iter().enumerate().rev() {
                let at_start = |block: usize| &liveness.before[flow.blocks[block].nodes.start * width..][..width];
                caught.fill(0);
                block.handlers.iter().for_each(|&handler| unite(&mut caught, at_start(handler)));
                // A handler starts with the exception there.
                caught[0] &= !1;
                live.copy_from_slice(&caught);
                block.next.into_iter().chain(block.jump).for_each(|next| unite(&mut live, at_start(next)));
                let at_end = &mut liveness.at_end[number * width..][..width];
                if is_first || *at_end != *live || !block.handlers.is_empty() {
                    at_end.copy_from_slice(&live);
                    changed |= liveness.walk(editor, body, block, &mut live, &caught);
                }
            }
            if !changed || !goes_back {
                return Some(liveness);
            }
            is_first = false;
        }
    }

    /// Goes backwards through a block. Returns whether that changed what is live at its start.
    fn walk(&mut self, editor: &Editor, body: &Body, block: &Block, live: &mut [u64], caught: &[u64]) -> bool {
        let bit = |register: Register| register.number(body.locals) as usize + 1;
        let mut changed = false;
        for position in block.nodes.clone().rev() {
            if let Node::Instruction(instruction) = &body.nodes[position] {
                instruction.writes().map(bit).into_iter().for_each(|bit| live[bit / 64] &= !(1 << (bit % 64)));
                live[0] &= !u64::from(instruction.has(Traits::WRITES_ACCUMULATOR));
                live[0] |= u64::from(instruction.has(Traits::READS_ACCUMULATOR));
                let mut read = |register| live[bit(register) / 64] |= 1 << (bit(register) % 64);
                instruction.reads(&mut read);
                if editor.forms.of(instruction.opcode).reads_frame {
                    (0..body.arguments).map(Register::argument).for_each(read);
                }
                unite(live, caught);
            }
            changed = false;
            for (old, &new) in self.before[position * self.width..].iter_mut().zip(&*live) {
                changed |= std::mem::replace(old, new) != new;
            }
        }
        changed
    }

    /// What is live before the node at this position.
    #[inline]
    pub fn before(&self, node: usize) -> RegisterSet<'_> {
        RegisterSet { words: &self.before[node * self.width..][..self.width], locals: self.locals }
    }

    /// What is live after a node of the block with this number.
    #[inline]
    pub fn after(&self, flow: &Flow, block: usize, node: usize) -> RegisterSet<'_> {
        if node + 1 < flow.blocks[block].nodes.end {
            return self.before(node + 1);
        }
        RegisterSet { words: &self.at_end[block * self.width..][..self.width], locals: self.locals }
    }
}

#[inline]
fn unite(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
}
