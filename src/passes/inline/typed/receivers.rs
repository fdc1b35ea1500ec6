//! Finds a static method's calls, and what is known of the objects that each one passes.

use super::entry::accumulator_position;
use crate::edit::{Flow, Instruction, Register, Signature, Type};
use crate::format::flags::{IS_STATIC, IS_SYNCHRONIZED};
use crate::format::isa::{Opcode, Traits};
use crate::format::tags::shorty_type;
use crate::format::{Isa, Kind};
use crate::graph::{Graph, ItemId};
use crate::passes::inline::forward::{self, Facts};
use crate::passes::inline::program::{Number, Program};
use crate::passes::inline::rules::Site;

/// A method with more registers than this can neither take a copy nor be one.
const MAX_FRAME: u32 = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Object {
    /// A local class or interface that it has, unless it is null.
    pub class: Option<ItemId>,
    /// Whether it was made with that very class. The verifier then knows so too.
    pub is_exact: bool,
    pub is_not_null: bool,
    /// Whether its type is that of a field or of `newarr`, which no caller or callee can narrow.
    pub is_declared: bool,
    /// The argument of the method that it is.
    pub argument: Option<u8>,
}

impl Object {
    fn of(graph: &Graph, class: Option<ItemId>) -> Self {
        Self { class: class.filter(|&class| graph.kind(class) == Kind::Class), ..Self::default() }
    }

    fn of_type(graph: &Graph, kind: Type) -> Self {
        Self::of(graph, if let Type::Reference(class) = kind { Some(class) } else { None })
    }

    fn new(graph: &Graph, class: Option<ItemId>) -> Self {
        let object = Self::of(graph, class);
        Self { is_exact: object.class.is_some(), is_not_null: true, ..object }
    }

    /// What is known of it in a copy whose arguments are these.
    pub fn given(self, arguments: &[Self]) -> Self {
        let Some(passed) = self.argument.and_then(|position| arguments.get(usize::from(position))) else { return self };
        let is_not_null = self.is_not_null || passed.is_not_null;
        Self { is_not_null, argument: None, ..if passed.is_exact || self.class.is_none() { *passed } else { self } }
    }

