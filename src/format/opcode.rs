//! One encoding of an instruction, as a row of an opcode table gives it.
//!
//! A prefixed opcode is its two bytes in file order. Operands are packed little-endian, low bits first.

use super::{Flavour, Role};

const MAX_OPERANDS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    Unsigned,
    Signed,
    Float,
    /// A signed distance from the start of the instruction.
    Branch,
    /// An inline cache slot.
    Cache,
    RegisterIn,
    RegisterOut,
    RegisterInOut,
    Reference(Role),
}

impl OperandKind {
    pub fn is_register(self) -> bool {
        matches!(self, Self::RegisterIn | Self::RegisterOut | Self::RegisterInOut)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub kind: OperandKind,
    pub bits: u8,
    /// Counted from the start of the instruction.
    pub first_bit: u8,
}

impl Operand {
    /// The first byte of the operand, counted from the start of the instruction.
    pub fn at(self) -> usize {
        usize::from(self.first_bit / 8)
    }

    /// Signed operands and branches are sign-extended. Floats give their bits.
    pub fn read(self, instruction: &[u8]) -> i64 {
        let bytes = &instruction[self.at()..][..usize::from(self.bits.div_ceil(8))];
        let word = bytes.iter().rev().fold(0u64, |word, &byte| word << 8 | u64::from(byte));
        let unused = 64 - self.bits;
        let high = word >> (self.first_bit % 8) << unused;
        match self.kind {
            OperandKind::Signed | OperandKind::Branch => high as i64 >> unused,
            _ => (high >> unused) as i64,
        }
    }
}

bitflags::bitflags! {
    /// The table's accumulator column and those of its properties that matter to a linker.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        const READS_ACCUMULATOR = 1;
        const WRITES_ACCUMULATOR = 1 << 1;
        const JUMP = 1 << 2;
        const CONDITIONAL = 1 << 3;
        const RETURN = 1 << 4;
        /// Always throws.
        const THROW = 1 << 5;
        const ONE_SLOT = 1 << 6;
        const TWO_SLOTS = 1 << 7;
        /// There is no form with a 16-bit cache slot.
        const NARROW_CACHE_ONLY = 1 << 8;
        /// The last register starts a range whose length is the last unsigned operand.
        const RANGE = 1 << 9;
        /// The same, with one more register than that operand says.
        const RANGE_PLUS_ONE = 1 << 10;
        const NO_SIDE_EFFECT = 1 << 11;
        /// Holds a literal array in a plain number, where no reader can follow it.
        const HIDES_LITERAL = 1 << 12;
    }
}

impl Traits {
    fn parse(mnemonic: &str, accumulator: &str, properties: &str) -> Self {
        let named = [accumulator].into_iter().chain(fields(properties, b',')).map(|name| match name {
            "in" => Self::READS_ACCUMULATOR,
            "out" => Self::WRITES_ACCUMULATOR,
            "inout" => Self::READS_ACCUMULATOR | Self::WRITES_ACCUMULATOR,
            "jump" => Self::JUMP,
            "conditional" | "conditional_throw" => Self::CONDITIONAL,
            "return" => Self::RETURN,
            "one_slot" => Self::ONE_SLOT,
            "two_slot" => Self::TWO_SLOTS,
            "eight_bit_ic" => Self::NARROW_CACHE_ONLY,
            "range_0" => Self::RANGE,
            "range_1" => Self::RANGE_PLUS_ONE,
            "no_side_effect" => Self::NO_SIDE_EFFECT,
            _ => Self::empty(),
        });
        let mut traits: Self = named.collect();
        traits.set(Self::THROW, mnemonic.starts_with("throw") && !traits.contains(Self::CONDITIONAL));
        let takes_buffer = mnemonic.ends_with("withbuffer") || mnemonic.ends_with("havingmethod");
        traits.set(Self::HIDES_LITERAL, takes_buffer && mnemonic.starts_with("deprecated."));
        traits
    }
}

/// One encoding of an instruction. Several may have the same mnemonic.
#[derive(Debug)]
pub struct Opcode {
    /// With a prefix, that is the high byte.
    pub code: u16,
    pub mnemonic: &'static str,
    pub size: u8,
    pub traits: Traits,
    operands: [Operand; MAX_OPERANDS],
    operand_count: u8,
    pub(super) position: u16,
}

