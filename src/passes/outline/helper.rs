//! From a sequence to a helper method.

use foldhash::HashMap;
use rayon::prelude::*;

use super::collect::MAX_INPUTS;
use super::select::Candidate;
use super::{HELPER_BASE, Site, Unit, types};
use crate::edit::{Body, Editor, Instruction, Node, Origin, Register, Signature, Type};
use crate::format::flags::{ARROW_FUNCTION, PUBLIC_STATIC};
use crate::format::isa::OperandKind;
use crate::format::known::HIDDEN_ARGUMENTS;
use crate::format::{Kind, Role};
use crate::graph::{ClassId, Graph, ItemId, MemberDefinition, MethodId};
use crate::passes::{lines, marker};
use crate::retrace::map::{HELPER_FILE, HELPER_PREFIX};

/// Within these, static code needs no scratch registers.
const STATIC_FRAME: u32 = 16;

/// A sequence without its registers. Two sequences do the same if their words are equal.
pub struct Canonical {
    pub words: Vec<i64>,
    /// The registers that it reads before it writes them, in that order.
    pub inputs: Vec<Register>,
}

impl Canonical {
    pub fn new(editor: &Editor, sequence: &[&Instruction]) -> Self {
        let (mut words, mut inputs) = (Vec::with_capacity(4 * sequence.len()), Vec::new());
        for (place, instruction) in sequence.iter().enumerate() {
            words.push(editor.family(instruction.opcode) as i64);
            words.extend(instruction.values().filter(|(kind, _)| !kind.is_register()).map(|(_, value)| value));
            instruction.reads(|register| {
                let writer = sequence[..place].iter().rposition(|earlier| earlier.writes() == Some(register));
                if writer.is_none() && !inputs.contains(&register) {
                    inputs.push(register);
                }
                let input = || inputs.iter().take_while(|&&input| input != register).count();
                words.push(writer.map_or_else(|| -1 - input() as i64, |writer| writer as i64));
            });
        }
        Self { words, inputs }
    }
}

/// A helper that is not in the graph yet.
pub struct Template {
    words: Vec<i64>,
    body: Body,
    signature: Signature,
}

pub struct Helper {
    pub method: MethodId,
    pub words: Vec<i64>,
    /// Of each instruction.
    pub pcs: Vec<u32>,
}

/// One for each candidate, from its first site. There is none for a static sequence whose types cannot be told.
pub fn templates(graph: &Graph, editor: &Editor, units: &[Unit], candidates: &[Candidate]) -> Vec<Option<Template>> {
    let mut firsts: Vec<_> = candidates.iter().map(|sites| sites[0]).enumerate().collect();
    firsts.sort_by_key(|(_, site)| site.unit);
    let from_one_unit = |firsts: &[(usize, Site)]| -> Vec<_> {
        let body = editor.read(graph, units[firsts[0].1.unit as usize][0]).expect("it opened before");
        let instructions: Vec<_> = body.instructions().collect();
        let make = |site: Site| Template::new(graph, editor, &instructions[site.instructions()], site.has_result);
        firsts.iter().map(|&(number, site)| (number, make(site))).collect()
    };
    let mut templates: Vec<_> = firsts.par_chunk_by(|a, b| a.1.unit == b.1.unit).flat_map_iter(from_one_unit).collect();
    templates.sort_by_key(|&(number, _)| number);
    templates.into_iter().map(|(_, template)| template).collect()
}

