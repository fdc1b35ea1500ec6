//! Who owns each item: the one method, module and package that use it, at each level where there is only one.

use super::modules::{self, Names};
use crate::format::Kind;
use crate::graph::{Graph, PerItem};

/// In place of a number: more than one.
pub const SEVERAL: u32 = u32::MAX - 1;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub package: u32,
    pub module: u32,
    /// An item's id. What a class or a field uses counts as used by several.
    pub method: u32,
}

impl Owner {
    pub const NOBODY: Self = Self { package: NONE, module: NONE, method: NONE };

    pub fn join(self, other: Self) -> Self {
        let join = |a: u32, b: u32| if a == b || a == NONE || b == NONE { a.min(b) } else { SEVERAL };
        Self {
            package: join(self.package, other.package),
            module: join(self.module, other.module),
            method: join(self.method, other.method),
        }
    }
}

pub struct Owners {
    pub items: PerItem<Owner>,
    pub modules: Names,
    pub packages: Names,
}

impl Owners {
    /// An item's owner widens at most four times, so this is linear however much is shared.
    pub fn new(graph: &Graph, file: &str) -> Self {
        let (mut items, mut modules, mut packages) =
            (graph.per_item(Owner::NOBODY), Names::default(), Names::default());
        let mut pending = Vec::new();
        for &class in &graph.classes {
            let (module, package) = modules::of_class(graph, class, file);
            let (module, package) = (modules.number(&module), packages.number(&package));
            for root in graph.members(class).chain([class.0]) {
                let method = if graph.kind(root) == Kind::Method { root.0 } else { SEVERAL };
                items[root] = Owner { package, module, method };
                pending.push(root);
                while let Some(id) = pending.pop() {
                    let user = items[id];
                    for edge in graph.edges(id) {
                        let (target, kind) = (edge.target, edge.target_kind());
                        let owner = items[target].join(user);
                        if owner != items[target] && (!kind.is_named() || graph.kind(target).is_foreign()) {
                            items[target] = owner;
                            pending.extend((kind != Kind::String).then_some(target));
                        }
                    }
                }
            }
        }
        Self { items, modules, packages }
    }
}
