//! The text of instructions and of debug info.

use std::fmt::Write;
use std::ops::Range;

use super::data::{Namer, float, own_name};
use crate::format::Role;
use crate::format::code::Instruction;
use crate::format::isa::OperandKind;
use crate::graph::{CHECKED, CodeId, DebugEvent, DebugInfo, Graph, StringId};

/// One handler of a try block.
pub struct Handler {
    pub covers: Range<u32>,
    /// A class's name, or `all`.
    pub catches: String,
    pub pcs: Range<u32>,
}

/// Each instruction with its text. `label` names the destinations of jumps. With it, inline cache slots are left out
/// too: like pcs, they all shift when one instruction is added.
pub fn disassemble(
    graph: &Graph,
    id: CodeId,
    name: Namer,
    label: Option<&dyn Fn(i64) -> String>,
    mut visit: impl FnMut(Instruction, &str),
) {
    let code = graph.code(id);
    let mut targets = graph.edges(id).iter().map(|edge| edge.target);
    let mut line = String::new();
    for instruction in code.instructions(graph.format.isa) {
        line.clear();
        line += instruction.opcode.mnemonic;
        let operands =
            instruction.operands().filter(|(operand, _)| label.is_none() || operand.kind != OperandKind::Cache);
        for (number, (operand, value)) in operands.enumerate() {
            line += if number == 0 { " " } else { ", " };
            let destination = i64::from(instruction.pc).saturating_add(value);
            let mut put = |before: &str, number: i64, after: &str| {
                line += before;
                push_number(&mut line, number);
                line += after;
            };
            match (operand.kind, label) {
                (OperandKind::Reference(_), _) => line.extend(targets.next().map(&mut *name)),
                (OperandKind::Unsigned | OperandKind::Signed, _) => put("", value, ""),
                (OperandKind::Float, _) => line += &float(value as u64, operand.bits == 32),
                (OperandKind::Branch, Some(label)) => line += &label(destination),
                (OperandKind::Branch, None) => put("-> ", destination, ""),
                (OperandKind::Cache, _) => put("[", value, "]"),
                _ if value < code.registers.into() => put("v", value, ""),
                _ => put("a", value - i64::from(code.registers), ""),
            }
        }
        visit(instruction, &line);
    }
}

/// Most of a listing is small numbers, for which `write!` takes several times as long.
#[inline]
pub fn push_number(text: &mut String, number: i64) {
    let digit = |value: i64| char::from(b'0' + (value % 10) as u8);
    match number {
        0..10 => text.push(digit(number)),
        10..100_000 => {
            push_number(text, number / 10);
            text.push(digit(number));
        }
        _ => _ = write!(text, "{number}"),
    }
}

pub fn handlers(graph: &Graph, id: CodeId) -> Vec<Handler> {
    let mut types = graph.targets(id, Role::CatchType);
    let mut handlers = Vec::new();
    for block in graph.code(id).try_blocks().expect(CHECKED).0 {
        for catch in block.catches {
            let class = (catch.type_number != 0).then(|| own_name(graph, types.next()?)).flatten();
            let catches = class.unwrap_or_else(|| "all".to_owned());
            handlers.push(Handler { covers: block.pcs.clone(), catches, pcs: catch.handler });
        }
    }
    handlers
}

fn debug_name(graph: &Graph, name: Option<StringId>) -> String {
    name.map_or("-".to_owned(), |name| graph.label(name))
}

pub fn debug_head(graph: &Graph, info: &DebugInfo) -> String {
    let parameters: Vec<_> = info.parameters.iter().map(|&parameter| debug_name(graph, parameter)).collect();
    format!("line {}, parameters ({})", info.first_line as i32, parameters.join(", "))
}

pub fn push_debug_event(text: &mut String, graph: &Graph, event: DebugEvent) {
    let name = |name| debug_name(graph, name);
    let mut put = |word: &str, number: i32| {
        *text += word;
        push_number(text, number.into());
    };
    match event {
        DebugEvent::Line(line) => put("line ", line as i32),
        DebugEvent::Column(column) => put("column ", column as i32),
        DebugEvent::File(file) => text.extend(["file ", &name(file)]),
        DebugEvent::Source(source) => text.extend(["source ", &name(source)]),
        DebugEvent::StartLocal { register, name: local, kind, signature } => {
            _ = write!(text, "local v{register} {}: {}", name(local), name(kind));
            text.extend(signature.filter(|&signature| signature != kind).map(|it| format!(" {}", name(it))));
        }
        DebugEvent::EndLocal(register) => put("end v", register),
        DebugEvent::Other(opcode, _) => put("opcode ", opcode.into()),
    }
}
