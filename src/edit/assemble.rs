//! From a body to the bytes of a code item and its debug info.

use super::debug::{self, EncodedDebugInfo};
use super::{Body, Editor, Instruction, Label, Link, Node, Origin, Positions, Refusal, Register};
use crate::format::Role;
use crate::format::bytes::Sink;
use crate::format::isa::{Opcode, Operand, OperandKind, Traits};
use crate::format::known::NO_CACHE;
use crate::graph::{DebugEvent, Draft, Edge, Graph, Item, ItemId, MethodId};

const UNPLACED: u32 = u32::MAX;

/// A method's new content, ready for [`Editor::commit`].
pub struct Assembled {
    pub(super) method: MethodId,
    pub(super) code: Draft,
    pub(super) cache_slots: u32,
    pub(super) debug: Option<EncodedDebugInfo>,
    /// Empty unless an origin is linked.
    pub(super) rows: Vec<(u32, Origin)>,
}

impl Assembled {
    /// Whether the two have the same code.
    pub fn same_code(&self, other: &Self) -> bool {
        self.code.bytes == other.code.bytes && self.code.edges == other.code.edges
    }
}

/// An instruction with what assembling has decided about it.
struct Placed<'a> {
    instruction: &'a Instruction,
    opcode: &'static Opcode,
    pc: u32,
    slot: u32,
}

struct Assembly<'a> {
    body: &'a Body,
    placed: Vec<Placed<'a>>,
    /// For each label, how many instructions precede it.
    labels: Vec<u32>,
    size: u32,
}

impl Editor {
    pub fn assemble(&self, graph: &Graph, body: &Body) -> Result<Assembled, Refusal> {
        let with_scratch = if graph.format.is_dynamic() { None } else { self.with_scratch(graph, body)? };
        let body = with_scratch.as_ref().unwrap_or(body);
        let mut assembly = Assembly::new(body)?;
        let cache_slots = assembly.number_caches(0)?;
        assembly.choose_encodings(self)?;
        let code = assembly.draft()?;
        if code.bytes.len() >= Item::MAX_SIZE {
            return Err(Refusal::OperandTooLarge);
        }
        let mut rows: Vec<_> = assembly.placed.iter().map(|placed| (placed.pc, placed.instruction.origin)).collect();
        rows.dedup_by_key(|&mut (_, origin)| origin);
        let debug = body.debug.clone().map(|mut info| {
            info.events = assembly.carried_events();
            let outermost = rows.iter().map(|&(pc, origin)| (pc, self.origins.outermost(origin)));
            Positions(outermost.map(|(pc, origin)| (pc, origin.line, origin.column)).collect()).apply(&mut info);
            EncodedDebugInfo::new(&info)
        });
        if rows.iter().all(|(_, origin)| origin.link == Link::None) {
            rows = Vec::new();
        }
        Ok(Assembled { method: body.method, code, cache_slots, debug, rows })
    }

    /// Only the code, with cache slots from `first_slot` up. Also returns where those end.
    pub(super) fn assemble_piece(&self, body: &Body, first_slot: u32) -> Result<(Draft, u32), Refusal> {
        let mut assembly = Assembly::new(body)?;
        let cache_slots = assembly.number_caches(first_slot)?;
        assembly.choose_encodings(self)?;
        Ok((assembly.draft()?, cache_slots))
    }
}

impl<'a> Assembly<'a> {
    fn new(body: &'a Body) -> Result<Self, Refusal> {
        let (mut placed, mut labels) = (Vec::with_capacity(body.nodes.len()), vec![UNPLACED; body.labels as usize]);
        for node in &body.nodes {
            match node {
                Node::Instruction(instruction) => {
                    placed.push(Placed { instruction, opcode: instruction.opcode, pc: 0, slot: 0 });
                }
                Node::Label(label) => *labels.get_mut(label.0 as usize).ok_or(Refusal::Unsound)? = placed.len() as u32,
                Node::Debug(_) => {}
            }
        }
        Ok(Self { body, placed, labels, size: 0 })
    }

    /// Returns how many slots the method needs. As in the compiler, the sites that have no wide form go first when
    /// the low numbers do not suffice.
    fn number_caches(&mut self, first: u32) -> Result<u32, Refusal> {
        let first = first.min(u16::MAX.into());
        let is_crowded = first + self.placed.iter().map(|placed| placed.opcode.cache_slots()).sum::<u32>() > NO_CACHE;
        let (mut next, mut least) = (first, 0);
        for narrow_turn in [true, false].into_iter().skip(usize::from(!is_crowded)) {
            for placed in &mut self.placed {
                let slots = placed.opcode.cache_slots();
                if slots == 0 || narrow_turn != (is_crowded && placed.instruction.has(Traits::NARROW_CACHE_ONLY)) {
                    continue;
                }
                if (narrow_turn || next <= NO_CACHE) && next + slots > NO_CACHE {
                    least = NO_CACHE + 1;
                    if narrow_turn {
                        placed.slot = NO_CACHE;
                        continue;
                    }
                    next = least;
                }
                placed.slot = next;
                next += slots;
            }
        }
        Some(next.max(least)).filter(|&count| count < u16::MAX.into()).ok_or(Refusal::TooManyCaches)
    }

