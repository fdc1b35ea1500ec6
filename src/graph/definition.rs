//! Classes, fields and methods in an editable form: take the definition, change it, and put its draft back.

use super::query::CHECKED;
use super::{ClassId, Draft, FieldId, Graph, ItemId, MethodId, StringId};
use crate::error::Result;
use crate::format::bytes::{Cursor, Sink};
use crate::format::tags::{self, MEMBER_FLAGS_AT, NO_PROTO, Payload};
use crate::format::{Kind, Role, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    /// One of the numbers in [`crate::format::tags`].
    pub number: u8,
    pub value: TagValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TagValue {
    /// Little-endian, in `size` bytes.
    Number {
        size: usize,
        value: u32,
    },
    Sleb(i32),
    Reference(Role, ItemId),
    Interfaces(Vec<ItemId>),
}

#[derive(Clone, Debug, Default)]
pub struct ClassDefinition {
    pub descriptor: Vec<u8>,
    pub parent: Option<ItemId>,
    pub flags: u32,
    pub tags: Vec<Tag>,
    pub fields: Vec<FieldId>,
    pub methods: Vec<MethodId>,
}

#[derive(Clone, Debug)]
pub struct MemberDefinition {
    /// `Field` or `Method`, or a foreign one, which has no tags.
    pub kind: Kind,
    pub owner: ItemId,
    /// A field's type, or a method's proto if it has one.
    pub signature: Option<ItemId>,
    pub name: StringId,
    pub flags: u32,
    pub tags: Vec<Tag>,
}

impl ClassDefinition {
    pub fn draft(&self) -> Draft {
        let mut draft = Draft::default();
        text::put_string(&mut draft, &self.descriptor);
        match self.parent {
            Some(parent) => draft.refer(Role::Parent, parent),
            None => draft.put_u32(0),
        }
        for number in [self.flags, self.fields.len() as u32, self.methods.len() as u32] {
            draft.put_uleb(number);
        }
        put_tags(&mut draft, &self.tags);
        self.fields.iter().for_each(|&field| draft.refer(Role::Field, field));
        self.methods.iter().for_each(|&method| draft.refer(Role::Method, method));
        draft
    }
}

impl MemberDefinition {
    pub fn draft(&self) -> Draft {
        let mut draft = Draft::default();
        draft.refer(Role::Owner, self.owner);
        match self.signature {
            Some(kind) if self.kind.local() == Kind::Field => draft.refer(Role::Type, kind),
            Some(proto) => draft.refer(Role::Proto, proto),
            None => draft.put_u16(NO_PROTO),
        }
        draft.refer(Role::Name, self.name);
        draft.put_uleb(self.flags);
        if !self.kind.is_foreign() {
            put_tags(&mut draft, &self.tags);
        }
        draft
    }
}

fn put_tags(draft: &mut Draft, tags: &[Tag]) {
    let mut ordered: Vec<_> = tags.iter().collect();
    ordered.sort_by_key(|tag| tags::order(tag.number));
    for tag in ordered {
        draft.put(&[tag.number]);
        match tag.value {
            TagValue::Number { size, value } => draft.put(&value.to_le_bytes()[..size]),
            TagValue::Sleb(value) => draft.put_sleb(value),
            TagValue::Reference(role, target) => draft.refer(role, target),
            TagValue::Interfaces(ref interfaces) => {
                draft.put_uleb(interfaces.len() as u32);
                interfaces.iter().for_each(|&interface| draft.refer(Role::Interface, interface));
            }
        }
    }
    draft.put(&[0]);
}

impl Graph<'_> {
    pub fn class_definition(&self, class: ClassId) -> ClassDefinition {
        let mut cursor = Cursor::new(self.bytes(class), 0);
        let mut read = || -> Result<_> {
            let (descriptor, _parent, flags) = (cursor.text()?.to_vec(), cursor.u32()?, cursor.uleb()?);
            let _member_counts = (cursor.uleb()?, cursor.uleb()?);
            Ok(ClassDefinition {
                descriptor,
                parent: self.parent(class),
                flags,
                tags: self.tags(class.0, cursor)?,
                fields: self.fields(class).collect(),
                methods: self.methods(class).collect(),
            })
        };
        read().expect(CHECKED)
    }

    pub fn member_definition(&self, member: impl Into<ItemId>) -> MemberDefinition {
        let member = member.into();
        let kind = self.kind(member);
        let mut cursor = Cursor::new(self.bytes(member), MEMBER_FLAGS_AT);
        let tags =
            if kind.is_foreign() { Ok(Vec::new()) } else { cursor.uleb().and_then(|_| self.tags(member, cursor)) };
        MemberDefinition {
            kind,
            owner: self.owner(member),
            signature: self.signature(member),
            name: StringId(self.target(member, Role::Name).expect(CHECKED)),
            flags: self.flags(member),
            tags: tags.expect(CHECKED),
        }
    }

    fn tags(&self, id: ItemId, mut cursor: Cursor) -> Result<Vec<Tag>> {
        let mut found = Vec::new();
        while let Some((number, payload)) =
            cursor.u8().map(|tag| tags::payload(self.kind(id), tag).map(|p| (tag, p)))?
        {
            let edge = self.edge_at(id, cursor.at);
            let mut fixed = |size| -> Result<_> {
                let value = cursor.take(size)?.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
                Ok(edge.map_or(TagValue::Number { size, value }, |edge| TagValue::Reference(edge.role(), edge.target)))
            };
            let value = match payload {
                Payload::Number(size) => fixed(size)?,
                Payload::Reference(_) | Payload::FieldValue => fixed(4)?,
                Payload::Sleb => TagValue::Sleb(cursor.sleb()?),
                Payload::Interfaces => {
                    cursor.uleb().and_then(|count| cursor.take(2 * count as usize))?;
                    TagValue::Interfaces(self.targets(id, Role::Interface).collect())
                }
            };
            found.push(Tag { number, value });
        }
        Ok(found)
    }
}
