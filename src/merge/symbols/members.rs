//! Binds foreign methods and fields to their definitions, as the VM would find them.
//!
//! Leaving a member foreign is always safe, since the VM then does the search. So a reference is bound only where
//! the inputs alone decide what the VM would find.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Names, Report};
use crate::format::flags::{IS_INTERFACE, IS_STATIC};
use crate::format::{Kind, Role};
use crate::graph::{self, ClassId, Graph, ItemId, MAX_SUPERTYPES, PerItem};

/// What tells the members of one class apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    name: Option<ItemId>,
    /// A method's proto or a field's type, so a method never equals a field.
    signature: Option<ItemId>,
    is_static: bool,
}

impl Key {
    pub fn of(graph: &Graph, member: ItemId) -> Self {
        let (name, signature) = (graph.target(member, Role::Name), graph.signature(member));
        Self { name, signature, is_static: graph.flags(member) & IS_STATIC != 0 }
    }
}

/// Makes equal protos one item. Classes must have been unified.
pub fn unify_protos(graph: &mut Graph) {
    let protos: Vec<_> = graph.ids_of(Kind::Proto).collect();
    graph.redirect(graph::repeats(graph, &protos, |proto, key| graph.encode_identity(proto, |edge| edge.target, key)));
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Found {
    Definition(ItemId),
    LeftToVm,
    Nothing,
}

pub fn resolve(graph: &mut Graph, may_lack_members: &Names, report: &mut Report, faults: &mut Vec<String>) {
    let mut search = Search { graph, indexed: graph.per_item(false), members: HashMap::new() };
    let (mut known, mut bindings) = (HashMap::new(), Vec::new());
    let mut unresolved: Vec<Vec<ItemId>> = Vec::new();
    for member in graph.ids().filter(|&id| matches!(graph.kind(id), Kind::ForeignField | Kind::ForeignMethod)) {
        let (owner, key) = (graph.owner(member), Key::of(graph, member));
        let outcome: Result<ItemId, usize> =
            *known.entry((owner, key)).or_insert_with(|| match search.find(member, key) {
                Found::Definition(definition) => Ok(definition),
                Found::Nothing if !may_lack_members.has(graph, owner) => {
                    unresolved.push(Vec::new());
                    Err(unresolved.len() - 1)
                }
                _ => {
                    report.foreign_members += 1;
                    Ok(member)
                }
            });
        match outcome {
            Ok(target) if target == member => {}
            Ok(target) => {
                report.resolved_members += usize::from(!graph.kind(target).is_foreign());
                bindings.push((member, target));
            }
            Err(fault) => unresolved[fault].push(member),
        }
    }
    faults.extend(unresolved.iter().map(|references| describe_unresolved(graph, references)));
    graph.redirect(bindings);
}

fn describe_unresolved(graph: &Graph, references: &[ItemId]) -> String {
    let (member, owner) = (references[0], graph.owner(references[0]));
    let users: Vec<_> = references.iter().map(|&reference| graph.input_of(reference)).collect();
    let what = graph.kind(member).local().name();
    let namesakes = graph.members(ClassId(owner)).filter(|&other| graph.name(other) == graph.name(member));
    let candidates: String = namesakes.map(|other| format!("; it has {}", graph.full_label(other))).collect();
    let (name, users, home) = (graph.full_label(member), users.join(", "), graph.input_of(owner));
    format!("unresolved {what}: {name} is used in {users}, but the class in {home} lacks it{candidates}")
}

struct Search<'a> {
    graph: &'a Graph<'a>,
    /// The classes whose members are in `members`.
    indexed: PerItem<bool>,
    members: HashMap<(ItemId, Key), ItemId>,
}

impl Search<'_> {
    fn find(&mut self, member: ItemId, key: Key) -> Found {
        let (owner, is_field) = (self.graph.owner(member), self.graph.kind(member) == Kind::ForeignField);
        let found = self.in_supertypes(owner, key, is_field);
        if !is_field || self.graph.format.has_foreign_field_flags {
            return found;
        }
        // Only the instruction says whether an old foreign field is static.
        match (found, self.in_supertypes(owner, Key { is_static: true, ..key }, true)) {
            (Found::Nothing, only) | (only, Found::Nothing) => only,
            _ => Found::LeftToVm,
        }
    }

    fn in_class(&mut self, class: ItemId, key: Key) -> Option<ItemId> {
        if self.indexed.first_visit(class) {
            for member in self.graph.members(ClassId(class)) {
                self.members.entry((class, Key::of(self.graph, member))).or_insert(member);
            }
        }
        self.members.get(&(class, key)).copied()
    }

    /// All superclasses come before any interface.
    fn in_supertypes(&mut self, owner: ItemId, key: Key, is_field: bool) -> Found {
        let graph = self.graph;
        let mut types = Vec::new();
        let mut next = Some(owner);
        while let Some(class) = next {
            if graph.kind(class) != Kind::Class || types.len() == MAX_SUPERTYPES {
                return Found::LeftToVm;
            }
            if let Some(definition) = self.in_class(class, key) {
                return Found::Definition(definition);
            }
            types.push(class);
            next = graph.parent(class).filter(|_| graph.flags(class) & IS_INTERFACE == 0);
        }
        let has_parent = types.last().is_some_and(|&last| graph.parent(last).is_some());
        let absent = if has_parent { Found::LeftToVm } else { Found::Nothing };
        // Interfaces pass on their instance methods and their static fields.
        if key.is_static != is_field {
            return absent;
        }
        let (mut seen, mut definitions) = (HashSet::default(), Vec::new());
        while let Some(class) = types.pop() {
            for interface in graph.interfaces(class).filter(|&interface| seen.insert(interface)) {
                if graph.kind(interface) != Kind::Class {
                    return Found::LeftToVm;
                }
                definitions.extend(self.in_class(interface, key));
                types.push(interface);
            }
            if seen.len() > MAX_SUPERTYPES {
                return Found::LeftToVm;
            }
        }
        match definitions[..] {
            [] => absent,
            [definition] => Found::Definition(definition),
            _ => Found::LeftToVm,
        }
    }
}
