//! Typed views of items. The reader has checked every item, so none of these can fail.

use super::{ClassId, CodeId, Edge, FieldId, Graph, ItemId, MethodId};
use crate::error::Error;
use crate::format::bytes::{Cursor, leb_len};
use crate::format::code::Code;
use crate::format::flags::{IS_STATIC, REGION_SHIFT};
use crate::format::tags::{MEMBER_FLAGS_AT, PRIMITIVES, shorty_type};
use crate::format::{Form, Kind, Role, annotation, text};

/// Room for most labels.
const LABEL_SIZE: usize = 64;

pub const CHECKED: &str = "the reader checked this item";

impl<'data> Graph<'data> {
    pub fn targets(&self, id: impl Into<ItemId>, role: Role) -> impl Iterator<Item = ItemId> {
        self.edges(id).iter().filter(move |edge| edge.role() == role).map(|edge| edge.target)
    }

    /// The first target in this role.
    #[inline]
    pub fn target(&self, id: impl Into<ItemId>, role: Role) -> Option<ItemId> {
        self.targets(id, role).next()
    }

    /// The edge that is stored at this position of the item. A null offset has none.
    pub fn edge_at(&self, id: impl Into<ItemId>, at: usize) -> Option<Edge> {
        self.edge_from(id, at).map(|(_, edge)| edge).filter(|edge| edge.at() == at)
    }

    /// The first edge at this position of the item or after it, with its number among the item's.
    pub fn edge_from(&self, id: impl Into<ItemId>, at: usize) -> Option<(usize, Edge)> {
        let edges = self.edges(id);
        let number = edges.partition_point(|edge| edge.at() < at);
        Some((number, *edges.get(number)?))
    }