    /// Jumps start short and only grow, so this settles.
    fn choose_encodings(&mut self, editor: &Editor) -> Result<(), Refusal> {
        let mut jumps = Vec::new();
        for position in 0..self.placed.len() {
            let placed = &self.placed[position];
            // All pcs are still 0.
            self.placed[position].opcode = self.shortest(editor, placed, 0)?;
            if self.placed[position].instruction.has(Traits::JUMP) {
                jumps.push(position);
            }
        }
        loop {
            self.size = 0;
            for placed in &mut self.placed {
                placed.pc = self.size;
                self.size += u32::from(placed.opcode.size);
            }
            let mut grew = false;
            for &position in &jumps {
                let opcode = self.shortest(editor, &self.placed[position], self.placed[position].opcode.size)?;
                grew |= std::mem::replace(&mut self.placed[position].opcode, opcode).size != opcode.size;
            }
            if !grew {
                return Ok(());
            }
        }
    }

    #[inline]
    fn shortest(&self, editor: &Editor, placed: &Placed, least: u8) -> Result<&'static Opcode, Refusal> {
        'encodings: for &opcode in &editor.forms.of(placed.opcode).encodings {
            for (&operand, &value) in opcode.operands().iter().zip(&placed.instruction.operands) {
                if !holds(operand, self.stored(placed, operand.kind, value)?) {
                    continue 'encodings;
                }
            }
            if opcode.size >= least {
                return Ok(opcode);
            }
        }
        Err(Refusal::OperandTooLarge)
    }

    fn pc_of(&self, label: Label) -> Result<u32, Refusal> {
        let position = self.labels.get(label.0 as usize).filter(|&&position| position != UNPLACED);
        Ok(self.placed.get(*position.ok_or(Refusal::Unsound)? as usize).map_or(self.size, |placed| placed.pc))
    }

    /// What the bytes hold for an operand.
    #[inline]
    fn stored(&self, placed: &Placed, kind: OperandKind, value: i64) -> Result<i64, Refusal> {
        Ok(match kind {
            OperandKind::Unsigned | OperandKind::Signed | OperandKind::Float => value,
            OperandKind::Cache => placed.slot.into(),
            OperandKind::Branch => i64::from(self.pc_of(Label(value as u32))?) - i64::from(placed.pc),
            OperandKind::Reference(_) => 0,
            _ if value == i64::from(Register::UNUSED) => 0,
            _ => Register(value as u32).number(self.body.locals).into(),
        })
    }

    fn draft(&self) -> Result<Draft, Refusal> {
        let body = self.body;
        let mut tries = Vec::new();
        for block in &body.tries {
            let pcs = self.pc_of(block.covers.start)?..self.pc_of(block.covers.end)?;
            tries.extend((!pcs.is_empty()).then_some((pcs, &block.handlers)));
        }
        let mut draft = Draft { bytes: Vec::with_capacity(self.size as usize + 32), edges: Vec::new() };
        [body.locals, body.arguments, self.size, tries.len() as u32]
            .into_iter()
            .for_each(|number| draft.put_uleb(number));
        for placed in &self.placed {
            let (opcode, start) = (placed.opcode, draft.bytes.len());
            let mut word = u128::from(if opcode.code > 0xff { opcode.code.swap_bytes() } else { opcode.code });
            for (operand, &value) in opcode.operands().iter().zip(&placed.instruction.operands) {
                if let OperandKind::Reference(role) = operand.kind {
                    draft.edges.push(Edge::new(start + operand.at(), role, ItemId(value as u32)));
                }
                let bits = self.stored(placed, operand.kind, value)? as u64 & u64::MAX >> (64 - operand.bits);
                word |= u128::from(bits) << operand.first_bit;
            }
            draft.put(&word.to_le_bytes());
            draft.bytes.truncate(start + usize::from(opcode.size));
        }
        for (pcs, handlers) in tries {
            [pcs.start, pcs.end - pcs.start, handlers.len() as u32]
                .into_iter()
                .for_each(|number| draft.put_uleb(number));
            for handler in handlers {
                match handler.class {
                    Some(class) => draft.refer(Role::CatchType, class),
                    None => draft.put_uleb(0),
                }
                let start = self.pc_of(handler.code.start)?;
                draft.put_uleb(start);
                draft.put_uleb(self.pc_of(handler.code.end)?.saturating_sub(start));
            }
        }
        Ok(draft)
    }

    fn carried_events(&self) -> Vec<(u32, DebugEvent)> {
        let (mut events, mut position) = (Vec::new(), 0);
        for node in &self.body.nodes {
            match *node {
                Node::Instruction(_) => position += 1,
                Node::Label(_) => {}
                Node::Debug(event) => {
                    let pc = self.placed.get(position).map_or(self.size, |placed| placed.pc);
                    events.push((pc, debug::renumber(event, |register| Register(register).number(self.body.locals))));
                }
            }
        }
        events
    }
}

#[inline]
fn holds(operand: Operand, value: i64) -> bool {
    let unused = 64 - operand.bits;
    match operand.kind {
        OperandKind::Signed | OperandKind::Branch => value << unused >> unused == value,
        _ => (value as u64) << unused >> unused == value as u64,
    }
}