impl Template {
    fn new(graph: &Graph, editor: &Editor, sequence: &[&Instruction], has_result: bool) -> Option<Self> {
        let Canonical { words, inputs } = Canonical::new(editor, sequence);
        let is_dynamic = graph.format.is_dynamic();
        // The first of four goes as `this`.
        let first_input = if is_dynamic { HIDDEN_ARGUMENTS - u32::from(inputs.len() == MAX_INPUTS) } else { 0 };
        // In their old order, which keeps ranges together.
        let mut locals: Vec<_> = sequence.iter().filter_map(|instruction| instruction.writes()).collect();
        locals.sort_unstable();
        locals.dedup();
        let origin = sequence[0].origin;
        let mut body = Body::new(origin.method, locals.len() as u32, first_input + inputs.len() as u32);
        for (place, &&old) in sequence.iter().enumerate() {
            let mut new = Instruction { origin: Origin::new(origin.method, 0, 0), ..old };
            for (operand, value) in old.opcode.operands().iter().zip(&mut new.operands) {
                let register = Register(*value as u32);
                if !operand.kind.is_register() || register == Register::UNUSED {
                    continue;
                }
                let is_local = operand.kind == OperandKind::RegisterOut
                    || sequence[..place].iter().any(|earlier| earlier.writes() == Some(register));
                let position =
                    if is_local { &locals } else { &inputs }.iter().position(|&other| other == register)? as u32;
                *value = if is_local { Register(position) } else { Register::argument(first_input + position) }.into();
            }
            body.nodes.push(Node::from(new));
        }
        let any = Type::Primitive("any");
        let signature = match is_dynamic {
            true => Signature { result: any, arguments: vec![any; body.arguments as usize] },
            false if body.locals + body.arguments > STATIC_FRAME => return None,
            false => types::signature(graph, editor, &body, has_result)?,
        };
        let suffix = if is_dynamic { "" } else { signature.result.suffix() };
        body.nodes.push(editor.op(&format!("return{suffix}"), &[], body.entry_origin()).into());
        editor.assemble(graph, &body).is_ok().then_some(Self { words, body, signature })
    }
}

/// Adds the helpers, and classes for them.
pub fn add(graph: &mut Graph, editor: &mut Editor, templates: Vec<Template>) -> Vec<Helper> {
    let is_dynamic = graph.format.is_dynamic();
    // The static VM verifies a whole class at once. A helper that names what a device lacks must not fail the others.
    let per_class = if is_dynamic { usize::MAX } else { 1 };
    let (mut helpers, mut classes, mut protos) = (Vec::new(), Vec::<ClassId>::new(), HashMap::default());
    for (number, Template { words, mut body, signature }) in templates.into_iter().enumerate() {
        if number % per_class == 0 {
            classes
                .push(marker::find(graph).filter(|_| number == 0).unwrap_or_else(|| marker::add(graph, classes.len())));
        }
        let has_protos = graph.format.has_protos;
        let add_proto = |signature: &Signature| graph.add(Kind::Proto, &signature.draft(graph.format.flavour));
        let proto: Option<ItemId> = has_protos.then(|| *protos.entry(signature).or_insert_with_key(add_proto));
        let definition = MemberDefinition {
            kind: Kind::Method,
            owner: classes[number / per_class].0,
            signature: proto,
            name: graph.intern(format!("{HELPER_PREFIX}{number}").as_bytes()),
            flags: if is_dynamic { ARROW_FUNCTION } else { PUBLIC_STATIC },
            tags: Vec::new(),
        };
        body.method = MethodId(graph.add(Kind::Method, &definition.draft()));
        let assembled = editor.assemble(graph, &body).expect("the template assembled");
        editor.commit(graph, assembled);
        let code = graph.code(graph.code_of(body.method).expect("it was just committed"));
        let pcs = code.instructions(graph.format.isa).map(|instruction| instruction.pc).collect();
        helpers.push(Helper { method: body.method, words, pcs });
    }
    let Some(&last_pc) = helpers.iter().filter_map(|helper: &Helper| helper.pcs.last()).max() else { return helpers };
    let (program, file) = (lines::add_pc_program(graph, last_pc), graph.intern(HELPER_FILE.as_bytes()));
    let debug = lines::add_pc_info(graph, HELPER_BASE, program);
    helpers.iter().for_each(|helper| graph.attach(helper.method, Role::DebugInfo, debug));
    for (class, members) in classes.into_iter().zip(helpers.chunks(per_class)) {
        let mut definition = graph.class_definition(class);
        definition.methods.extend(members.iter().map(|helper| helper.method));
        graph.replace(class, &definition.draft());
        lines::set_source_file(graph, class, file);
    }
    helpers
}
