//! Whether two items mean the same, wherever they lie and whichever graph holds them.
//!
//! Two items are the same if their bytes are, holes aside, and so are their targets, pair by pair. Classes,
//! fields and methods are targets by name only, so a comparison never leaves the item's own data. Old type data
//! is cyclic, so a pair under comparison is assumed to be the same until something in it differs.

use foldhash::{HashSet, HashSetExt};

use super::{Graph, ItemId};
use crate::format::flags::IS_STATIC;
use crate::format::{Form, Kind, Role};

/// Compares items of a left graph with items of a right one. The two may be one graph.
pub struct Comparer<'a> {
    left: &'a Graph<'a>,
    right: &'a Graph<'a>,
    /// Pairs that are proven the same, or under comparison.
    assumed: HashSet<(ItemId, ItemId)>,
    /// Pairs of the current comparison, in the order in which they were met.
    met: Vec<(ItemId, ItemId)>,
    blanks: (Vec<u8>, Vec<u8>),
}

impl<'a> Comparer<'a> {
    pub fn new(left: &'a Graph<'a>, right: &'a Graph<'a>) -> Self {
        Self { left, right, assumed: HashSet::new(), met: Vec::new(), blanks: Default::default() }
    }

    /// Compares two items and all the data that they reach. For classes that leaves out the members.
    pub fn same(&mut self, left: impl Into<ItemId>, right: impl Into<ItemId>) -> bool {
        self.met.clear();
        self.meet(left.into(), right.into());
        let mut next = 0;
        while let Some(&(left, right)) = self.met.get(next) {
            if !self.same_step(left, right) {
                self.met.iter().for_each(|pair| _ = self.assumed.remove(pair));
                return false;
            }
            next += 1;
        }
        true
    }

    /// Compares two classes with their members. The order of methods does not count.
    pub fn same_class(&mut self, left: super::ClassId, right: super::ClassId) -> bool {
        let (left_members, right_members) = (self.left.members_by_name(left), self.right.members_by_name(right));
        self.same(left, right)
            && left_members.len() == right_members.len()
            && left_members.into_iter().zip(right_members).all(|(left, right)| self.same(left, right))
    }

    fn meet(&mut self, left: ItemId, right: ItemId) {
        if self.assumed.insert((left, right)) {
            self.met.push((left, right));
        }
    }

    fn same_step(&mut self, left: ItemId, right: ItemId) -> bool {
        let (left_graph, right_graph) = (self.left, self.right);
        self.blanks.0.clear();
        self.blanks.1.clear();
        left_graph.encode_blank(left, &mut self.blanks.0);
        right_graph.encode_blank(right, &mut self.blanks.1);
        let stored = |graph: &'a Graph, id| graph.edges(id).iter().filter(|edge| edge.form() != Form::Implied);
        left_graph.kind(left) == right_graph.kind(right)
            && self.blanks.0 == self.blanks.1
            && stored(left_graph, left).count() == stored(right_graph, right).count()
            && stored(left_graph, left)
                .zip(stored(right_graph, right))
                .all(|(left, right)| left.role() == right.role() && self.same_target(left.target, right.target))
    }

    fn same_target(&mut self, left: ItemId, right: ItemId) -> bool {
        let (left_graph, right_graph) = (self.left, self.right);
        match (left_graph.kind(left).local(), right_graph.kind(right).local()) {
            (left_kind, right_kind) if left_kind != right_kind => false,
            (Kind::String, _) => left_graph.bytes(left) == right_graph.bytes(right),
            (Kind::Class | Kind::Primitive, _) => left_graph.text(left) == right_graph.text(right),
            (Kind::Field | Kind::Method, _) => {
                // A member's identity is its class, its type or proto if it has one, its name and, where that can
                // tell overloads apart, whether it is static.
                let identity = |graph: &'a Graph, id| {
                    let edges = graph.edges(id).iter();
                    edges.take_while(|edge| matches!(edge.role(), Role::Owner | Role::Type | Role::Proto | Role::Name))
                };
                let is_static = |graph: &Graph, id| graph.flags(id) & IS_STATIC != 0;
                (left_graph.format.is_dynamic() || is_static(left_graph, left) == is_static(right_graph, right))
                    && identity(left_graph, left).count() == identity(right_graph, right).count()
                    && identity(left_graph, left)
                        .zip(identity(right_graph, right))
                        .all(|(left, right)| self.same_target(left.target, right.target))
            }
            _ => {
                self.meet(left, right);
                true
            }
        }
    }
}

impl Graph<'_> {
    /// A class's fields and then its methods, each sorted stably by name.
    pub fn members_by_name(&self, class: super::ClassId) -> Vec<ItemId> {
        let mut members: Vec<_> = self.members(class).collect();
        members.sort_by_cached_key(|&member| (self.kind(member), self.name(member)));
        members
    }
}
