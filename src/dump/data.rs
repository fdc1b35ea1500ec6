//! The text of everything but code. Each form of listing says how it names the items that are referred to.

use std::fmt::Write;

use crate::format::bytes::Cursor;
use crate::format::literal::{self, Payload};
use crate::format::{Kind, text};
use crate::graph::{CHECKED, ClassId, Graph, ItemId, Tag, TagValue};

/// Gives the text that stands for an item where another refers to it.
pub type Namer<'a> = &'a mut dyn FnMut(ItemId) -> String;

/// The text for an item that needs neither an offset nor a number to be named.
pub fn own_name(graph: &Graph, id: ItemId) -> Option<String> {
    match graph.kind(id) {
        Kind::Proto => Some(graph.shown_proto(id)),
        kind => (kind.is_named() || matches!(kind, Kind::String | Kind::Primitive)).then(|| graph.full_label(id)),
    }
}

/// A local class or any member: its name and flags, and its tags apart.
pub fn definition(graph: &Graph, id: ItemId) -> (String, Vec<Tag>) {
    if graph.kind(id) == Kind::Class {
        let class = graph.class_definition(ClassId(id));
        let parent = class.parent.map_or(String::new(), |parent| format!(", extends {}", graph.label(parent)));
        return (format!("{}, flags {:#x}{parent}", graph.label(id), class.flags), class.tags);
    }
    let member = graph.member_definition(id);
    let name = match member.signature.filter(|_| graph.format.is_dynamic()) {
        Some(kind) if member.kind.local() == Kind::Field => format!("{}: {}", graph.label(id), graph.label(kind)),
        Some(proto) => graph.label(id) + &graph.shown_proto(proto),
        _ => graph.full_label(id),
    };
    (format!("{name}, flags {:#x}", member.flags), member.tags)
}

pub fn tag(tag: &Tag, name: Namer) -> String {
    match &tag.value {
        TagValue::Number { size: 1, value } => format!("language {value}"),
        TagValue::Number { value, .. } => format!("tag {} {value:#x}", tag.number),
        TagValue::Sleb(value) => value.to_string(),
        TagValue::Reference(_, target) => name(*target),
        TagValue::Interfaces(all) => {
            Vec::from_iter(all.iter().map(|&id| format!("implements {}", name(id)))).join(", ")
        }
    }
}

pub fn float(bits: u64, is_single: bool) -> String {
    if is_single { format!("{:?}", f32::from_bits(bits as u32)) } else { format!("{:?}", f64::from_bits(bits)) }
}

pub fn literal_values(graph: &Graph, id: ItemId, name: Namer) -> Vec<String> {
    let mut values = Vec::new();
    literal::for_each_entry(graph.format.flavour, &mut Cursor::new(graph.bytes(id), 0), |entry| {
        let bits = entry.bytes.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        let value = match entry.payload {
            Payload::Reference(_) => graph.edge_at(id, entry.at).map(|edge| name(edge.target)).unwrap_or_default(),
            Payload::Float(size) => float(bits, size == 4),
            Payload::Integer(4) => (bits as i32).to_string(),
            Payload::Integer(_) => (bits as i64).to_string(),
        };
        let is_evident = entry.name == "string" || entry.name == "literal";
        values.push(if is_evident { value } else { [entry.name, " ", &value].concat() });
        Ok(())
    })
    .expect(CHECKED);
    values
}

/// What follows the kind of an item that is data. A module record takes several lines.
pub fn content(graph: &Graph, id: ItemId, name: Namer) -> String {
    match graph.kind(id) {
        Kind::Literal => format!(" [{}]", literal_values(graph, id, name).join(", ")),
        Kind::ArrayValue if !graph.edges(id).is_empty() => {
            format!(" [{}]", Vec::from_iter(graph.edges(id).iter().map(|edge| name(edge.target))).join(", "))
        }
        Kind::ModuleRecord => module_record(graph, id),
        Kind::Annotation => annotation(graph, id, name),
        _ => own_name(graph, id).map_or_else(|| plain(graph, id, name), |name| format!(" {name}")),
    }
}

fn module_record(graph: &Graph, id: ItemId) -> String {
    let mut rows = String::new();
    literal::for_each_module_row(&mut Cursor::new(graph.bytes(id), 0), |row| {
        let strings = (0..row.strings).filter_map(|number| graph.edge_at(id, row.at + 4 * number));
        let strings = strings.map(|edge| graph.label(edge.target));
        let parts: Vec<_> = strings.chain(row.request.map(|request| format!("request {request}"))).collect();
        _ = write!(rows, "\n         {:?} {}", row.list, parts.join(", "));
        Ok(())
    })
    .expect(CHECKED);
    rows
}

fn annotation(graph: &Graph, id: ItemId, name: Namer) -> String {
    let elements = graph.elements(id).map(|(key, element)| {
        let edge = graph.edge_at(id, element.value_at());
        format!("{} = {}", text::show(key), edge.map_or_else(|| element.value.to_string(), |edge| name(edge.target)))
    });
    format!(" {}({})", graph.label(graph.owner(id)), elements.collect::<Vec<_>>().join(", "))
}

/// The bytes apart from references, and then the targets.
fn plain(graph: &Graph, id: ItemId, name: Namer) -> String {
    let (mut bytes, mut shown) = (Vec::new(), " ".to_owned());
    graph.encode_blank(id, &mut bytes);
    bytes.iter().for_each(|byte| _ = write!(shown, "{byte:02x}"));
    graph.edges(id).iter().for_each(|edge| _ = write!(shown, ", {}", name(edge.target)));
    shown
}
