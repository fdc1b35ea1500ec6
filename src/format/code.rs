//! Code items: a head, the instructions, then the try blocks.

use std::ops::Range;

use super::bytes::Cursor;
use super::isa::{Isa, Opcode, Operand, OperandKind, Traits};
use crate::error::Result;

/// A code item, decoded as far as its instructions.
#[derive(Clone, Copy)]
pub struct Code<'data> {
    /// Without the arguments, which follow them.
    pub registers: u32,
    pub arguments: u32,
    /// The size of the head: the position of pc 0 in the item.
    pub head_size: usize,
    pub body: &'data [u8],
    try_count: u32,
    tries: Cursor<'data>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TryBlock {
    pub pcs: Range<u32>,
    /// In the order in which the VM tries them.
    pub catches: Vec<Catch>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Catch {
    /// Where the type is stored, counted like the cursor that the item was read from.
    pub type_at: usize,
    /// 0 catches everything. Otherwise it is a slot of the type table, plus 1.
    pub type_number: u32,
    pub handler: Range<u32>,
}

impl<'data> Code<'data> {
    #[inline(always)]
    pub fn read(mut cursor: Cursor<'data>) -> Result<Self> {
        let start = cursor.at;
        let (registers, arguments, size, try_count) = (cursor.uleb()?, cursor.uleb()?, cursor.uleb()?, cursor.uleb()?);
        let head_size = cursor.at - start;
        let body = cursor.take(size as usize)?;
        Ok(Self { registers, arguments, head_size, body, try_count, tries: cursor })
    }

    pub fn has_tries(&self) -> bool {
        self.try_count != 0
    }

    /// The try blocks, and the position at which the item ends.
    #[inline]
    pub fn try_blocks(&self) -> Result<(Vec<TryBlock>, usize)> {
        if self.has_tries() { self.read_try_blocks() } else { Ok((Vec::new(), self.tries.at)) }
    }

    fn read_try_blocks(&self) -> Result<(Vec<TryBlock>, usize)> {
        let mut cursor = self.tries;
        let range = |cursor: &mut Cursor| -> Result<_> {
            let start = cursor.uleb()?;
            Ok(start..start.saturating_add(cursor.uleb()?))
        };
        let mut blocks = Vec::new();
        for _ in 0..self.try_count {
            let pcs = range(&mut cursor)?;
            let catches = (0..cursor.uleb()?)
                .map(|_| Ok(Catch { type_at: cursor.at, type_number: cursor.uleb()?, handler: range(&mut cursor)? }));
            blocks.push(TryBlock { pcs, catches: catches.collect::<Result<_>>()? });
        }
        Ok((blocks, cursor.at))
    }

    /// Ends early at bytes that are no instruction, which the reader has refused by then.
    pub fn instructions(&self, isa: &'static Isa) -> impl Iterator<Item = Instruction<'data>> + use<'data> {
        let (body, mut pc) = (self.body, 0);
        std::iter::from_fn(move || {
            let opcode = isa.opcode_at(&body[pc..])?;
            let instruction = Instruction { pc: pc as u32, opcode, bytes: &body[pc..][..opcode.size.into()] };
            pc += instruction.bytes.len();
            Some(instruction)
        })
    }
}

/// An instruction as it is stored. What its reference operands name is in the item's edges, in the same order.
#[derive(Clone, Copy)]
pub struct Instruction<'data> {
    pub pc: u32,
    pub opcode: &'static Opcode,
    pub bytes: &'data [u8],
}

impl Instruction<'_> {
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = (Operand, i64)> {
        self.opcode.operands().iter().map(|&operand| (operand, operand.read(self.bytes)))
    }

    /// The value of the last operand of this kind.
    pub fn operand(&self, kind: OperandKind) -> Option<i64> {
        let operand = self.opcode.operands().iter().rfind(|operand| operand.kind == kind)?;
        Some(operand.read(self.bytes))
    }

    /// The pc that a jump goes to.
    pub fn destination(&self) -> Option<i64> {
        self.operand(OperandKind::Branch).map(|distance| i64::from(self.pc) + distance)
    }

    /// The registers that a dynamic range instruction reads, at the least.
    pub fn register_range(&self) -> Option<Range<i64>> {
        let traits = self.opcode.traits;
        if !traits.intersects(Traits::RANGE | Traits::RANGE_PLUS_ONE) {
            return None;
        }
        let first = self.operand(OperandKind::RegisterIn)?;
        Some(first..first + self.operand(OperandKind::Unsigned)? + i64::from(traits.contains(Traits::RANGE_PLUS_ONE)))
    }
}
