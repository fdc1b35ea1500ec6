//! Lets methods with equal code share one code item.
//!
//! Equal means the same bytes and the very same targets: two literals with equal content have their own table slots,
//! so code that names them differs. The methods themselves stay, with their names, debug info and caches.
//!
//! It gives up nothing that the VM reports. But native crash and sampling unwinders find a method from its pc alone,
//! so they may name the twin.

use super::report::Folded;
use crate::format::Role;
use crate::graph::{self, Graph};
use crate::sort;

pub fn run(graph: &mut Graph) -> Folded {
    let owners: Vec<_> = graph.code_owners().collect();
    let mut is_owned = graph.per_item(false);
    owners.iter().for_each(|&(_, code)| is_owned[code] = true);
    let mut codes: Vec<_> = graph.ids().filter(|&id| is_owned[id]).collect();
    sort::by_key(&mut codes, |code| graph.origin(code));
    let firsts = foldhash::HashMap::from_iter(graph::repeats(graph, &codes, |code, key| {
        graph.encode_identity(code, |edge| edge.target, key)
    }));

    let mut folded = Folded::default();
    for (method, first) in owners.into_iter().filter_map(|(method, code)| Some((method, *firsts.get(&code.0)?))) {
        graph.retarget(method, Role::Code, first);
        folded.methods += 1;
    }
    folded
}
