//! What a class says of itself before its members, of which there may be very many.

use super::{ClassId, Graph, ItemId, StringId};
use crate::format::{Form, Role};

/// A search that meets more supertypes than this, as in a cycle, gives up. No real class has nearly so many.
pub const MAX_SUPERTYPES: usize = 256;

impl Graph<'_> {
    /// A foreign class has no such targets.
    fn in_head(&self, class: impl Into<ItemId>, role: Role) -> impl Iterator<Item = ItemId> {
        let head = self.edges(class).iter().take_while(|edge| edge.form() != Form::Implied);
        head.filter(move |edge| edge.role() == role).map(|edge| edge.target)
    }

    pub fn parent(&self, class: impl Into<ItemId>) -> Option<ItemId> {
        self.in_head(class, Role::Parent).next()
    }

    pub fn interfaces(&self, class: ItemId) -> impl Iterator<Item = ItemId> {
        self.in_head(class, Role::Interface)
    }

    /// The class and its parents, up to the first foreign one.
    pub fn ancestors(&self, class: ItemId) -> impl Iterator<Item = ItemId> {
        std::iter::successors(Some(class), |&class| self.parent(class)).take(MAX_SUPERTYPES)
    }

    pub fn source_file(&self, class: ClassId) -> Option<StringId> {
        self.in_head(class, Role::SourceFile).next().map(StringId)
    }

    /// Whether it is one of the dynamic compiler's annotation classes. The VM reads only their names, and compilers
    /// differ in the rest.
    pub fn is_compilers_own(&self, class: ClassId) -> bool {
        self.text(class).starts_with(b"L_ES") && self.members(class).next().is_none()
    }
}
