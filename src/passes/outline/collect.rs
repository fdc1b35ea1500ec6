//! Finds every sequence of a method that a call could replace.
//!
//! A value is known by the instruction that made it, or else by its place among the sequence's inputs. So two
//! sequences hash alike whatever registers they use.

use super::rules::{Mobility, Rules};
use super::{Site, Unit};
use crate::edit::{Body, Editor, Flow, Instruction, Link, Liveness, Register};
use crate::format::isa::OperandKind;
use crate::graph::Graph;

pub const MAX_INPUTS: usize = 4;
const MAX_LENGTH: usize = 48;
/// Where a value dies that outlives its block.
const NEVER: u32 = u32::MAX;

/// An instruction, reduced to what the search needs. Places count the method's instructions from 1.
#[derive(Clone, Copy, Default)]
struct Step {
    /// Of the mnemonic and the operands that are not registers.
    hash: u64,
    /// Of its origins in all owners, or 0 if no stack can show it.
    position: u64,
    /// Each register that it names, with the place of its last write, or 0.
    reads: [(u32, u32); 4],
    read_count: u8,
    /// 0 if it cannot move.
    size: u8,
    /// Whether the accumulator is live before it, and after it.
    accumulator: (bool, bool),
    /// The earliest write that its range reads. A helper cannot lay out its arguments as a range.
    range_start: u32,
    /// The place of the last read of what it writes.
    dies: u32,
}

#[inline]
fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash.rotate_left(23) ^ value ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

pub fn sites(graph: &Graph, editor: &Editor, rules: &Rules, unit: &Unit, number: u32) -> Vec<Site> {
    let mut sites = Vec::new();
    let least_size = usize::from(rules.call_cost(0) + rules.least_gain);
    if graph.code_of(unit[0]).is_none_or(|code| graph.code(code).body.len() <= least_size) {
        return sites;
    }
    let open = if rules.needs_positions { Editor::open } else { Editor::read };
    let Ok(body) = open(editor, graph, unit[0]) else { return sites };
    let flow = Flow::new(&body);
    let Some(liveness) = Liveness::new(editor, &body, &flow) else { return sites };
    // Of the other owners only the positions differ.
    let mut positions = Vec::new();
    for &method in unit[1..].iter().filter(|_| rules.one_position) {
        let Ok(other) = editor.open(graph, method) else { return sites };
        positions.resize(other.nodes.len().max(positions.len()), 0);
        positions.iter_mut().zip(other.instructions()).for_each(|(hash, other)| *hash = position(*hash, other));
    }
    let mut last_writes = vec![0; (body.locals + body.arguments) as usize];
    let (mut steps, mut writes, mut first) = (Vec::<Step>::new(), Vec::new(), 1);
    for ((block_number, block), in_loop) in flow.blocks.iter().enumerate().zip(flow.in_loops()) {
        let instructions = block.nodes.clone().filter_map(|node| Some((node, body.nodes[node].instruction()?)));
        if in_loop || instructions.clone().map(|(_, it)| usize::from(it.opcode.size)).sum::<usize>() < least_size {
            first += instructions.count() as u32;
            continue;
        }
        steps.clear();
        writes.clear();
        for (place, (node, instruction)) in (first..).zip(instructions) {
            let mobility = rules.mobility(graph, editor, instruction, unit[0]);
            let mut step = Step::new(editor, instruction, &body, place, &last_writes);
            if mobility == Mobility::Fixed {
                step.size = 0;
            } else if mobility != Mobility::Quiet {
                step.position = position(positions.get(place as usize - 1).copied().unwrap_or(0), instruction) | 1;
            }
            let after = liveness.after(&flow, block_number, node);
            step.accumulator = (liveness.before(node).has_accumulator(), after.has_accumulator());
            instruction.reads(|register| {
                if let Some(writer) = last_writes[register.number(body.locals) as usize].checked_sub(first) {
                    steps[writer as usize].dies = steps[writer as usize].dies.max(place);
                }
            });
            if let Some(register) = instruction.writes() {
                last_writes[register.number(body.locals) as usize] = place;
                writes.push((place, register));
            }
            steps.push(step);
        }
        let at_end = liveness.after(&flow, block_number, block.nodes.end);
        for &(place, register) in &writes {
            // A handler can see any write, and some instructions read the arguments without naming them.
            let is_seen = !block.handlers.is_empty() || last_writes[register.number(body.locals) as usize] == place;
            if (is_seen && at_end.contains(register)) || register.as_argument().is_some() {
                steps[(place - first) as usize].dies = NEVER;
            }
        }
        let search = Search { rules, unit: number };
        (0..steps.len()).for_each(|start| search.from(&steps[start..], first + start as u32, &mut sites));
        first += steps.len() as u32;
    }
    sites
}

