//! A model of what the VM reads from a file at start-up. Layout and page counts both follow from it.
//!
//! On a *first launch* the VM walks all classes, member names, annotations and the head of every code item, and
//! then runs the start-up code. On a *later launch* a snapshot replaces the walk.
//!
//! The static VM has no walk: it loads each class when code first names it. But it sums the whole file on opening,
//! so there the model gives the working set after that, and no page fault is saved.

pub mod pages;
mod reads;

pub use reads::{Launch, Moment, Reads};

use crate::format::{Kind, Role};
use crate::graph::{ClassId, Graph, ItemId, MethodId, PerItem};

#[derive(Clone, Copy, Debug)]
pub enum Read {
    Item(ItemId),
    /// The first bytes of a method or of a code item.
    Head(ItemId),
    /// The table slots of the code of this method.
    Slots(ItemId),
}

/// The reads of the walk at a first launch.
pub fn walk(graph: &Graph, mut read: impl FnMut(Read)) {
    let mut seen = graph.per_item(false);
    for &class in graph.classes.iter().filter(|_| graph.format.is_dynamic()) {
        read(Read::Item(class.0));
        for member in graph.members(class) {
            read(Read::Item(member));
            for edge in graph.edges(member) {
                match edge.role() {
                    Role::Name => read(Read::Item(edge.target)),
                    Role::Code => read(Read::Head(edge.target)),
                    Role::Annotation if graph.kind(member) == Kind::Method && seen.first_visit(edge.target) => {
                        let annotation = edge.target;
                        read(Read::Item(annotation));
                        read(Read::Item(graph.owner(annotation)));
                        graph.targets(annotation, Role::Name).for_each(|name| read(Read::Item(name)));
                    }
                    _ => {}
                }
            }
        }
    }
}

/// The reads of running code. What an earlier call has read is not always reported again.
pub struct Run<'a> {
    graph: &'a Graph<'a>,
    seen: PerItem<bool>,
    pending: Vec<ItemId>,
}

impl<'a> Run<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        Self { graph, seen: graph.per_item(false), pending: Vec::new() }
    }

    /// Resolving a module reads its fields' names, its record and its lazy flags.
    pub fn load(&mut self, class: ClassId, read: &mut impl FnMut(Read)) {
        if !self.graph.format.is_dynamic() {
            return self.value(class.0, Role::Owner, read);
        }
        if !self.seen.first_visit(class) {
            return;
        }
        for edge in self.graph.fields(class).flat_map(|field| self.graph.edges(field)) {
            if !matches!(edge.role(), Role::Owner | Role::Type | Role::ScopeNames | Role::TypeSummary) {
                self.value(edge.target, edge.role(), read);
            }
        }
    }

    /// Running a method reads its code and all that the code names, but no other method's code: defining a
    /// function does not run it.
    pub fn call(&mut self, method: MethodId, read: &mut impl FnMut(Read)) {
        let graph = self.graph;
        self.load(ClassId(graph.owner(method)), read);
        read(Read::Head(method.0));
        let Some(code) = graph.code_of(method).filter(|&code| self.seen.first_visit(code)) else { return };
        read(Read::Item(code.0));
        read(Read::Slots(method.0));
        for edge in graph.edges(code) {
            let role = edge.role();
            if role == Role::ConstructorOperand {
                graph.targets(edge.target, Role::Name).for_each(|name| read(Read::Item(name)));
            }
            self.value(edge.target, role, read);
        }
    }

    #[inline]
    fn value(&mut self, id: ItemId, role: Role, read: &mut impl FnMut(Read)) {
        self.touch(id, role, read);
        while let Some(id) = self.pending.pop() {
            // Loading a static class reads its supertypes and each member's name and signature, and no more.
            let (kind, edges) = (self.graph.kind(id), self.graph.edges(id).iter());
            let is_read = |role| match kind.local() {
                Kind::Class => matches!(role, Role::Parent | Role::Interface | Role::Field | Role::Method),
                Kind::Field | Kind::Method => matches!(role, Role::Owner | Role::Name | Role::Proto),
                _ => kind != Kind::Proto,
            };
            edges.filter(|edge| is_read(edge.role())).for_each(|edge| self.touch(edge.target, edge.role(), read));
        }
    }

    #[inline]
    fn touch(&mut self, id: ItemId, role: Role, read: &mut impl FnMut(Read)) {
        match role.target() {
            Kind::Class if self.graph.format.is_dynamic() => {}
            _ if !self.seen.first_visit(id) => {}
            Kind::Method | Kind::Field if self.graph.format.is_dynamic() => read(Read::Head(id)),
            Kind::String => read(Read::Item(id)),
            _ => {
                read(Read::Item(id));
                self.pending.push(id);
            }
        }
    }
}
