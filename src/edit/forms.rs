//! What the editor derives from an instruction set's table, and making new instructions.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use super::{Editor, Instruction, Origin, Register, Signature, Type};
use crate::format::Isa;
use crate::format::flags::IS_STATIC;
use crate::format::isa::{Opcode, OperandKind, Traits};
use crate::graph::{Graph, ItemId};

/// Instructions that read the arguments from the frame without naming them.
const READ_THE_FRAME: [&str; 7] =
    ["getunmappedargs", "copyrestargs", "ldnewtarget", "ldfunction", "ldthis", "stthis", "supercall"];

/// What all encodings of a mnemonic have in common.
#[derive(Default)]
pub struct Family {
    /// Shortest first.
    pub encodings: Vec<&'static Opcode>,
    pub reads_frame: bool,
    pub span: Span,
}

/// How to tell the registers that an instruction reads.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Span {
    #[default]
    Named,
    /// A range: the first unsigned operand, plus this.
    Counted(u32),
    /// A static call, which reads as many as its callee has arguments.
    Call { is_range: bool },
}

pub struct Forms {
    families: Vec<Family>,
    by_mnemonic: HashMap<&'static str, u16>,
    by_position: Vec<u16>,
}

impl Forms {
    pub fn for_isa(isa: &'static Isa) -> &'static Self {
        static KNOWN: [OnceLock<Forms>; 5] = [const { OnceLock::new() }; 5];
        KNOWN[isa.set.map_or(0, |set| 1 + set as usize)].get_or_init(|| Self::new(isa))
    }

    fn new(isa: &'static Isa) -> Self {
        let by_mnemonic = HashMap::with_capacity(isa.opcodes().len());
        let mut forms = Self { families: Vec::new(), by_mnemonic, by_position: Vec::new() };
        for opcode in isa.opcodes() {
            let number = *forms.by_mnemonic.entry(opcode.mnemonic).or_insert_with(|| {
                let reads_frame = READ_THE_FRAME.iter().any(|part| opcode.mnemonic.contains(part));
                forms.families.push(Family { encodings: Vec::new(), reads_frame, span: span(opcode) });
                forms.families.len() as u16 - 1
            });
            forms.by_position.push(number);
            forms.families[usize::from(number)].encodings.push(opcode);
        }
        forms.families.iter_mut().for_each(|family| family.encodings.sort_by_key(|opcode| opcode.size));
        forms
    }

    #[inline]
    pub fn of(&self, opcode: &Opcode) -> &Family {
        &self.families[usize::from(self.by_position[opcode.position()])]
    }
}

fn span(opcode: &Opcode) -> Span {
    let name = opcode.mnemonic;
    let is_call = ["call.", "initobj", "ets.call."].iter().any(|start| name.starts_with(start)) || name == "call";
    match () {
        () if is_call => Span::Call { is_range: name.ends_with(".range") },
        // The receiver is not counted, whatever the table says.
        () if opcode.traits.contains(Traits::RANGE_PLUS_ONE) || name.starts_with("callthisrange") => Span::Counted(1),
        () if opcode.traits.contains(Traits::RANGE) || name.ends_with(".range") => Span::Counted(0),
        () => Span::Named,
    }
}

impl Editor {
    /// A new instruction. `operands` are in the table's order, without the cache slot. Make static calls with
    /// [`Self::call`].
    ///
    /// # Panics
    /// If the instruction set has no such mnemonic, or it takes another number of operands.
    pub fn op(&self, mnemonic: &str, operands: &[i64], origin: Origin) -> Instruction {
        let family = &self.forms.families[usize::from(self.forms.by_mnemonic[mnemonic])];
        let mut instruction = Instruction { opcode: family.encodings[0], operands: [0; 6], span: 1, origin };
        let given = usize::from(instruction.opcode.cache_slots() > 0)..instruction.opcode.operands().len();
        instruction.operands[given].copy_from_slice(operands);
        if let Span::Counted(extra) = family.span {
            instruction.span = counted(&instruction) + extra;
        }
        instruction
    }

    /// A static `call`, `call.virt` or `initobj` in its short, long or range form. More than four arguments must be
    /// consecutive, or there is none.
    pub fn call(&self, kind: &str, callee: ItemId, arguments: &[Register], origin: Origin) -> Option<Instruction> {
        let (suffix, width) = match arguments.len() {
            0..=2 => (".short", 2),
            3..=4 => ("", 4),
            _ if arguments.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0) => (".range", 1),
            _ => return None,
        };
        let padded = arguments.iter().copied().chain(std::iter::repeat(Register::UNUSED)).take(width);
        let operands: Vec<_> = padded.map(i64::from).chain([callee.into()]).collect();
        let span = if width == 1 { arguments.len() as u32 } else { 1 };
        Some(Instruction { span, ..self.op(&format!("{kind}{suffix}"), &operands, origin) })
    }

    /// A number that the encodings of one mnemonic have in common.
    #[inline]
    pub fn family(&self, opcode: &Opcode) -> usize {
        self.forms.by_position[opcode.position()].into()
    }

    /// The shortest encoding of each mnemonic, in the order of [`Self::family`].
    pub fn families(&self) -> impl Iterator<Item = &'static Opcode> {
        self.forms.families.iter().map(|family| family.encodings[0])
    }

    /// Whether the instruction is a static call or `initobj`.
    pub fn is_typed_call(&self, instruction: &Instruction) -> bool {
        matches!(self.forms.of(instruction.opcode).span, Span::Call { .. })
    }
}

/// The length of a range, as its instruction states it.
pub fn counted(instruction: &Instruction) -> u32 {
    instruction.values().find(|(kind, _)| *kind == OperandKind::Unsigned).map_or(0, |(_, count)| count as u32)
}

impl Instruction {
    /// For a static call, the type of each register that it [reads](Self::reads), and of the accumulator if it passes
    /// that, at the position that its unsigned operand gives.
    pub fn passed_types(&self, graph: &Graph) -> Option<(Vec<Type>, Option<Type>)> {
        let mut types = Signature::of(graph, self.items().next()?)?.arguments;
        if self.mnemonic().starts_with("initobj") && graph.flags(self.items().next()?) & IS_STATIC == 0 {
            types.remove(0);
        }
        if !self.has(Traits::READS_ACCUMULATOR) {
            return Some((types, None));
        }
        let position = Some(counted(self) as usize).filter(|&position| position < types.len())?;
        let accumulator = types.remove(position);
        Some((types, Some(accumulator)))
    }
}
