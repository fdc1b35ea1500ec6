//! Which implementation a virtual call runs for each class.
//!
//! Linking has bound each call to the method that it names. The VM lets an override widen its parameters and narrow
//! its result, by types that may lie outside the inputs. So a method that looks like an override, but has another
//! proto, makes the answer unknown.

use std::sync::{Arc, RwLock};

use foldhash::{HashMap, HashSet};

use super::is_library;
use crate::format::flags::{IS_ABSTRACT, IS_INTERFACE, IS_PROTECTED, IS_PUBLIC, IS_STATIC};
use crate::format::known::ROOT_CLASS;
use crate::format::{Kind, Role};
use crate::graph::{Graph, ItemId, MAX_SUPERTYPES};

/// With more subtypes than this, nothing is known of a method's implementations.
const MAX_SUBTYPES: usize = 1024;
/// What the root class implements, in any release.
const ROOT_METHODS: [&str; 6] = ["toString", "toLocaleString", "hasOwnProperty", "hashCode", "$_hashCode", "equals"];

pub struct Implementations {
    /// Each class that can have objects, with what it runs.
    classes: Vec<(ItemId, ItemId)>,
    pub methods: Vec<ItemId>,
}

type Answers = HashMap<(ItemId, ItemId), Option<Arc<Implementations>>>;

