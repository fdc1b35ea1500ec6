//! Instruction sets. Each comes from one table, `opcodes-*.tsv`, and nothing else knows opcode numbers.
//!
//! The static table serves several sets: each takes its own rows and numbers them in order within each prefix, as
//! upstream does. The numbers shown there are the newest set's.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

pub use super::opcode::{Opcode, Operand, OperandKind, Traits};
use super::{Flavour, Role, Version};

/// No instruction set has a one-byte opcode from here up, except as a prefix.
const FIRST_PREFIX: usize = 0xeb;
const ROWS: usize = 257 - FIRST_PREFIX;

static DYNAMIC: LazyLock<Isa> = LazyLock::new(|| Isa::parse(None, include_str!("opcodes-dynamic.tsv")));

/// A static instruction set, by the release of OpenHarmony that introduced it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum InstructionSet {
    /// Releases 4.1 to 5.1
    #[value(name = "5.0")]
    Release5,
    /// Releases 6.0 and 6.1
    #[value(name = "6.0")]
    Release6,
    /// Release 7.0 Beta1, and builds before June 2026
    #[value(name = "7.0-beta1")]
    Release7Beta,
    /// Release 7.0
    #[value(name = "7.0")]
    Release7,
}

impl InstructionSet {
    /// The sets that a static version may have, newest first.
    pub(crate) fn of(version: Version) -> &'static [Self] {
        match version {
            Version::FIRST_STATIC => &[Self::Release6, Self::Release5],
            Version::STATIC_WITH_EXPORTS => &[Self::Release6],
            _ => &[Self::Release7, Self::Release7Beta],
        }
    }

    pub(crate) fn isa(self) -> &'static Isa {
        static PARSED: [OnceLock<Isa>; 4] = [const { OnceLock::new() }; 4];
        PARSED[self as usize].get_or_init(|| Isa::parse(Some(self), include_str!("opcodes-static.tsv")))
    }

    /// For each opcode of this set, by [`Opcode::position`], the same instruction in `other`.
    pub(crate) fn counterparts_in(self, other: Self) -> &'static [Option<&'static Opcode>] {
        static FOUND: [OnceLock<Vec<Option<&Opcode>>>; 16] = [const { OnceLock::new() }; 16];
        let find = |opcode: &Opcode| {
            let mut all = other.isa().opcodes.iter();
            all.find(|other| other.mnemonic == opcode.mnemonic && other.operands() == opcode.operands())
        };
        FOUND[4 * self as usize + other as usize].get_or_init(|| self.isa().opcodes.iter().map(find).collect())
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(clap::ValueEnum::to_possible_value(self).expect("no set is hidden").get_name())
    }
}

/// What the reader's inner loop needs to know of an opcode.
#[derive(Clone, Copy)]
#[repr(align(4))]
pub struct Stride {
    pub size: u8,
    /// Whether it has references, or is unknown.
    pub needs_look: bool,
    /// Where its only reference starts, which ends within 8 bytes. If this is 0, ask [`Isa::opcode_at`].
    pub reference_at: u8,
    pub role: Role,
}

pub struct Strides([Stride; ROWS * 256]);

impl Strides {
    /// Of the instruction that starts with these bytes.
    #[inline(always)]
    pub fn of(&self, first: u8, second: u8) -> Stride {
        self.0[cell(first, second)]
    }
}

/// An opcode's place in tables that have a row for one-byte opcodes, and then one for each prefix.
#[inline(always)]
fn cell(first: u8, second: u8) -> usize {
    let (first, second) = (usize::from(first), usize::from(second));
    std::hint::select_unpredictable(first < FIRST_PREFIX, first, (first.wrapping_sub(FIRST_PREFIX - 1) << 8) | second)
}

pub struct Isa {
    /// `None` for the dynamic one.
    pub set: Option<InstructionSet>,
    opcodes: Vec<Opcode>,
    /// Positions in `opcodes`, by [`cell`].
    positions: Vec<u16>,
    strides: Box<Strides>,
}

