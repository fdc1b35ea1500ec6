//! Classes with their fields and methods, local and foreign.

use super::code::Owner;
use super::enums::EnumDefault;
use super::{Open, Reader};
use crate::error::{Error, Result};
use crate::format::bytes::Cursor;
use crate::format::flags::{IS_ANNOTATION, REGION_SHIFT};
use crate::format::tags::{self, NO_PROTO, PRIMITIVES, Payload};
use crate::format::{Kind, Role, header, text};
use crate::graph::{ClassId, Edge, ItemId};

/// What a field's value can only be understood by.
struct FieldContext<'data> {
    class: &'data [u8],
    class_flags: u32,
    /// A primitive's code, or a class's offset.
    kind: u32,
    name_offset: u32,
}

impl<'data> Reader<'_, 'data> {
    /// Reads every local class, in file order. Returns the methods that have code.
    pub(super) fn read_classes(&mut self) -> Result<Vec<Owner>> {
        let header = &self.file.header;
        let listed = header.classes.entries(self.file.data);
        let mut offsets: Vec<_> = listed.filter(|offset| !header.foreign.contains(offset)).collect();
        if offsets.is_empty() {
            return Err(Error::new("the file defines no class", "leave it out"));
        }
        offsets.sort_unstable();
        let mut owners = Vec::new();
        for offset in offsets {
            self.check_offset(offset, Kind::Class).map_err(|error| error.at_offset(header.classes.position(0)))?;
            self.read_class(offset, &mut owners)?;
        }
        // The output's export table is built by the same rule.
        header::check_exports(self.file.data, header.exports)?;
        Ok(owners)
    }

    fn read_class(&mut self, offset: u32, owners: &mut Vec<Owner>) -> Result<()> {
        let mut cursor = self.file.cursor(offset);
        let item = self.open(cursor.at);
        let descriptor = cursor.text()?;
        match (cursor.at, cursor.u32()?) {
            (_, 0) => {}
            (at, parent) => self.edge(item, at, Role::Parent, parent),
        }
        let (flags, fields, methods) = (cursor.uleb()?, cursor.uleb()? as usize, cursor.uleb()? as usize);
        self.read_tags(item, Kind::Class, &mut cursor, None)?;
        if fields + methods > (self.file.data.len() - cursor.at) / tags::MEMBER_FLAGS_AT {
            return Err(Error::damaged(item.start, "a class has more members than the file has room for"));
        }
        // The members are the next items.
        let first_member = self.graph.items.len() + 1;
        for number in 0..fields + methods {
            let role = if number < fields { Role::Field } else { Role::Method };
            self.edge(item, cursor.at, role, (first_member + number) as u32);
        }
        let class = self.close(item, Kind::Class, cursor.at)?;
        self.publish(class)?;
        self.graph.classes.push(ClassId(class));
        for number in 0..fields + methods {
            let kind = if number < fields { Kind::Field } else { Kind::Method };
            let (member, region) = (self.open(cursor.at), self.file.region_at(cursor.at)?);
            let (owner, field_kind, name_offset) = self.read_member_head(member, kind, &mut cursor, region)?;
            if owner != offset {
                return Err(Error::damaged(member.start, "a member names another class as its own"));
            }
            let stated_region = (cursor.uleb()? >> REGION_SHIFT) as usize;
            if kind == Kind::Method && self.file.format.is_dynamic() && stated_region != region {
                let cause =
                    format!("a method's flags name index region {stated_region}, but it lies in region {region}");
                return Err(Error::damaged(member.start, cause));
            }
            let field = FieldContext { class: descriptor, class_flags: flags, kind: field_kind, name_offset };
            self.read_tags(member, kind, &mut cursor, Some(&field))?;
            let code = self.graph.edges[member.first_edge..].iter().position(|edge| edge.role() == Role::Code);
            owners.extend(code.map(|number| member.first_edge + number).map(|edge| Owner {
                code_offset: self.graph.edges[edge].target.0,
                region: region as u32,
                edge: edge as u32,
            }));
            let id = self.close(member, kind, cursor.at)?;
            self.publish(id)?;
        }
        Ok(())
    }

    /// Returns the offset of the member's class, a field's type, and the offset of the name.
    #[inline]
    fn read_member_head(
        &mut self,
        item: Open,
        kind: Kind,
        cursor: &mut Cursor,
        region: usize,
    ) -> Result<(u32, u32, u32)> {
        let owner = self.slot_edge(item, cursor, region, Role::Owner)?;
        let signature = match (kind, { *cursor }.u16()?) {
            (Kind::Field, _) => self.slot_edge(item, cursor, region, Role::Type)?,
            (_, NO_PROTO) => cursor.u16()?.into(),
            _ => self.slot_edge(item, cursor, region, Role::Proto)?,
        };
        let name = { *cursor }.u32()?;
        self.offset_edge(item, cursor, Role::Name)?;
        Ok((owner, signature, name))
    }

    /// `kind` is the local kind that the reference asked for.
    pub(super) fn read_foreign(&mut self, offset: u32, kind: Kind) -> Result<ItemId> {
        let mut cursor = self.file.cursor(offset);
        let item = self.open(cursor.at);
        if kind == Kind::Class {
            cursor.text()?;
            return self.close(item, Kind::ForeignClass, cursor.at);
        }
        self.read_member_head(item, kind, &mut cursor, self.file.region_at(item.start)?)?;
        if kind == Kind::Method || self.file.format.has_foreign_field_flags {
            cursor.uleb()?;
        }
        self.close(item, if kind == Kind::Field { Kind::ForeignField } else { Kind::ForeignMethod }, cursor.at)
    }

    #[inline]
    fn read_tags(&mut self, item: Open, kind: Kind, cursor: &mut Cursor, field: Option<&FieldContext>) -> Result<()> {
        let mut previous = 0;
        loop {
            let (at, tag) = (cursor.at, cursor.u8()?);
            if tag == 0 {
                return Ok(());
            }
            let unknown = || Error::unsupported(at, format_args!("unknown {} tag {tag}", kind.name()));
            let payload = tags::payload(kind, tag).ok_or_else(unknown)?;
            if tag == previous && payload != Payload::Reference(Role::Annotation) {
                return Err(Error::damaged(at, format_args!("{} tag {tag} is repeated", kind.name())));
            }
            if tags::order(tag) < tags::order(previous) {
                return Err(Error::damaged(at, format_args!("the tags of a {} are out of order", kind.name())));
            }
            previous = tag;
            match (payload, field) {
                (Payload::Number(size), _) => _ = cursor.take(size)?,
                (Payload::Reference(role), _) => self.offset_edge(item, cursor, role)?,
                (Payload::Interfaces, _) => {
                    let region = self.file.region_at(item.start)?;
                    for _ in 0..cursor.uleb()? {
                        self.slot_edge(item, cursor, region, Role::Interface)?;
                    }
                }
                (Payload::Sleb | Payload::FieldValue, Some(field)) => {
                    self.read_field_value(item, cursor, payload, field)?
                }
                (Payload::Sleb | Payload::FieldValue, None) => return Err(unknown()),
            }
        }
    }

    fn read_field_value(
        &mut self,
        item: Open,
        cursor: &mut Cursor,
        payload: Payload,
        field: &FieldContext,
    ) -> Result<()> {
        let at = cursor.at;
        let primitive = PRIMITIVES.get(field.kind as usize).copied();
        let name = || self.file.cursor(field.name_offset).text();
        let refusal = |problem: &str| -> Result<Error> {
            let (class, name) = (text::show(field.class), text::show(name()?));
            Ok(Error::unsupported(at, format_args!("field {name} of {class} {problem}")))
        };
        let by_name = || -> Result<_> {
            let is_compilers = self.file.format.is_dynamic() && field.class_flags & IS_ANNOTATION == 0;
            Ok(if is_compilers { role_by_name(field.class, name()?) } else { None })
        };
        if payload == Payload::Sleb {
            let is_misplaced = cursor.sleb()? != 0 && primitive == Some("u32") && by_name()?.is_some();
            return if is_misplaced { Err(refusal("holds a number where an offset belongs")?) } else { Ok(()) };
        }
        // Only floats and offsets are stored in four bytes.
        let offset = cursor.u32()?;
        let role = match primitive {
            Some("f32") => return Ok(()),
            Some("f64" | "i64" | "u64") => Some(Role::WideValue),
            Some(_) => by_name()?,
            None => role_by_type(self.file.cursor(field.kind).text()?),
        };
        match role {
            Some(Role::TypeSummary | Role::ScopeNames) if offset == 0 => {}
            Some(role) => self.graph.edges.push(Edge::new(at - item.start, role, ItemId(offset))),
            None => {
                let refusal = refusal("holds an offset whose target cannot be named")?;
                if self.file.format.is_dynamic() || field.class_flags & IS_ANNOTATION == 0 {
                    return Err(refusal);
                }
                self.enum_defaults.push(EnumDefault { place: self.graph.edges.len(), class: field.kind, refusal });
                self.edge(item, at, Role::StringValue, offset);
            }
        }
        Ok(())
    }
}

/// Unmerged files keep in classes of their own what merged files keep in fields of each record.
fn role_by_name(class: &[u8], field: &[u8]) -> Option<Role> {
    match (class, field) {
        (b"L_ESModuleRecord;", _) | (_, b"moduleRecordIdx") => Some(Role::ModuleRecord),
        (b"L_ModuleRequestPhaseRecord;", _) | (_, b"moduleRequestPhaseIdx") => Some(Role::LazyFlags),
        (b"L_ESScopeNamesRecord;", _) | (_, b"scopeNames") => Some(Role::ScopeNames),
        (_, b"typeSummaryOffset") => Some(Role::TypeSummary),
        (_, b"jsonFileContent") => Some(Role::StringValue),
        _ => None,
    }
}

fn role_by_type(descriptor: &[u8]) -> Option<Role> {
    match descriptor {
        b"Lpanda.String;" | b"Lpanda/String;" | b"Lstd/core/String;" => Some(Role::StringValue),
        [b'[', ..] => Some(Role::LiteralValue),
        _ => None,
    }
}
