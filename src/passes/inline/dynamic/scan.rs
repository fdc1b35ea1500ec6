//! One look at a method's stored code: what it does with scopes, variables and closures.

use super::roles::{Role, Roles};
use crate::edit::Flow;
use crate::format::code::Instruction;
use crate::format::isa::Traits;
use crate::format::{self, Kind};
use crate::graph::{Edge, Graph, ItemId};
use crate::passes::inline::effects::Effect;
use crate::passes::inline::forward::{self, Facts};
use crate::passes::inline::program::{Number, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variable {
    Lexical { level: u16, slot: u16 },
    Export(u16),
    Import(u16),
}

#[derive(Clone, Copy)]
pub enum Action {
    /// `is_first` tells that it is the first thing that the method does, and that it runs once.
    OpenScope {
        is_first: bool,
    },
    FillScope,
    /// Makes a closure of the method.
    Define(ItemId),
    Load(Variable),
    /// `function` is there if the value is a closure that was just made. The store is hoisted if no code can read the
    /// variable between its creation and this.
    Store {
        variable: Variable,
        function: Option<ItemId>,
        is_hoisted: bool,
    },
}

pub struct Event {
    /// How many instructions precede it.
    pub ordinal: u32,
    /// How many of the method's own scopes are open before it, unless paths disagree. They do where the compiler
    /// closes a scope inside a try block.
    pub depth: Option<u32>,
    pub action: Action,
    pc: u32,
    /// For a store: where its closure was made, and where its variable was. No jump may land in between.
    since: u32,
    hoisted_since: u32,
}

#[derive(Default)]
pub struct Scan {
    /// Of the code that can be reached.
    pub events: Vec<Event>,
    pub calls: usize,
    pub can_move: bool,
    pub uses_module: bool,
    /// Whether it may reach variables in ways that the events do not tell.
    pub is_opaque: bool,
    pub defines_functions: bool,
}

/// A closure that has been in the accumulator since it was made.
#[derive(Clone, Copy)]
struct Fresh {
    function: ItemId,
    pc: u32,
    /// The register that it was last stored in. Debug builds store it and load it again.
    copy: Option<i64>,
}

impl Fresh {
    fn after(self, copy: Instruction) -> Option<Self> {
        let register = copy.operands().next().map(|(_, register)| register);
        match copy.opcode.mnemonic {
            "sta" => Some(Self { copy: register, ..self }),
            "lda" => Some(self).filter(|_| self.copy == register),
            _ => None,
        }
    }
}

impl Scan {
    pub fn new(program: &Program, roles: &Roles, method: Number) -> Self {
        let graph = program.graph;
        let Some(id) = graph.code_of(program.methods[method]) else { return Self::default() };
        let (code, mut edges) = (graph.code(id), graph.edges(id));
        let mut scan = Self { can_move: true, ..Self::default() };
        let (mut joins, mut depth, mut is_flat) = (Vec::new(), 0, true);
        // Where the quiet instructions since the start, and since the latest scope was opened, began.
        let (mut is_prologue, mut scope_start, mut closure) = (true, None, None::<Fresh>);
        for (ordinal, instruction) in (0..).zip(code.instructions(graph.format.isa)) {
            let (role, pc) = (roles.of(instruction.opcode), instruction.pc);
            let end = code.head_size + pc as usize + instruction.bytes.len();
            let mut add = |action| {
                scan.events.push(Event { ordinal, depth: Some(depth), action, pc, since: pc, hoisted_since: pc })
            };
            let mut defined = None;
            while let Some((edge, rest)) = edges.split_first().filter(|(edge, _)| edge.at() < end) {
                for function in closures(graph, edge) {
                    add(Action::Define(function));
                    (scan.can_move, defined) = (false, Some(function));
                }
                edges = rest;
            }
            match role {
                Role::OpenScope => add(Action::OpenScope { is_first: is_prologue }),
                Role::FillScope => add(Action::FillScope),
                Role::LoadLexical | Role::LoadExport | Role::LoadImport => {
                    add(Action::Load(variable(role, instruction)))
                }
                Role::StoreLexical | Role::StoreExport => {
                    let variable = variable(role, instruction);
                    let start = match variable {
                        Variable::Lexical { level, .. } => scope_start.filter(|_| level == 0),
                        _ => is_prologue.then_some(0),
                    };
                    let (function, is_hoisted) = (closure.map(|it| it.function), start.is_some());
                    let since = closure.map_or(pc, |it| it.pc);
                    let action = Action::Store { variable, function, is_hoisted };
                    scan.events.push(Event {
                        ordinal,
                        depth: Some(depth),
                        action,
                        pc,
                        since,
                        hoisted_since: start.unwrap_or(pc),
                    });
                }
                Role::Call | Role::CallThis => scan.calls += 1,
                Role::Movable if instruction.opcode.traits.contains(Traits::JUMP) => {
                    joins.extend(instruction.destination().map(|pc| pc as u32));
                }
                _ => {}
            }
            closure = match role {
                Role::DefineFunction => defined.map(|function| Fresh { function, pc, copy: None }),
                Role::Copy => closure.and_then(|closure| closure.after(instruction)),
                _ => None,
            };
            scan.defines_functions |= role == Role::DefineFunction;
            scan.can_move &= role.can_move();
            scan.is_opaque |= role == Role::Opaque;
            scan.uses_module |=
                matches!(role, Role::LoadExport | Role::StoreExport | Role::LoadImport | Role::UseModule);
            is_flat &= role != Role::CloseScope && (role != Role::OpenScope || is_prologue);
            if role == Role::OpenScope {
                (depth, scope_start) = (depth + 1, Some(pc));
            } else if (is_prologue || scope_start.is_some()) && !is_quiet(program, role, instruction) {
                (is_prologue, scope_start) = (false, None);
            }
        }
        if !scan.events.is_empty() {
            let handlers = code.try_blocks().into_iter().flat_map(|(blocks, _)| blocks).flat_map(|block| block.catches);
            joins.extend(handlers.map(|catch| catch.handler.start));
            is_flat &= scan.mind_joins(&mut joins);
        }
        if !is_flat {
            scan.is_opaque |= scan.follow_depths(program, roles, method).is_none();
        }
        scan
    }

    /// Withdraws what holds only if no jump lands in between. Returns whether all scopes are still opened first.
    fn mind_joins(&mut self, joins: &mut [u32]) -> bool {
        joins.sort_unstable();
        let lands_in =
            |first: u32, last: u32| joins.get(joins.partition_point(|&pc| pc < first)).is_some_and(|&pc| pc <= last);
        let mut are_first = true;
        for Event { action, pc, since, hoisted_since, .. } in &mut self.events {
            match action {
                Action::OpenScope { is_first } => {
                    *is_first &= !lands_in(0, *pc);
                    are_first &= *is_first;
                }
                Action::Store { function, is_hoisted, .. } => {
                    *function = function.filter(|_| !lands_in(*since + 1, *pc));
                    *is_hoisted &= !lands_in(*hoisted_since + 1, *pc);
                }
                _ => {}
            }
        }
        are_first
    }

    /// Gives each event the depth that it has on every path, if there is one.
    fn follow_depths(&mut self, program: &Program, roles: &Roles, method: Number) -> Option<()> {
        let body = program.editor.read(program.graph, program.methods[method]).ok()?;
        let mut closes_too_many = false;
        let depths = forward::follow(program, &body, &Flow::new(&body), Depth(Some(0)), |depth, _, instruction| {
            let before = depth.0;
            depth.step(roles.of(instruction.opcode));
            closes_too_many |= before.is_some() && depth.0.is_none();
            Some(before)
        })?;
        let positions: Vec<_> = (0..body.nodes.len()).filter(|&at| body.nodes[at].instruction().is_some()).collect();
        self.events.retain_mut(|event| {
            let found = depths.binary_search_by_key(&positions[event.ordinal as usize], |found| found.position);
            found.map(|found| event.depth = depths[found].value).is_ok()
        });
        (!closes_too_many).then_some(())
    }
}

/// How many scopes are open, unless paths disagree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Depth(pub Option<u32>);

impl Depth {
    #[inline]
    pub fn step(&mut self, role: Role) {
        match role {
            Role::OpenScope => self.0 = self.0.map(|open| open + 1),
            Role::CloseScope => self.0 = self.0.and_then(|open| open.checked_sub(1)),
            _ => {}
        }
    }
}

impl Facts for Depth {
    fn merge(&mut self, other: &Self) -> bool {
        self != other && self.0.take().is_some()
    }

    fn caught(&self) -> Self {
        *self
    }
}

/// Whether it runs no other code, reads no variable, and goes on to the next instruction.
fn is_quiet(program: &Program, role: Role, instruction: Instruction) -> bool {
    match role {
        Role::Copy | Role::DefineFunction | Role::StoreLexical | Role::StoreExport | Role::ReadArguments => true,
        Role::Movable => {
            program.effect(instruction.opcode) < Effect::Visible
                && !instruction.opcode.traits.intersects(Traits::JUMP | Traits::RETURN)
        }
        _ => false,
    }
}

fn variable(role: Role, instruction: Instruction) -> Variable {
    let number = |position: usize| instruction.opcode.operands()[position].read(instruction.bytes) as u16;
    match role {
        Role::LoadLexical | Role::StoreLexical => Variable::Lexical { level: number(0), slot: number(1) },
        Role::LoadImport => Variable::Import(number(0)),
        _ => Variable::Export(number(0)),
    }
}

/// The methods that an operand makes closures of.
fn closures(graph: &Graph, edge: &Edge) -> impl Iterator<Item = ItemId> {
    let kind = edge.target_kind();
    let members = if kind == Kind::Literal { graph.edges(edge.target) } else { &[] };
    let members = members.iter().filter(|member| member.role() == format::Role::MethodValue);
    (kind == Kind::Method).then_some(edge.target).into_iter().chain(members.map(|member| member.target))
}
