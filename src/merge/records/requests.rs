//! Finds what a module asks for: in its module record, and in its code.

use std::borrow::Cow;

use super::modules::{Language, Module, Modules};
use crate::format::{Role, text};
use crate::graph::{CHECKED, CodeId, Graph, ItemId, MethodId};

/// The kind of an import.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    Static,
    /// `import lazy`: resolved with the importer, and evaluated at its first use.
    Lazy,
    /// `import("literal")`.
    Dynamic,
}

pub struct Request<'data> {
    pub text: Cow<'data, str>,
    pub how: How,
    /// The field or method that has the module record or the code.
    pub member: ItemId,
    /// That item's role for the member.
    pub holder: Role,
    /// Which of that item's edges holds the text.
    pub edge: usize,
}

#[derive(Default)]
pub struct Requests<'data> {
    pub named: Vec<Request<'data>>,
    /// The methods that import something other than a literal.
    pub computed: Vec<MethodId>,
}

pub fn of<'data>(graph: &Graph<'data>, module: &Module) -> Requests<'data> {
    let mut requests = Requests::default();
    let field_with = |role| graph.fields(module.class).find_map(|field| Some((field.0, graph.target(field, role)?)));
    if let Some((member, record)) = field_with(Role::ModuleRecord) {
        // The requests are the record's first list, and their count is its second word.
        let count = graph.bytes(record)[4..].first_chunk().map_or(0, |&count| u32::from_le_bytes(count));
        let lazy_flags = field_with(Role::LazyFlags).map_or(&[][..], |(_, flags)| &graph.bytes(flags)[4..]);
        for (number, edge) in graph.edges(record).iter().enumerate().take(count as usize) {
            let how = if lazy_flags.get(number).is_some_and(|&flag| flag != 0) { How::Lazy } else { How::Static };
            let text = text::to_str(graph.text(edge.target));
            requests.named.push(Request { text, how, member, holder: Role::ModuleRecord, edge: number });
        }
    }
    for method in graph.methods(module.class) {
        graph.code_of(method).into_iter().for_each(|code| scan(graph, method, code, &mut requests));
    }
    requests
}

/// The named requests of every module, each with its importer.
pub fn of_all<'a, 'data>(
    graph: &Graph<'data>,
    modules: &'a Modules<'data>,
) -> impl Iterator<Item = (&'a Module<'data>, Request<'data>)> {
    modules.list.iter().flat_map(|module| of(graph, module).named.into_iter().map(move |request| (module, request)))
}

/// `import("x")` is `lda.str` directly before `dynamicimport`, with no jump in between.
fn scan<'data>(graph: &Graph<'data>, method: MethodId, id: CodeId, requests: &mut Requests<'data>) {
    let (code, isa) = (graph.code(id), graph.format.isa);
    let (mut sites, mut previous) = (Vec::new(), None);
    for instruction in code.instructions(isa) {
        if instruction.opcode.mnemonic.ends_with("dynamicimport") {
            sites.push((instruction, previous));
        }
        previous = Some(instruction);
    }
    if sites.is_empty() {
        return;
    }
    let blocks = code.try_blocks().map_or_else(|_| Vec::new(), |(blocks, _)| blocks);
    let handlers = blocks.iter().flat_map(|block| &block.catches).map(|catch| i64::from(catch.handler.start));
    let mut joins: Vec<_> = code.instructions(isa).filter_map(|jump| jump.destination()).chain(handlers).collect();
    joins.sort_unstable();
    for (site, previous) in sites {
        let is_direct = site.opcode.mnemonic == "dynamicimport" && joins.binary_search(&site.pc.into()).is_err();
        match previous.filter(|load| is_direct && load.opcode.mnemonic == "lda.str") {
            Some(load) => {
                let (edge, operand) = graph.edge_from(id, code.head_size + load.pc as usize).expect(CHECKED);
                let text = text::to_str(graph.text(operand.target));
                requests.named.push(Request { text, how: How::Dynamic, member: method.0, holder: Role::Code, edge });
            }
            None if requests.computed.last() != Some(&method) => requests.computed.push(method),
            None => {}
        }
    }
}

/// What a CommonJS module might pass to `require`, which is a function like any other: each string in its code.
pub fn possibly_required<'data>(graph: &Graph<'data>, module: &Module) -> Vec<Cow<'data, str>> {
    let methods = graph.methods(module.class).filter(|_| module.language == Language::CommonJs);
    let codes = methods.filter_map(|method| graph.code_of(method));
    let mut strings: Vec<_> = codes.flat_map(|code| graph.targets(code, Role::StringOperand)).collect();
    strings.sort_unstable();
    strings.dedup();
    strings.into_iter().map(|string| text::to_str(graph.text(string))).collect()
}
