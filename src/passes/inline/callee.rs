//! A method made ready to be copied.

use super::Reason;
use super::effects::Effect;
use super::program::{Number, Program};
use crate::edit::{Body, Flow, Instruction, Liveness, Node, Register};
use crate::format::flags::IS_STATIC;
use crate::format::isa::Traits;

/// The bytes of a move, of a jump, of a try block, and of a row of a line table, as they mostly are.
const MOVE: i64 = 3;
const JUMP: i64 = 2;
const TRY_BLOCK: i64 = 7;
const ROW: i64 = 2;
/// New lines lie far from the caller's, which takes a long step there and another back.
const LINE_STEPS: i64 = 9;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// Its first value is never read.
    Unread,
    /// The callee reads the caller's register.
    InPlace,
    /// The callee changes it, or needs it next to its neighbours.
    Copied,
}

pub struct Callee {
    /// Without debug events.
    pub body: Body,
    pub arguments: Vec<Passing>,
    /// The locals that it may read before it writes them. A dynamic frame starts with `undefined` in each.
    pub unset: Vec<Register>,
    /// Whether some instruction needs its registers to be consecutive.
    pub has_ranges: bool,
    /// The positions of the instructions that a stack can show.
    pub visible: Vec<usize>,
    /// What a copy adds to the file, by estimate.
    pub bytes: i64,
}

impl Callee {
    pub fn new(program: &Program, method: Number) -> Result<Self, Reason> {
        let is_dynamic = program.graph.format.is_dynamic();
        let mut body = program.editor.open(program.graph, program.methods[method]).map_err(|_| Reason::NeedsFrame)?;
        body.nodes.retain(|node| !matches!(node, Node::Debug(_)));
        let flow = Flow::new(&body);
        let liveness = Liveness::new(&program.editor, &body, &flow).ok_or(Reason::TooBig)?;
        let runs_off_its_end = body.instructions().last().is_none_or(|last| last.opcode.falls_through());
        if runs_off_its_end
            || liveness.before(0).has_accumulator()
            || is_dynamic && reads_itself(&body, &flow, &liveness)
        {
            return Err(Reason::NeedsFrame);
        }
        let is_read = |register| liveness.before(0).contains(register);
        let passing = |position| if is_read(Register::argument(position)) { Passing::InPlace } else { Passing::Unread };
        let mut arguments: Vec<_> = (0..body.arguments).map(passing).collect();
        let has_ranges = body.instructions().any(|instruction| instruction.span > 1);
        for instruction in body.instructions() {
            let mut copy = |register: Register| {
                let passing = register.as_argument().map(|position| &mut arguments[position as usize]);
                passing
                    .filter(|passing| **passing == Passing::InPlace)
                    .into_iter()
                    .for_each(|it| *it = Passing::Copied);
            };
            instruction.writes().into_iter().for_each(&mut copy);
            if instruction.span > 1 {
                instruction.reads(copy);
            }
        }
        let unset = (0..body.locals).map(Register).filter(|&local| is_dynamic && is_read(local)).collect();
        let visible = visible(program, method, &body);
        let mut callee = Self { body, arguments, unset, has_ranges, visible, bytes: 0 };
        callee.bytes = callee.estimate(program, method);
        Ok(callee)
    }

    fn estimate(&self, program: &Program, method: Number) -> i64 {
        let returns = self.body.instructions().filter(|instruction| instruction.has(Traits::RETURN));
        let exits: i64 = returns.map(|exit| JUMP - i64::from(exit.mnemonic() != "returnundefined")).sum();
        let moves = self.unset.len() + self.arguments.iter().filter(|&&passing| passing == Passing::Copied).count();
        let origin = |&position: &usize| self.body.nodes[position].instruction().map(|instruction| instruction.origin);
        let rows = self.visible.chunk_by(|a, b| origin(a) == origin(b)).count() as i64;
        let lines = if program.pays_for_lines && rows > 0 { LINE_STEPS + ROW * rows } else { 0 };
        let last_jump = if exits > 0 { JUMP } else { 0 };
        program.size(method) as i64 + exits - last_jump
            + MOVE * moves as i64
            + TRY_BLOCK * self.body.tries.len() as i64
            + lines
    }
}

/// Whether a dynamic function reads its first argument, which is the function. Debug builds copy it and no more.
fn reads_itself(body: &Body, flow: &Flow, liveness: &Liveness) -> bool {
    let itself = Register::argument(0);
    let reads_it = |block: usize, position: usize, instruction: &Instruction| {
        let mut is_read = false;
        instruction.reads(|register| is_read |= register == itself);
        let is_idle = |copy| instruction.mnemonic() == "mov" && !liveness.after(flow, block, position).contains(copy);
        is_read && !instruction.writes().is_some_and(is_idle)
    };
    // The optimiser gives the register other values too, but only if the first is not read.
    liveness.before(0).contains(itself)
        && flow.blocks.iter().enumerate().any(|(number, block)| {
            block.nodes.clone().any(|at| body.nodes[at].instruction().is_some_and(|it| reads_it(number, at, it)))
        })
}

fn visible(program: &Program, method: Number, body: &Body) -> Vec<usize> {
    let graph = program.graph;
    let has_receiver = !graph.format.is_dynamic() && graph.flags(program.methods[method]) & IS_STATIC == 0;
    let keeps_receiver = has_receiver && body.instructions().all(|it| it.writes() != Some(Register::argument(0)));
    // The receiver has been checked for null, and its class has been loaded.
    let is_own_field = |instruction: &Instruction| {
        let mut object = None;
        instruction.reads(|register| object = Some(register));
        keeps_receiver
            && matches!(instruction.mnemonic().split('.').next(), Some("ldobj" | "stobj"))
            && object == Some(Register::argument(0))
            && instruction.items().all(|field| !graph.kind(field).is_foreign())
    };
    let is_visible = |it: &Instruction| program.effect(it.opcode) == Effect::Visible && !is_own_field(it);
    (0..body.nodes.len()).filter(|&position| body.nodes[position].instruction().is_some_and(is_visible)).collect()
}