impl Isa {
    pub fn dynamic() -> &'static Self {
        &DYNAMIC
    }

    fn parse(set: Option<InstructionSet>, table: &'static str) -> Self {
        let (flavour, name) = set.map_or((Flavour::Dynamic, None), |set| (Flavour::Static, Some(set.to_string())));
        let is_in_set = |row: &&str| {
            let mut sets = row.rsplit('\t').next().unwrap_or("").split(' ');
            name.as_ref().is_none_or(|name| sets.any(|set| set == "-" || set == name))
        };
        let rows = table.lines().skip(1).filter(is_in_set);
        let mut opcodes: Vec<_> = rows.map(|row| Opcode::parse(flavour, row).expect("the table is built in")).collect();
        for same_prefix in opcodes.chunk_by_mut(|a, b| a.code == b.code) {
            (0..).zip(same_prefix).for_each(|(number, opcode)| opcode.code |= number);
        }
        (0..).zip(&mut opcodes).for_each(|(position, opcode)| opcode.position = position);
        let mut positions = vec![u16::MAX; ROWS * 256];
        let unknown = Stride { size: 1, needs_look: true, reference_at: 0, role: Role::StringOperand };
        let mut strides = Box::new(Strides([unknown; ROWS * 256]));
        for opcode in &opcodes {
            let cell = match opcode.code.to_be_bytes() {
                [0, only] => cell(only, 0),
                [prefix, last] => cell(prefix, last),
            };
            positions[cell] = opcode.position;
            let (mut references, size) = (opcode.references(), opcode.size);
            strides.0[cell] = match (references.next(), references.next()) {
                (None, _) => Stride { size, needs_look: opcode.traits.contains(Traits::HIDES_LITERAL), ..unknown },
                (Some((operand, role)), None) if operand.at() <= 4 => {
                    Stride { size, reference_at: operand.at() as u8, role, ..unknown }
                }
                _ => Stride { size, ..unknown },
            };
        }
        Self { set, opcodes, positions, strides }
    }

    pub fn strides(&self) -> &Strides {
        &self.strides
    }

    /// Every encoding, in the order of the table.
    pub fn opcodes(&self) -> &[Opcode] {
        &self.opcodes
    }

    /// The opcode that starts `code`, if it is one and the whole instruction is there.
    #[inline]
    pub fn opcode_at(&self, code: &[u8]) -> Option<&Opcode> {
        let position = self.positions[cell(*code.first()?, code.get(1).copied().unwrap_or(u8::MAX))];
        self.opcodes.get(usize::from(position)).filter(|opcode| usize::from(opcode.size) <= code.len())
    }
}

impl fmt::Debug for Isa {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Isa({} opcodes)", self.opcodes.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_definition_names_a_constructor_and_a_buffer() {
        let opcode = Isa::dynamic().opcode_at(&[0x35, 0, 1, 0, 2, 0, 0, 0, 0]).unwrap();
        let references: Vec<_> = opcode.references().map(|(operand, role)| (operand.at(), role)).collect();
        assert_eq!(references, [(2, Role::ConstructorOperand), (4, Role::ClassBufferOperand)]);
    }

    #[test]
    fn numbering_in_order_gives_the_numbers_that_the_tables_show() {
        let tables = [
            (Isa::dynamic(), include_str!("opcodes-dynamic.tsv")),
            (InstructionSet::Release7.isa(), include_str!("opcodes-static.tsv")),
        ];
        for (isa, table) in tables {
            let shown = table.lines().filter_map(|row| u16::from_str_radix(row.split('\t').next()?, 16).ok());
            assert!(shown.eq(isa.opcodes().iter().map(|opcode| opcode.code)));
        }
    }

    #[test]
    fn each_static_set_has_its_own_numbers() {
        use InstructionSet::*;
        let code =
            |set: InstructionSet, mnemonic| set.isa().opcodes().iter().find(|o| o.mnemonic == mnemonic).unwrap().code;
        let sets = [Release5, Release6, Release7Beta, Release7];
        assert_eq!(sets.map(|set| code(set, "ets.equals")), [0xff0f, 0xff0c, 0xff03, 0xff0c]);
        assert_eq!(sets.map(|set| code(set, "mul2v")), [0xaa, 0xaa, 0xab, 0xab]);
    }

    #[test]
    fn operands_are_packed_low_bits_first() {
        let values = |code: &[u8]| -> Vec<_> {
            Isa::dynamic().opcode_at(code).unwrap().operands().iter().map(|operand| operand.read(code)).collect()
        };
        assert_eq!(values(&[0x44, 0x21]), [1, 2]);
        assert_eq!(values(&[0x4e, 0xfe, 0xff]), [-2]);
        assert_eq!(values(&[0xfd, 0x0c, 1, 1, 2, 0]), [257, 2]);
    }

    #[test]
    fn unknown_and_cut_instructions_are_not_opcodes() {
        for code in [&[0xea][..], &[0xfb], &[0xfb, 0xff], &[0x62, 1, 2]] {
            assert!(Isa::dynamic().opcode_at(code).is_none());
        }
    }
}
