//! The functions that a module's body is sure to call, as far as one pass over its code shows.
//!
//! Function values are followed through registers, lexical variables and the module's own variables, and only calls
//! that no branch can skip count. A mistake costs a few page reads, so exceptions, early returns and empty arrays are
//! ignored.

use foldhash::{HashMap, HashSet};

use crate::format::code::Instruction;
use crate::format::isa::{OperandKind, Traits};
use crate::graph::{CodeId, Graph, MethodId};

/// The built-in methods that call their first argument at once.
const ITERATORS: [&str; 11] =
    ["forEach", "map", "flatMap", "filter", "reduce", "reduceRight", "some", "every", "find", "findIndex", "sort"];
/// How many environments up a variable is sought.
const MAX_LEVEL: i64 = 16;

#[derive(Clone, Copy, Default)]
enum Value {
    #[default]
    Unknown,
    Function(Function),
    /// What the instruction at this position of the code item loads by name.
    Property(usize),
}

#[derive(Clone, Copy)]
struct Function {
    method: MethodId,
    environment: usize,
}

struct Walk<'a> {
    graph: &'a Graph<'a>,
    /// The parent of each environment. The first stands for the module, and is its own.
    parents: Vec<usize>,
    /// By environment and slot.
    variables: HashMap<(usize, i64), Function>,
    /// In order.
    called: Vec<Function>,
    seen: HashSet<MethodId>,
}

/// `body` first, and callers before their callees.
pub fn certain(graph: &Graph, body: MethodId) -> Vec<MethodId> {
    let (variables, seen) = Default::default();
    let mut walk = Walk { graph, parents: vec![0], variables, called: Vec::new(), seen };
    walk.call(Value::Function(Function { method: body, environment: 0 }));
    let mut done = 0;
    while let Some(&Function { method, environment }) = walk.called.get(done) {
        graph.code_of(method).into_iter().for_each(|code| walk.run(code, environment));
        done += 1;
    }
    walk.called.into_iter().map(|function| function.method).collect()
}

impl Walk<'_> {
    fn call(&mut self, callee: Value) {
        if let Value::Function(function) = callee
            && self.seen.insert(function.method)
        {
            self.called.push(function);
        }
    }

    /// Where an instruction's lexical or module variable is kept.
    fn variable(&self, instruction: &Instruction, environment: usize) -> (usize, i64) {
        let mut operands = instruction.operands().map(|(_, value)| value);
        let slot = operands.next_back().unwrap_or_default();
        let levels = operands.next().map(|level| 0..level.min(MAX_LEVEL));
        (levels.map_or(0, |levels| levels.fold(environment, |inner, _| self.parents[inner])), slot)
    }

    fn run(&mut self, id: CodeId, mut environment: usize) {
        let (graph, code) = (self.graph, self.graph.code(id));
        let named = |at: usize| graph.edge_from(id, at).map(|(_, edge)| edge.target);
        let mut registers = vec![Value::Unknown; code.registers.min(256) as usize];
        let (mut accumulator, mut skippable_until) = (Value::Unknown, 0);
        for instruction in code.instructions(graph.format.isa) {
            let at = code.head_size + instruction.pc as usize;
            let read = |position: usize| {
                let mut read = instruction.operands().filter(|(operand, _)| operand.kind == OperandKind::RegisterIn);
                read.nth(position).and_then(|(_, number)| registers.get(number as usize).copied()).unwrap_or_default()
            };
            let (mut callee, mut stored, before) = (Value::Unknown, None, std::mem::take(&mut accumulator));
            match instruction.opcode.mnemonic {
                "sta" => (stored, accumulator) = (Some(before), before),
                "mov" => (stored, accumulator) = (Some(read(0)), before),
                "lda" => accumulator = read(0),
                "ldobjbyname" => accumulator = Value::Property(at),
                "throw.undefinedifholewithname" => accumulator = before,
                "definefunc" | "defineclasswithbuffer" => {
                    let function = named(at).map(|method| Function { method: MethodId(method), environment });
                    accumulator = function.map_or(Value::Unknown, Value::Function);
                }
                "newlexenv" | "newlexenvwithname" | "wide.newlexenv" | "wide.newlexenvwithname" => {
                    self.parents.push(environment);
                    environment = self.parents.len() - 1;
                }
                "poplexenv" => environment = self.parents[environment],
                "stlexvar" | "wide.stlexvar" | "stmodulevar" | "wide.stmodulevar" => {
                    if let Value::Function(function) = before {
                        self.variables.insert(self.variable(&instruction, environment), function);
                    }
                    accumulator = before;
                }
                "ldlexvar" | "wide.ldlexvar" | "ldlocalmodulevar" | "wide.ldlocalmodulevar" => {
                    let function = self.variables.get(&self.variable(&instruction, environment));
                    accumulator = function.copied().map_or(Value::Unknown, Value::Function);
                }
                "callarg0" | "callarg1" | "callargs2" | "callargs3" | "callrange" => callee = before,
                "newobjrange" => callee = read(0),
                "callthis1" | "callthis2" | "callthis1withname" | "callthis2withname" => {
                    if let (Value::Property(at), argument @ Value::Function(_)) = (before, read(1))
                        && named(at).is_some_and(|name| ITERATORS.map(str::as_bytes).contains(&graph.text(name)))
                    {
                        callee = argument;
                    }
                }
                _ if instruction.opcode.traits.contains(Traits::JUMP) => {
                    skippable_until = skippable_until.max(instruction.destination().unwrap_or_default());
                }
                _ => {}
            }
            if i64::from(instruction.pc) >= skippable_until {
                self.call(callee);
            }
            if let Some(value) = stored {
                let register = instruction.operands().next().and_then(|(_, number)| registers.get_mut(number as usize));
                register.into_iter().for_each(|register| *register = value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::input::Input;

    #[test]
    fn calls_are_found_but_definitions_are_not() {
        let (inputs, arena) = ([Input::open("fixtures/profiles/before.abc").unwrap()], bumpalo_herd::Herd::new());
        let graph = &crate::link::read_all(&inputs, &arena).unwrap()[0];
        let body = graph.all_methods().find(|&method| graph.name(method) == b"func_main_0").unwrap();
        let name = |method| str::from_utf8(graph.name(method)).unwrap();
        let mut names: Vec<_> = super::certain(graph, body).into_iter().skip(1).map(name).collect();
        names.sort_unstable();
        let expected = ["#*#", "#*#showTotal", "#*#total", "#**#rounded", "#*@3*#", "#~@0=#Basket", "#~@1=#Wishlist"];
        assert_eq!(names, expected);
    }
}