fn position(hash: u64, instruction: &Instruction) -> u64 {
    let origin = instruction.origin;
    let link = if let Link::Inlined(caller) = origin.link { caller + 1 } else { 0 };
    mix(
        mix(hash, u64::from(origin.line) << 32 | u64::from(origin.column)),
        u64::from(origin.method.0.0) << 32 | u64::from(link),
    )
}

impl Step {
    #[inline]
    fn new(editor: &Editor, instruction: &Instruction, body: &Body, place: u32, last_writes: &[u32]) -> Self {
        let hash = mix(0, editor.family(instruction.opcode) as u64);
        let mut step = Self { hash, size: instruction.opcode.size, range_start: NEVER, ..Self::default() };
        for (kind, value) in instruction.values() {
            if !kind.is_register() && kind != OperandKind::Cache {
                step.hash = mix(step.hash, value as u64);
            }
        }
        instruction.reads(|register: Register| {
            let number = register.number(body.locals);
            let write = last_writes[number as usize];
            if instruction.span == 1 {
                step.reads[usize::from(step.read_count)] = (number, write);
                step.read_count += 1;
            } else {
                step.hash = mix(step.hash, (place - write).into());
                step.range_start = step.range_start.min(write);
            }
        });
        // An empty range still names a register.
        if instruction.span == 0 {
            step.size = 0;
        }
        step
    }
}

struct Search<'a> {
    rules: &'a Rules,
    unit: u32,
}

impl Search<'_> {
    /// Adds the sequences that start with the first step, which is at the place `start`.
    #[inline]
    fn from(&self, steps: &[Step], start: u32, sites: &mut Vec<Site>) {
        // A call overwrites the accumulator before the helper runs.
        if steps[0].accumulator.0 {
            return;
        }
        let (mut inputs, mut input_count) = ([0; MAX_INPUTS], 0);
        let (mut hash, mut bytes, mut last_read, mut position, mut line_cost) = (0, 0, 0, 0, 0);
        for (place, step) in (start..).zip(steps.iter().take(MAX_LENGTH)) {
            if step.size == 0 || step.range_start < start || step.dies >= start + MAX_LENGTH as u32 {
                return;
            }
            if step.position != 0 && position != step.position && std::mem::replace(&mut position, step.position) != 0 {
                if self.rules.one_position {
                    return;
                }
                line_cost = self.rules.new_line_cost;
            }
            let mut values = 0;
            for &(register, write) in &step.reads[..step.read_count.into()] {
                let value = if write >= start {
                    MAX_INPUTS + (place - write) as usize
                } else if let Some(known) = inputs[..input_count].iter().position(|&input| input == register) {
                    known
                } else if input_count < MAX_INPUTS && register <= self.rules.last_register() {
                    inputs[input_count] = register;
                    input_count += 1;
                    input_count - 1
                } else {
                    return;
                };
                values = values << 8 | value as u64;
            }
            hash = mix(hash, step.hash ^ values);
            bytes += u16::from(step.size);
            last_read = last_read.max(step.dies);
            let gain = bytes.saturating_sub(self.rules.call_cost(input_count) + line_cost);
            if last_read <= place && step.position != 0 && gain >= self.rules.least_gain {
                let has_result = self.rules.always_returns() || step.accumulator.1;
                let (hash, length) = (hash ^ u64::from(has_result), (place - start + 1) as u8);
                sites.push(Site { hash, unit: self.unit, start: start - 1, length, has_result, bytes, gain });
            }
        }
    }
}