    /// A string's MUTF-8 text, or a class's descriptor, or a primitive type's name.
    #[inline(always)]
    pub fn text(&self, id: impl Into<ItemId>) -> &'data [u8] {
        let id = id.into();
        match (self.kind(id), self.bytes_of(self.item(id))) {
            (Kind::String, [0..0x80, text @ .., _]) => text,
            (_, bytes) => self.any_text(id, bytes),
        }
    }

    fn any_text(&self, id: ItemId, bytes: &'data [u8]) -> &'data [u8] {
        let rest = &bytes[leb_len(bytes)..];
        match self.kind(id) {
            Kind::Primitive => PRIMITIVES[id.index()].as_bytes(),
            Kind::Class => &rest[..memchr::memchr(0, rest).expect(CHECKED)],
            _ => &rest[..rest.len() - 1],
        }
    }

    /// A class's descriptor without its `L` and `;`.
    pub fn record_name(&self, class: impl Into<ItemId>) -> &'data [u8] {
        let descriptor = self.text(class);
        descriptor.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(descriptor)
    }

    pub fn fields(&self, class: ClassId) -> impl Iterator<Item = FieldId> {
        self.targets(class, Role::Field).map(FieldId)
    }

    pub fn methods(&self, class: ClassId) -> impl Iterator<Item = MethodId> {
        self.targets(class, Role::Method).map(MethodId)
    }

    /// The fields, then the methods.
    pub fn members(&self, class: ClassId) -> impl Iterator<Item = ItemId> {
        self.edges(class).iter().filter(|edge| edge.form() == Form::Implied).map(|edge| edge.target)
    }

    /// The static VM finds a method by bisection.
    pub fn has_sorted_methods(&self, class: ClassId) -> bool {
        self.methods(class).is_sorted_by_key(|method| text::method_order(self.name(method)))
    }

    /// The methods of all classes.
    pub fn all_methods(&self) -> impl Iterator<Item = MethodId> {
        self.classes.iter().flat_map(|&class| self.methods(class))
    }

    /// Those that have code, each with it.
    pub fn code_owners(&self) -> impl Iterator<Item = (MethodId, CodeId)> {
        self.all_methods().filter_map(|method| Some((method, self.code_of(method)?)))
    }

    /// The class of a field, a method or an annotation.
    #[inline]
    pub fn owner(&self, id: impl Into<ItemId>) -> ItemId {
        self.edges(id)[0].target
    }

    /// The name of a field or method.
    #[inline]
    pub fn name(&self, member: impl Into<ItemId>) -> &'data [u8] {
        self.text(self.target(member, Role::Name).expect(CHECKED))
    }

    /// A field's type, or a method's proto if it has one.
    #[inline]
    pub fn signature(&self, member: impl Into<ItemId>) -> Option<ItemId> {
        Some(self.edges(member)[1]).filter(|edge| edge.role() != Role::Name).map(|edge| edge.target)
    }

    /// The four-bit codes of a proto's types.
    pub fn shorty(&self, proto: ItemId) -> impl Iterator<Item = u8> {
        self.bytes(proto).iter().flat_map(|byte| [byte & 0xf, byte >> 4]).take_while(|&code| code != 0)
    }

    /// The names of a proto's types: the result's, then the parameters'.
    pub fn proto_types(&self, proto: ItemId) -> impl Iterator<Item = &'data [u8]> {
        let mut references = self.edges(proto).iter();
        self.shorty(proto).map(move |code| match shorty_type(self.format.flavour, code) {
            Some(primitive) => primitive.as_bytes(),
            None => self.record_name(references.next().expect(CHECKED).target),
        })
    }

    /// The flags of a class, field or method. A dynamic method's come without its region's number.
    pub fn flags(&self, id: impl Into<ItemId>) -> u32 {
        let id = id.into();
        let item = self.item(id);
        let mut cursor = Cursor::new(self.bytes(id), MEMBER_FLAGS_AT);
        if item.kind == Kind::Class {
            cursor.at = 0;
            cursor.text().and_then(|_| cursor.u32()).expect(CHECKED);
        }
        // Foreign fields of old files have none.
        let flags = cursor.uleb().unwrap_or(0);
        if item.kind == Kind::Method && self.format.is_dynamic() { flags & ((1 << REGION_SHIFT) - 1) } else { flags }
    }

    #[inline]
    pub fn code_of(&self, method: MethodId) -> Option<CodeId> {
        self.target(method, Role::Code).map(CodeId)
    }

    #[inline]
    pub fn code(&self, code: CodeId) -> Code<'data> {
        Code::read(Cursor::new(self.bytes(code), 0)).expect(CHECKED)
    }

    /// The elements of an annotation, with their names.
    pub fn elements(&self, annotation: ItemId) -> impl Iterator<Item = (&'data [u8], annotation::Element)> {
        let elements = annotation::elements(&mut Cursor::new(self.bytes(annotation), 0)).expect(CHECKED);
        elements.map(move |element| (self.text(self.edge_at(annotation, element.at).expect(CHECKED).target), element))
    }

    /// A method's annotation of the class with this descriptor.
    pub fn annotation(&self, method: MethodId, descriptor: &[u8]) -> Option<ItemId> {
        self.targets(method, Role::Annotation).find(|&annotation| self.text(self.owner(annotation)) == descriptor)
    }

    /// The size of a dynamic method's inline cache array.
    pub fn cache_slots(&self, method: MethodId) -> u32 {
        let found = self.annotation(method, annotation::SLOT_NUMBER_CLASS);
        let mut elements = found.into_iter().flat_map(|annotation| self.elements(annotation));
        elements.find(|(name, _)| *name == annotation::SLOT_NUMBER_ELEMENT).map_or(0, |(_, element)| element.value)
    }

    /// How people and profiles name an item: `record`, `record::member`, a quoted string, or else its kind.
    pub fn label(&self, id: impl Into<ItemId>) -> String {
        let mut label = String::with_capacity(LABEL_SIZE);
        self.push_label(&mut label, id.into());
        label
    }

    fn push_label(&self, out: &mut String, id: ItemId) {
        match self.kind(id).local() {
            Kind::String => out.push_str(&text::quote(self.text(id))),
            Kind::Class | Kind::Primitive => text::push_shown(out, self.record_name(id)),
            Kind::Field | Kind::Method => {
                self.push_label(out, self.owner(id));
                out.push_str("::");
                text::push_shown(out, self.name(id));
            }
            other => out.push_str(other.name()),
        }
    }

    /// The label, with what tells a static member from its overloads.
    pub fn full_label(&self, id: impl Into<ItemId>) -> String {
        let id = id.into();
        let is_member = self.kind(id).local().is_member() && !self.format.is_dynamic();
        let Some(signature) = is_member.then(|| self.signature(id)).flatten() else { return self.label(id) };
        let mut label = String::with_capacity(2 * LABEL_SIZE);
        label.push_str(if self.flags(id) & IS_STATIC == 0 { "" } else { "static " });
        self.push_label(&mut label, id);
        if self.kind(signature) == Kind::Proto {
            let mut types = self.proto_types(signature);
            let result = types.next().unwrap_or_default();
            label.push('(');
            for (number, parameter) in types.enumerate() {
                label.push_str(if number == 0 { "" } else { ", " });
                text::push_shown(&mut label, parameter);
            }
            label.push_str("): ");
            text::push_shown(&mut label, result);
        } else {
            label.push_str(": ");
            self.push_label(&mut label, signature);
        }
        label
    }

    /// Adds the input and the offset that the item came from.
    pub fn locate(&self, id: impl Into<ItemId>, error: Error) -> Error {
        match self.source_of(id) {
            Some((source, offset)) => error.in_file(source.name).at_offset(offset as usize),
            None => error,
        }
    }
}
