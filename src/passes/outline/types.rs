//! What the static verifier asks of a helper: a signature, and access to what it names.
//!
//! An argument gets the type that its use declares, which the verifier has accepted for that value already. The result
//! gets the type that its source declares, which is all that the verifier knew of it.

use foldhash::HashSet;

use crate::edit::{Body, Editor, Instruction, Register, Signature, Type};
use crate::format::flags::{IS_FINAL, IS_PUBLIC};
use crate::format::isa::Traits;
use crate::format::known::{OF_CALLER, ROOT_CLASS};
use crate::format::{Kind, Role};
use crate::graph::{Graph, ItemId, MethodId};

/// The names of the natives that tell which method called them, or count frames, and of the methods that use
/// `Class.ofCaller`. Names stand for the methods, since a call may be virtual.
pub fn look_at_caller(graph: &Graph) -> HashSet<ItemId> {
    let natives = [OF_CALLER, "current", "provisionStackTrace", "stackTraceLines", "loadLibraryWithPermissionCheck"];
    let asks = |&method: &MethodId| {
        let mut callees = graph.code_of(method).into_iter().flat_map(|code| graph.targets(code, Role::MethodOperand));
        callees.any(|callee| graph.name(callee) == OF_CALLER.as_bytes())
    };
    let natives = natives.into_iter().filter_map(|name| graph.find_string(name.as_bytes())).map(ItemId::from);
    natives.chain(graph.all_methods().filter(asks).filter_map(|method| graph.target(method, Role::Name))).collect()
}

/// Whether a method of an unrelated class may do with the member what `user` does.
pub fn is_open_to_helpers(graph: &Graph, instruction: &Instruction, member: ItemId, user: MethodId) -> bool {
    let (name, mnemonic, flags) = (graph.name(member), instruction.mnemonic(), graph.flags(member));
    let is_initialising = (mnemonic.starts_with("call") && name.starts_with(b"<c"))
        || (mnemonic.starts_with("st") && flags & IS_FINAL != 0);
    if is_initialising {
        return false;
    }
    if !graph.kind(member).is_foreign() {
        return flags & IS_PUBLIC != 0;
    }
    // Its access is unknown. It cannot be protected if the user has no foreign ancestor that could have declared it.
    let is_known = |class: ItemId| graph.kind(class) == Kind::Class || graph.text(class) == ROOT_CLASS.as_bytes();
    graph.ancestors(graph.owner(user)).all(|class| is_known(class) && class != graph.owner(member))
}

#[derive(Clone, Copy)]
enum Value {
    Argument(usize),
    Declared(Type),
    /// A constant, or something else of which the verifier may know more than a signature can say.
    Other,
}

struct Frame {
    accumulator: Value,
    locals: Vec<Value>,
    arguments: Vec<Option<Type>>,
}

impl Frame {
    fn get(&self, register: Register) -> Value {
        register
            .as_argument()
            .map_or_else(|| self.locals[register.0 as usize], |position| Value::Argument(position as usize))
    }

    /// `None` stands for a use whose type is not known.
    fn use_as(&mut self, value: Value, wanted: Option<Type>) -> Option<()> {
        let Value::Argument(position) = value else { return Some(()) };
        (*self.arguments[position].get_or_insert(wanted?) == wanted?).then_some(())
    }
}

pub fn signature(graph: &Graph, editor: &Editor, body: &Body, has_result: bool) -> Option<Signature> {
    let (locals, arguments) = (vec![Value::Other; body.locals as usize], vec![None; body.arguments as usize]);
    let mut frame = Frame { accumulator: Value::Other, locals, arguments };
    for instruction in body.instructions() {
        let mut values = Vec::new();
        instruction.reads(|register| values.push(frame.get(register)));
        values.extend(instruction.has(Traits::READS_ACCUMULATOR).then_some(frame.accumulator));
        let (wanted, made) = effect(graph, editor, instruction, &values)?;
        if let Some(wanted) = wanted {
            let wanted = wanted.into_iter().map(Some).chain(std::iter::repeat(None));
            values.iter().zip(wanted).try_for_each(|(&value, wanted)| frame.use_as(value, wanted))?;
        }
        if instruction.mnemonic() == "checkcast" {
            // The verifier narrows every copy of the value.
            frame.locals.fill(Value::Other);
            frame.accumulator = Value::Other;
        } else if let Some(register) = instruction.writes() {
            frame.locals[register.0 as usize] = made;
        } else if instruction.has(Traits::WRITES_ACCUMULATOR) {
            frame.accumulator = made;
        }
    }
    let result = match frame.accumulator {
        _ if !has_result => Type::Void,
        Value::Declared(result) if result != Type::Void => result,
        _ => return None,
    };
    let arguments: Vec<_> = frame.arguments.into_iter().collect::<Option<_>>()?;
    let is_typed = arguments.iter().chain([&result]).all(|kind| kind.suffix() != ".dyn");
    is_typed.then_some(Signature { result, arguments })
}

/// The types that the instruction asks of `values`, as far as they are known, and what it makes. One that only copies
/// or tests a value asks nothing.
fn effect(
    graph: &Graph,
    editor: &Editor,
    instruction: &Instruction,
    values: &[Value],
) -> Option<(Option<Vec<Type>>, Value)> {
    let (mnemonic, member) = (instruction.mnemonic(), instruction.items().next());
    let owner = || member.map(|member| Type::Reference(graph.owner(member)));
    let field = || graph.signature(member?).map(Type::of);
    if editor.is_typed_call(instruction) {
        let (mut wanted, in_accumulator) = instruction.passed_types(graph)?;
        wanted.extend(in_accumulator);
        let made = if mnemonic.starts_with("initobj") { owner()? } else { Signature::of(graph, member?)?.result };
        return Some((Some(wanted), Value::Declared(made)));
    }
    Some(match mnemonic.split('.').next()? {
        "mov" | "lda" | "sta" => (None, values.first().copied().unwrap_or(Value::Other)),
        "ets" => (None, Value::Other),
        "ldobj" => (Some(vec![owner()?]), Value::Declared(field()?)),
        "stobj" if mnemonic.starts_with("stobj.v") => (Some(vec![field()?, owner()?]), Value::Other),
        "stobj" => (Some(vec![owner()?, field()?]), Value::Other),
        "ldstatic" => (None, Value::Declared(field()?)),
        "ststatic" => (Some(vec![field()?]), Value::Other),
        "fadd2" | "fsub2" | "fmul2" | "fdiv2" => {
            (Some(vec![Type::Primitive("f64"); 2]), Value::Declared(Type::Primitive("f64")))
        }
        _ => (Some(Vec::new()), Value::Other),
    })
}
