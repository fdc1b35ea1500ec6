//! Whether a method's code may run in another class. The verifier checks each member that it names against that class.

use foldhash::HashSet;

use super::hierarchy::Hierarchy;
use crate::format::Role;
use crate::format::flags::{IS_PRIVATE, IS_PROTECTED, IS_PUBLIC};
use crate::format::known::OF_CALLER;
use crate::graph::{Edge, Graph, ItemId};
use crate::passes::inline::program::{Number, Program};

#[derive(Default)]
struct Needs {
    /// The private and protected members that it names.
    members: Vec<ItemId>,
    /// Whether it does something that is known to work in its own class only.
    own_class: bool,
    watches_frames: bool,
}

pub struct Access(Vec<Needs>);

impl Access {
    pub fn new(program: &Program, hierarchy: &Hierarchy) -> Self {
        let graph = program.graph;
        let calls = |method: Number, is_it: &dyn Fn(&[u8]) -> bool| {
            operands(program, method).any(|edge| edge.role() == Role::MethodOperand && is_it(graph.name(edge.target)))
        };
        let can_ask = graph.find_string(OF_CALLER.as_bytes()).is_some();
        let watches = program.each(|method| can_ask && calls(method, &|name| name == OF_CALLER.as_bytes()));
        // By name, since a call may be virtual.
        let watchers = program.methods.iter().zip(&watches).filter(|(_, watches)| **watches);
        let watchers: HashSet<_> = watchers.map(|(&method, _)| graph.name(method)).collect();
        Self(program.each(|method| {
            let class = program.class_of(method);
            let own_class = !watchers.is_empty() && calls(method, &|name| watchers.contains(name));
            let mut needs = Needs { own_class, watches_frames: watches[method], ..Needs::default() };
            for edge in operands(program, method) {
                let member = edge.target;
                if edge.role() == Role::WideFieldOperand {
                    // It is looked up by name, at run time.
                    needs.own_class = true;
                } else if graph.kind(member).is_foreign() {
                    needs.own_class |=
                        graph.flags(member) & IS_PUBLIC == 0 && !is_public_by_inference(hierarchy, member, class);
                } else if graph.flags(member) & IS_PUBLIC == 0 {
                    needs.members.push(member);
                }
            }
            needs
        }))
    }

    pub fn watches_frames(&self, method: Number) -> bool {
        self.0[method].watches_frames
    }

    /// Whether the method of class `owner` may be copied into `class`.
    pub fn allows(&self, hierarchy: &Hierarchy, method: Number, owner: ItemId, class: ItemId) -> bool {
        let needs = &self.0[method];
        owner == class || !needs.own_class && needs.members.iter().all(|&member| is_open(hierarchy, member, class))
    }
}

/// Whether the class may name the local member.
fn is_open(hierarchy: &Hierarchy, member: ItemId, class: ItemId) -> bool {
    let (flags, owner) = (hierarchy.graph.flags(member), hierarchy.graph.owner(member));
    match () {
        () if flags & IS_PUBLIC != 0 => true,
        () if flags & IS_PROTECTED != 0 => hierarchy.is_subtype(class, owner),
        () => flags & IS_PRIVATE == 0 || class == owner,
    }
}

/// A reference need not tell a foreign member's access. But `user` may name it, so it is public unless it could be
/// the user's own, or a foreign supertype's.
fn is_public_by_inference(hierarchy: &Hierarchy, member: ItemId, user: ItemId) -> bool {
    let graph: &Graph = hierarchy.graph;
    let is_related = hierarchy.is_subtype(user, graph.owner(member));
    hierarchy.has_known_ancestors(user) && (!is_related || graph.kind(graph.owner(member)).is_foreign())
}

/// The fields and methods that a method's code names.
fn operands<'a>(program: &'a Program, method: Number) -> impl Iterator<Item = &'a Edge> {
    let edges = program.graph.code_of(program.methods[method]).into_iter().flat_map(|code| program.graph.edges(code));
    edges.filter(|edge| edge.target_kind().is_member())
}
