//! What a module's code says about which of its functions can have run. That tells closures apart where names do not.

use foldhash::{HashMap, HashSet};

use crate::format::Kind;
use crate::graph::{Graph, MethodId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prospect {
    /// What defines it did not run.
    #[default]
    None,
    Possible,
    /// The module's body is sure to call it.
    Certain,
}

/// The prospects of those that have any, if only `listed` methods ran. The module's body calls `certain`.
pub fn of(graph: &Graph, certain: &[MethodId], listed: &HashSet<MethodId>) -> HashMap<MethodId, Prospect> {
    // New code is certain to run too, but no line means it or what it defines.
    let mut pending: Vec<_> = certain.iter().copied().filter(|method| listed.contains(method)).collect();
    let mut found: HashMap<_, _> = pending.iter().map(|&method| (method, Prospect::Certain)).collect();
    let mut seen_literals = HashSet::default();
    while let Some(method) = pending.pop() {
        let operands = graph.code_of(method).map_or(&[][..], |code| graph.edges(code)).iter();
        let literals = operands.clone().filter(|edge| edge.target_kind() == Kind::Literal);
        let members =
            literals.filter(|edge| seen_literals.insert(edge.target)).flat_map(|edge| graph.edges(edge.target));
        for edge in operands.chain(members).filter(|edge| edge.target_kind() == Kind::Method) {
            let defined = MethodId(edge.target);
            if listed.contains(&defined) && !found.contains_key(&defined) {
                found.insert(defined, Prospect::Possible);
                pending.push(defined);
            }
        }
    }
    found
}