pub struct Hierarchy<'a> {
    pub graph: &'a Graph<'a>,
    /// For each local class: itself, and all that it extends and implements.
    supertypes: HashMap<ItemId, Vec<ItemId>>,
    subtypes: HashMap<ItemId, Vec<ItemId>>,
    /// Instance methods, by class and name.
    methods: HashMap<(ItemId, Option<ItemId>), Vec<ItemId>>,
    is_complete: bool,
    answers: RwLock<Answers>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        let (supertypes, subtypes, methods, answers) = Default::default();
        let mut hierarchy = Self { graph, supertypes, subtypes, methods, is_complete: true, answers };
        for &class in &graph.classes {
            let (mut types, mut next) = (vec![class.0], 0);
            while let Some(&known) = types.get(next).filter(|_| types.len() <= MAX_SUPERTYPES) {
                for supertype in graph.parent(known).into_iter().chain(graph.interfaces(known)) {
                    types.extend((!types.contains(&supertype)).then_some(supertype));
                }
                next += 1;
            }
            hierarchy.is_complete &= next == types.len();
            if next == types.len() {
                types.iter().for_each(|&supertype| hierarchy.subtypes.entry(supertype).or_default().push(class.0));
                hierarchy.supertypes.insert(class.0, types);
            }
            for method in graph.methods(class).filter(|&method| graph.flags(method) & IS_STATIC == 0) {
                hierarchy.methods.entry((class.0, graph.target(method, Role::Name))).or_default().push(method.0);
            }
        }
        hierarchy
    }

    /// With the class itself. There are none if it is foreign, or has too many.
    pub fn supertypes(&self, class: ItemId) -> Option<&[ItemId]> {
        self.supertypes.get(&class).map(Vec::as_slice)
    }

    pub fn is_subtype(&self, class: ItemId, of: ItemId) -> bool {
        class == of || self.supertypes(class).is_some_and(|types| types.contains(&of))
    }

    /// Whether it has no foreign ancestor but the root class.
    pub fn has_known_ancestors(&self, class: ItemId) -> bool {
        self.graph.ancestors(class).last().is_some_and(|last| self.graph.text(last) == ROOT_CLASS.as_bytes())
    }

    /// Whether the VM can load it with nothing but this file and the library.
    pub fn can_load(&self, class: ItemId) -> bool {
        let is_present = |&class: &ItemId| self.graph.kind(class) == Kind::Class || is_library(self.graph, class);
        self.supertypes(class).is_some_and(|types| types.iter().all(is_present))
    }

    /// The class's own override of `named`, if it has one. There is no answer if that cannot be told.
    fn own(&self, class: ItemId, named: ItemId) -> Option<Option<ItemId>> {
        let graph = self.graph;
        if class == graph.owner(named) && !graph.kind(named).is_foreign() {
            return Some(Some(named));
        }
        let proto = graph.signature(named)?;
        let type_codes = |proto: ItemId| {
            &graph.bytes(proto)[..graph.edges(proto).first().map_or(graph.bytes(proto).len(), |it| it.at())]
        };
        let namesakes = self.methods.get(&(class, graph.target(named, Role::Name))).into_iter().flatten();
        let mut similar =
            namesakes.filter(|&&it| graph.signature(it).is_none_or(|other| type_codes(other) == type_codes(proto)));
        let is_visible = |method: ItemId| graph.flags(method) & (IS_PUBLIC | IS_PROTECTED) != 0;
        match (similar.next(), similar.next()) {
            (None, _) => Some(None),
            (Some(&it), None) if graph.signature(it) == Some(proto) && is_visible(it) && is_visible(named) => {
                Some(Some(it))
            }
            _ => None,
        }
    }

    /// What an object of this very class runs, if that is known.
    pub fn dispatch(&self, class: ItemId, named: ItemId) -> Option<ItemId> {
        let (graph, supertypes) = (self.graph, self.supertypes(class)?);
        let is_interface = |class: ItemId| graph.flags(class) & IS_INTERFACE != 0;
        for ancestor in self.graph.ancestors(class).filter(|&it| graph.kind(it).is_foreign() || !is_interface(it)) {
            if graph.kind(ancestor).is_foreign() {
                let may_have_it = graph.text(ancestor) != ROOT_CLASS.as_bytes()
                    || ROOT_METHODS.iter().any(|it| it.as_bytes() == graph.name(named));
                (!may_have_it).then_some(())?;
            } else if let Some(method) = self.own(ancestor, named)? {
                return Some(method);
            }
        }
        // No class has it, so it is the default of the one interface that extends all others that have it.
        let mut declared = Vec::new();
        for &supertype in supertypes.iter().filter(|&&it| graph.text(it) != ROOT_CLASS.as_bytes()) {
            (graph.kind(supertype) == Kind::Class).then_some(())?;
            declared.extend(self.own(supertype, named)?);
        }
        let is_below = |a: ItemId, b: ItemId| self.is_subtype(graph.owner(a), graph.owner(b));
        declared.iter().copied().find(|&method| declared.iter().all(|&other| is_below(method, other)))
    }

    /// What the inputs' objects of this type run, if that is known for all.
    pub fn implementations(&self, class: ItemId, named: ItemId) -> Option<Arc<Implementations>> {
        if let Some(answer) = self.answers.read().ok()?.get(&(class, named)) {
            return answer.clone();
        }
        let subtypes = self.subtypes.get(&class).filter(|it| self.is_complete && it.len() <= MAX_SUBTYPES)?;
        let concrete = subtypes.iter().filter(|&&it| self.graph.flags(it) & (IS_ABSTRACT | IS_INTERFACE) == 0);
        let classes: Option<Vec<_>> = concrete.map(|&it| Some((it, self.dispatch(it, named)?))).collect();
        let answer = classes.map(|classes| {
            let mut methods: Vec<_> = classes.iter().map(|&(_, method)| method).collect();
            methods.sort_unstable();
            methods.dedup();
            Arc::new(Implementations { classes, methods })
        });
        self.answers.write().ok()?.insert((class, named), answer.clone());
        answer
    }

    /// The fewest classes that cover all the subtypes of the method's class that run something else.
    pub fn overriders(&self, implementations: &Implementations, method: ItemId) -> Vec<ItemId> {
        let owner = self.graph.owner(method);
        let others = || {
            implementations.classes.iter().filter(|it| it.1 != method && self.is_subtype(it.0, owner)).map(|it| it.0)
        };
        let all: HashSet<_> = others().collect();
        others().filter(|&class| !self.graph.ancestors(class).skip(1).any(|ancestor| all.contains(&ancestor))).collect()
    }
}