    fn merge(self, other: Self) -> Self {
        let class = self.class.filter(|_| self.class == other.class);
        Self {
            class,
            is_exact: class.is_some() && self.is_exact && other.is_exact,
            is_not_null: self.is_not_null && other.is_not_null,
            is_declared: self.is_declared && other.is_declared,
            argument: self.argument.filter(|_| self.argument == other.argument),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Virtual,
    New,
}

pub struct Known {
    pub named: ItemId,
    pub dispatch: Dispatch,
    /// One for each argument. There are none if that cannot matter.
    pub objects: Vec<Object>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Call(Dispatch),
    /// A call that is looked up by name, or that starts a coroutine.
    OtherCall,
    Copy,
    New,
    LoadField,
    NewArray,
    StoreElement,
    Cast {
        is_not_null: bool,
    },
    NullCheck,
    /// It saves or resumes the frame, or has a cache slot that is the method's own.
    Pinned,
    Other,
}

pub struct Roles(Vec<Role>);

impl Roles {
    pub fn new(isa: &Isa) -> Self {
        let role = |opcode: &Opcode| match opcode.mnemonic {
            name if name.starts_with("any.") || name.starts_with("ets.async") || name.ends_with(".dyn") => Role::Pinned,
            name if name.starts_with("ets.launch") => Role::Pinned,
            name if name.starts_with("ets.call") => Role::OtherCall,
            name if name.starts_with("call.virt") => Role::Call(Dispatch::Virtual),
            name if name.starts_with("call") => Role::Call(Dispatch::Direct),
            name if name.starts_with("initobj") => Role::Call(Dispatch::New),
            "mov.obj" | "lda.obj" | "sta.obj" => Role::Copy,
            "newobj" => Role::New,
            "newarr" => Role::NewArray,
            "starr.obj" => Role::StoreElement,
            "ldobj.obj" | "ldobj.v.obj" | "ldstatic.obj" => Role::LoadField,
            name @ ("checkcast" | "checkcast.nonnull") => Role::Cast { is_not_null: name != "checkcast" },
            "ets.nullcheck" => Role::NullCheck,
            _ => Role::Other,
        };
        Self(isa.opcodes().iter().map(role).collect())
    }
}

#[derive(Default)]
pub struct Calls {
    pub sites: Vec<Site<Known>>,
    pub unresolved: usize,
    /// Whether it can neither be copied nor take a copy.
    pub keeps_its_frame: bool,
    /// Whether it stores an object in an array that may come from a caller or a callee.
    pub stores_into_given_array: bool,
}

#[derive(Clone)]
struct Frame {
    registers: Vec<Object>,
    accumulator: Object,
    /// The register that holds the same object as the accumulator.
    twin: Option<usize>,
}

impl Facts for Frame {
    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = self.twin != other.twin && self.twin.take().is_some();
        for (own, other) in
            self.registers.iter_mut().zip(&other.registers).chain([(&mut self.accumulator, &other.accumulator)])
        {
            let merged = own.merge(*other);
            changed |= std::mem::replace(own, merged) != merged;
        }
        changed
    }

    fn caught(&self) -> Self {
        Self { registers: self.registers.clone(), accumulator: Object::default(), twin: None }
    }
}

impl Calls {
    pub fn new(program: &Program, roles: &Roles, method: Number) -> Self {
        let (graph, id, is_huge) = (program.graph, program.methods[method], program.registers(method) > MAX_FRAME);
        let mut calls = Self { keeps_its_frame: is_huge || graph.flags(id) & IS_SYNCHRONIZED != 0, ..Self::default() };
        let Some(code) = graph.code_of(id) else { return calls };
        let mut stores = false;
        for instruction in graph.code(code).instructions(graph.format.isa) {
            let role = roles.0[instruction.opcode.position()];
            calls.unresolved += usize::from(matches!(role, Role::Call(_) | Role::OtherCall));
            calls.keeps_its_frame |= role == Role::Pinned;
            stores |= role == Role::StoreElement;
        }
        if !is_huge && (calls.unresolved > 0 || stores) {
            match sites(program, roles, method, &mut calls.stores_into_given_array) {
                Some(sites) => (calls.unresolved, calls.sites) = (calls.unresolved - sites.len(), sites),
                None => calls.keeps_its_frame = true,
            }
        }
        calls
    }
}

fn sites(program: &Program, roles: &Roles, method: Number, stores: &mut bool) -> Option<Vec<Site<Known>>> {
    let (graph, id) = (program.graph, program.methods[method]);
    let body = program.editor.read(graph, id).ok()?;
    let types = Signature::of(graph, id.0).filter(|it| it.arguments.len() == body.arguments as usize)?.arguments;
    let mut registers = vec![Object::default(); body.locals as usize];
    registers.extend((0..=u8::MAX).zip(types).map(|(position, kind)| Object {
        is_not_null: position == 0 && graph.flags(id) & IS_STATIC == 0,
        argument: Some(position),
        ..Object::of_type(graph, kind)
    }));
    let (flow, entry) = (Flow::new(&body), Frame { registers, accumulator: Object::default(), twin: None });
    let step = |frame: &mut Frame, _, instruction: &Instruction| {
        let role = roles.0[instruction.opcode.position()];
        if role == Role::StoreElement {
            *stores |=
                !frame.registers[Register(instruction.operands[0] as u32).number(body.locals) as usize].is_declared;
        }
        frame.step(graph, role, instruction, body.locals)
    };
    let (found, in_loops) = (forward::follow(program, &body, &flow, entry, step)?, flow.in_loops());
    Some(
        found
            .into_iter()
            .map(|it| Site { position: it.position, in_loop: in_loops[it.block], known: it.value })
            .collect(),
    )
}

/// The class that a method returns, if it returns an object.
fn result_class(graph: &Graph, method: ItemId) -> Option<ItemId> {
    let proto = graph.signature(method)?;
    let is_object = shorty_type(graph.format.flavour, graph.shorty(proto).next().unwrap_or(0)).is_none();
    graph.edges(proto).first().filter(|_| is_object).map(|edge| edge.target)
}

impl Frame {
    fn step(&mut self, graph: &Graph, role: Role, instruction: &Instruction, locals: u32) -> Option<Known> {
        let (mut known, mut twin) = (None, None);
        let made = match role {
            Role::Call(dispatch) => {
                let named = instruction.items().next()?;
                known = Some(Known { named, dispatch, objects: self.pass(graph, dispatch, instruction, locals) });
                match dispatch {
                    Dispatch::New => Object::new(graph, Some(graph.owner(named))),
                    _ => Object::of(graph, result_class(graph, named)),
                }
            }
            Role::Copy => {
                instruction.reads(|register| twin = Some(register.number(locals) as usize));
                twin.map_or(self.accumulator, |source| self.registers[source])
            }
            Role::New => Object::new(graph, instruction.items().next()),
            Role::LoadField | Role::NewArray => {
                let field = instruction.items().next().filter(|_| role == Role::LoadField);
                Object { is_declared: true, ..Object::of(graph, field.and_then(|field| graph.signature(field))) }
            }
            Role::Cast { .. } | Role::NullCheck => {
                let class = Object::of(graph, instruction.items().next()).class.filter(|_| !self.accumulator.is_exact);
                self.accumulator.class = class.or(self.accumulator.class);
                self.accumulator.is_not_null |= role != Role::Cast { is_not_null: false };
                self.twin.into_iter().for_each(|twin| self.registers[twin] = self.accumulator);
                return None;
            }
            _ => Object::default(),
        };
        if let Some(register) = instruction.writes().map(|register| register.number(locals) as usize) {
            self.registers[register] = made;
            let is_store = role == Role::Copy && twin.is_none();
            self.twin = if is_store { Some(register) } else { self.twin.filter(|&twin| twin != register) };
        } else if instruction.has(Traits::WRITES_ACCUMULATOR) {
            (self.accumulator, self.twin) = (made, twin);
        }
        known
    }

    /// The objects that a call passes. Once it returns, its receiver is known not to be null.
    fn pass(&mut self, graph: &Graph, dispatch: Dispatch, call: &Instruction, locals: u32) -> Vec<Object> {
        let mut objects = Vec::new();
        let is_of_use = |named: &ItemId| {
            dispatch == Dispatch::Virtual || dispatch == Dispatch::Direct && !graph.kind(*named).is_foreign()
        };
        let Some(named) = call.items().next().filter(is_of_use) else { return objects };
        let mut receiver = None;
        call.reads(|register| {
            receiver.get_or_insert(register.number(locals) as usize);
            objects.push(self.registers[register.number(locals) as usize]);
        });
        if let Some(position) = accumulator_position(call) {
            objects.insert(position, self.accumulator);
            receiver = if position == 0 { self.twin } else { receiver };
        }
        let receiver = receiver.filter(|_| graph.flags(named) & IS_STATIC == 0);
        receiver.into_iter().for_each(|receiver| self.registers[receiver].is_not_null = true);
        objects
    }
}
