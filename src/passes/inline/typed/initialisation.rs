//! A call initialises the class of the method that it names. A copy may skip that only if nothing could tell.

use foldhash::{HashMap, HashSet};

use super::hierarchy::Hierarchy;
use super::is_library;
use crate::edit::Type;
use crate::format::flags::{IS_PRIVATE, IS_PROTECTED, IS_STATIC, IS_VOLATILE};
use crate::format::isa::Traits;
use crate::graph::{ClassId, Graph, ItemId};
use crate::passes::inline::effects::Effect;
use crate::passes::inline::program::Program;

pub struct Initialisation {
    silent: HashSet<ItemId>,
    /// For each class, a static field whose load initialises it as a call would.
    pub triggers: HashMap<ItemId, ItemId>,
}

impl Initialisation {
    pub fn new(program: &Program, hierarchy: &Hierarchy) -> Self {
        let graph = program.graph;
        let classes = || graph.classes.iter().map(|class| class.0);
        let plain: HashSet<_> = classes().filter(|&class| only_sets_constants(program, class)).collect();
        let is_plain =
            |class: &ItemId| plain.contains(class) || graph.kind(*class).is_foreign() && is_library(graph, *class);
        Self {
            triggers: graph.classes.iter().filter_map(|&class| Some((class.0, trigger(graph, class)?))).collect(),
            silent: classes()
                .filter(|&it| hierarchy.supertypes(it).is_some_and(|all| all.iter().all(is_plain)))
                .collect(),
        }
    }

    /// Whether it makes no difference when the class is initialised. The library sets up only its own state.
    pub fn is_silent(&self, graph: &Graph, class: ItemId) -> bool {
        self.silent.contains(&class) || is_library(graph, class)
    }
}

/// Whether the class's initialiser, if it has one, only stores constants in its own fields. To read those is to
/// initialise the class.
fn only_sets_constants(program: &Program, class: ItemId) -> bool {
    let graph = program.graph;
    let mut initialisers = graph.methods(ClassId(class)).filter(|&method| graph.name(method) == b"<cctor>");
    initialisers.all(|method| {
        let Some(code) = graph.code_of(method) else { return false };
        let is_own =
            |id: ItemId| !graph.kind(id).local().is_member() || graph.kind(id).is_member() && graph.owner(id) == class;
        graph.edges(code).iter().all(|edge| is_own(edge.target))
            && graph.code(code).instructions(graph.format.isa).all(|it| {
                let is_straight =
                    program.effect(it.opcode) < Effect::Visible && !it.opcode.traits.contains(Traits::JUMP);
                is_straight || it.opcode.mnemonic.starts_with("ststatic") || it.opcode.mnemonic == "lda.const"
            })
    })
}

/// A field that any class may load, which initialises this class and does nothing else.
fn trigger(graph: &Graph, class: ClassId) -> Option<ItemId> {
    let can_load =
        |field| graph.signature(field).is_some_and(|kind| matches!(Type::of(kind).suffix(), "" | ".64" | ".obj"));
    let is_plain = |field| graph.flags(field) & (IS_STATIC | IS_VOLATILE | IS_PRIVATE | IS_PROTECTED) == IS_STATIC;
    graph.fields(class).map(ItemId::from).find(|&field| is_plain(field) && can_load(field))
}
