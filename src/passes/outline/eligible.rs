//! Which methods sequences may be taken from.

use super::Unit;
use crate::format::flags::{CONCURRENT, KIND_SHIFT};
use crate::format::{Kind, Role};
use crate::graph::{Graph, ItemId, MethodId, PerItem};
use crate::passes::patterns;
use crate::profile::Marks;

/// Also returns the patterns that match nothing.
pub fn units(graph: &Graph, marks: &Marks, patterns: &[String]) -> (Vec<Unit>, Vec<String>) {
    let mut is_excluded = if graph.format.is_dynamic() { shared_between_threads(graph) } else { graph.per_item(false) };
    marks.methods(graph).for_each(|(_, method)| is_excluded[method] = true);
    let unmatched = patterns::mark(graph, patterns, &mut is_excluded);
    let mut owners: Vec<_> = graph.code_owners().map(|(method, code)| (code, method)).collect();
    owners.sort_by_key(|&(code, _)| (graph.origin(code), code));
    let units =
        owners.chunk_by(|a, b| a.0 == b.0).map(|sharers| Unit::from_iter(sharers.iter().map(|&(_, method)| method)));
    // Static methods that share code may differ in their types, and in what they have access to.
    let is_eligible =
        |unit: &Unit| (graph.format.is_dynamic() || unit.len() == 1) && !unit.iter().any(|&method| is_excluded[method]);
    (units.filter(is_eligible).collect(), unmatched)
}

/// Concurrent and sendable functions, the methods of sendable classes, and whatever those define. Their closures do
/// not get the usual environment, module and caches.
fn shared_between_threads(graph: &Graph) -> PerItem<bool> {
    let mut pending: Vec<ItemId> = Vec::new();
    let mut is_scanned = graph.per_item(false);
    for method in graph.all_methods() {
        if graph.flags(method) >> KIND_SHIFT >= CONCURRENT {
            pending.push(method.0);
        }
        let Some(code) = graph.code_of(method).filter(|&code| is_scanned.first_visit(code)) else { continue };
        for pair in graph.edges(code).windows(2).filter(|pair| pair[0].role() == Role::ConstructorOperand) {
            // The prefix, the opcode and a 16-bit cache slot precede the constructor.
            let before =
                pair[0].at().checked_sub(4).and_then(|start| graph.format.isa.opcode_at(&graph.bytes(code)[start..]));
            if before.is_some_and(|opcode| opcode.mnemonic == "callruntime.definesendableclass") {
                pending.extend(pair.iter().map(|edge| edge.target));
            }
        }
    }
    let mut is_shared = graph.per_item(false);
    while let Some(id) = pending.pop() {
        if is_shared.first_visit(id) {
            let holder =
                if graph.kind(id) == Kind::Method { graph.code_of(MethodId(id)).map(ItemId::from) } else { Some(id) };
            let edges = holder.into_iter().flat_map(|holder| graph.edges(holder));
            pending.extend(
                edges.filter(|edge| matches!(edge.target_kind(), Kind::Method | Kind::Literal)).map(|edge| edge.target),
            );
        }
    }
    is_shared
}