impl Opcode {
    pub(super) fn parse(flavour: Flavour, row: &'static str) -> Option<Self> {
        let mut columns = fields(row, b'\t');
        let [code, mnemonic, operands, accumulator, properties] = std::array::from_fn(|_| columns.next().unwrap_or(""));
        let unused = Operand { kind: OperandKind::Unsigned, bits: 0, first_bit: 0 };
        let mut opcode = Self {
            // The prefix alone, until the set numbers its opcodes.
            code: if code.len() == 4 { u16::from_str_radix(&code[..2], 16).ok()? << 8 } else { 0 },
            mnemonic,
            size: 0,
            traits: Traits::parse(mnemonic, accumulator, properties),
            operands: [unused; MAX_OPERANDS],
            operand_count: 0,
            position: 0,
        };
        let mut first_bit = 4 * code.len() as u8;
        for (name, bits) in fields(operands, b' ').filter_map(|operand| operand.split_once([':'])) {
            let bits = bits.parse().ok()?;
            let kind = match name {
                "u" if opcode.operand_count == 0 && opcode.cache_slots() > 0 => OperandKind::Cache,
                "u" => OperandKind::Unsigned,
                "i" => OperandKind::Signed,
                "f" => OperandKind::Float,
                "branch" => OperandKind::Branch,
                "v-in" => OperandKind::RegisterIn,
                "v-out" => OperandKind::RegisterOut,
                "v-inout" => OperandKind::RegisterInOut,
                id => OperandKind::Reference(operand_role(flavour, mnemonic, id, bits)?),
            };
            opcode.operands[usize::from(opcode.operand_count)] = Operand { kind, bits, first_bit };
            opcode.operand_count += 1;
            first_bit += bits;
        }
        opcode.size = first_bit / 8;
        Some(opcode)
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands[..self.operand_count.into()]
    }

    /// Its place in [`Isa::opcodes`].
    pub fn position(&self) -> usize {
        self.position.into()
    }

    /// The operands that name items, with their roles.
    pub fn references(&self) -> impl Iterator<Item = (Operand, Role)> {
        self.operands().iter().filter_map(|&operand| match operand.kind {
            OperandKind::Reference(role) => Some((operand, role)),
            _ => None,
        })
    }

    /// How many inline cache slots the instruction takes, from its `Cache` operand up.
    pub fn cache_slots(&self) -> u32 {
        u32::from(self.traits.contains(Traits::ONE_SLOT)) + 2 * u32::from(self.traits.contains(Traits::TWO_SLOTS))
    }

    /// Whether the next instruction can run after this one.
    pub fn falls_through(&self) -> bool {
        self.traits.contains(Traits::CONDITIONAL)
            || !self.traits.intersects(Traits::JUMP | Traits::RETURN | Traits::THROW)
    }
}

fn operand_role(flavour: Flavour, mnemonic: &str, id: &str, bits: u8) -> Option<Role> {
    Some(match (flavour, id, bits) {
        (Flavour::Dynamic, "string", 16) => Role::StringOperand,
        (Flavour::Dynamic, "string", 32) => Role::WideStringOperand,
        (Flavour::Dynamic, "method", 16) if mnemonic.contains("class") => Role::ConstructorOperand,
        (Flavour::Dynamic, "literalarray", 16) => match mnemonic {
            "createarraywithbuffer" => Role::ArrayOperand,
            "createobjectwithbuffer" => Role::ObjectOperand,
            "newlexenvwithname" | "wide.newlexenvwithname" => Role::ScopeOperand,
            _ => Role::ClassBufferOperand,
        },
        (_, "method", 16) => Role::MethodOperand,
        (Flavour::Static, "string", 32) => Role::StringValue,
        (Flavour::Static, "literalarray", 16) => Role::ConstantOperand,
        (Flavour::Static, "type", 16) => Role::TypeOperand,
        (Flavour::Static, "field", 16) => Role::FieldOperand,
        (Flavour::Static, "field", 32) => Role::WideFieldOperand,
        _ => return None,
    })
}

/// Like `str::split`, but several times quicker for such short fields. Every run parses a table.
fn fields(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut start = 0;
    text.as_bytes().split(move |&byte| byte == separator).map(move |field| {
        start += field.len() + 1;
        &text[start - 1 - field.len()..start - 1]
    })
}
