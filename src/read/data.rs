//! Literal arrays, annotations, protos and the values that they point at.

use foldhash::HashMap;

use super::{Open, Reader, nesting};
use crate::error::{Error, Result};
use crate::format::annotation::{self, ArrayOf, Value};
use crate::format::bytes::Cursor;
use crate::format::literal::{self, Payload};
use crate::format::tags::shorty_type;
use crate::format::{Kind, Role};
use crate::graph::ItemId;

/// The element types of annotation arrays, by offset. Only the annotation knows them.
#[derive(Default)]
pub struct Arrays(HashMap<u32, ArrayOf>);

impl Reader<'_, '_> {
    pub(super) fn read_data(&mut self, offset: u32, kind: Kind) -> Result<ItemId> {
        let mut cursor = self.file.cursor(offset);
        let item = self.open(cursor.at);
        let file = self.file;
        match kind {
            Kind::Literal => literal::for_each_entry(file.format.flavour, &mut cursor, |entry| match entry.payload {
                Payload::Reference(role) => self.offset_edge(item, &mut Cursor::new(file.data, entry.at), role),
                _ => Ok(()),
            })?,
            Kind::ModuleRecord => literal::for_each_module_row(&mut cursor, |row| {
                self.offset_edges(item, &mut Cursor::new(file.data, row.at), row.strings, Role::StringValue)
            })?,
            Kind::LazyFlags => _ = cursor.u32().and_then(|count| cursor.take(count as usize))?,
            Kind::WideValue => _ = cursor.take(8)?,
            Kind::Annotation => self.read_annotation(item, &mut cursor)?,
            Kind::ArrayValue => self.read_array(item, &mut cursor)?,
            Kind::Proto => self.read_proto(item, &mut cursor)?,
            Kind::ParameterAnnotations => {
                for _ in 0..cursor.u32()? {
                    let count = cursor.u32()? as usize;
                    self.offset_edges(item, &mut cursor, count, Role::Annotation)?;
                }
            }
            Kind::MethodHandle => {
                let role = if cursor.u8()? < 4 { Role::HandledField } else { Role::HandledMethod };
                let (at, target) = (cursor.at, cursor.uleb()?);
                self.edge(item, at, role, target);
            }
            _ => unreachable!("a {} is not data", kind.name()),
        }
        let mut targets = self.graph.edges[item.first_edge..].iter().map(|edge| edge.target_kind());
        self.has_nesting |= targets.any(nesting::can_nest);
        self.close(item, kind, cursor.at)
    }

    fn offset_edges(&mut self, item: Open, cursor: &mut Cursor, count: usize, role: Role) -> Result<()> {
        (0..count).try_for_each(|_| self.offset_edge(item, cursor, role))
    }

    fn read_annotation(&mut self, item: Open, cursor: &mut Cursor) -> Result<()> {
        let class = self.slot_edge(item, &mut { *cursor }, self.file.region_at(item.start)?, Role::Owner)?;
        for element in annotation::elements(cursor)? {
            self.offset_edge(item, &mut Cursor::new(self.file.data, element.at), Role::Name)?;
            let role = match element.meaning() {
                Some(Value::Inline) => continue,
                Some(Value::Reference(role)) => role,
                Some(Value::Array(of)) => {
                    let is_empty = self.file.data.get(element.value as usize) == Some(&0);
                    if *self.arrays.0.entry(element.value).or_insert(of) != of && !is_empty {
                        return Err(Error::damaged(element.at, "one array has two element types"));
                    }
                    Role::ArrayValue
                }
                None => {
                    let cause = format!("unknown annotation element type {:?}", char::from(element.letter));
                    return Err(Error::unsupported(element.at, cause));
                }
            };
            // These names are short enough for their length to take one byte.
            let name = self.file.data.get(class as usize + 1..).unwrap_or_default();
            if self.file.format.is_dynamic() && annotation::NUMERIC_CLASSES.iter().any(|known| name.starts_with(known))
            {
                return Err(Error::damaged(element.at, "an annotation holds an offset where the VM reads a number"));
            }
            self.edge(item, element.value_at(), role, element.value);
        }
        Ok(())
    }

    fn read_array(&mut self, item: Open, cursor: &mut Cursor) -> Result<()> {
        let count = cursor.uleb()? as usize;
        match self.arrays.0[&(item.start as u32)] {
            ArrayOf::Numbers(size) => cursor.take(size * count).map(drop),
            ArrayOf::References(role) => self.offset_edges(item, cursor, count, role),
            ArrayOf::Nothing if count == 0 => Ok(()),
            ArrayOf::Nothing => Err(Error::unsupported(item.start, "an annotation's array has no element type")),
        }
    }

    /// Four bits for each type, up to a zero, and then a type slot for each of them that is a reference.
    fn read_proto(&mut self, item: Open, cursor: &mut Cursor) -> Result<()> {
        let mut references = 0;
        loop {
            let word = cursor.u16()?;
            let types = (0..4).map(|number| word >> (4 * number) & 0xf).take_while(|&code| code != 0);
            references +=
                types.clone().filter(|&code| shorty_type(self.file.format.flavour, code as u8).is_none()).count();
            if types.count() < 4 {
                break;
            }
        }
        (0..references)
            .try_for_each(|_| self.slot_edge(item, cursor, self.file.region_at(item.start)?, Role::Type).map(drop))
    }
}
