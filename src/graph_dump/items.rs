//! The item graph as nodes. Node 0 is the file, and an item keeps its node's id from one phase to the next.

use std::io::{self, Write};

use rayon::prelude::*;

use super::bgv::{InputType, Node, Port, Properties, Value, Writer};
use crate::dump::Filter;
use crate::format::tags::PRIMITIVES;
use crate::format::{Form, Kind, Role};
use crate::graph::{Graph, Item, ItemId, PerItem};
use crate::layout::Plan;
use crate::profile::Marks;
use crate::startup::{Launch, Reads};

/// How many items' names are made at a time.
const BATCH: usize = 1 << 13;

/// Where the items lie.
#[derive(Clone, Copy)]
pub enum Offsets<'a> {
    InInputs,
    Unknown,
    InOutput(&'a Plan),
}

/// One of the graphs that are shown as one: there are several until the inputs are merged.
struct Part<'a> {
    graph: &'a Graph<'a>,
    is_shown: PerItem<bool>,
    /// What the earlier parts add to ids and to original ranks, as merging will.
    id_shift: u32,
    rank_shift: u32,
}

impl Part<'_> {
    fn node(&self, id: ItemId) -> u32 {
        1 + id.0 + if id.index() < PRIMITIVES.len() { 0 } else { self.id_shift }
    }

    fn shown(&self) -> impl Iterator<Item = ItemId> {
        self.graph.ids().filter(|&id| self.is_shown[id])
    }
}

pub struct Items<'a> {
    pub graphs: &'a [Graph<'a>],
    pub filter: &'a Filter,
    pub marks: &'a Marks,
    pub offsets: Offsets<'a>,
}

impl Items<'_> {
    /// Returns how many items are shown.
    pub fn write(&self, out: &mut Writer<impl Write>, title: &str, properties: &Properties) -> io::Result<usize> {
        let mut parts = self.parts();
        // The primitive types are the same items in every part.
        for id in (0..PRIMITIVES.len() as u32).map(ItemId) {
            parts[0].is_shown[id] = parts.iter().any(|part| part.is_shown[id]);
        }
        let own = |number: usize| parts[number].shown().filter(move |id| number == 0 || id.index() >= PRIMITIVES.len());
        let count = (0..parts.len()).map(|number| own(number).count()).sum();
        out.begin_graph(title, properties, 1 + count);

        let (mut edges, mut scratch) = (Vec::new(), Vec::new());
        for part in &parts {
            let classes = part.graph.classes.iter().filter(|&&class| part.is_shown[class]);
            edges.extend(classes.map(|class| (Port::successors("class"), part.node(class.0))));
        }
        let properties = &[("label", Value::Text("file")), ("kind", Value::Text("file"))];
        out.node(&Node { id: 0, class: "file", has_predecessor: false, properties, edges: &edges })?;
        for (number, part) in parts.iter().enumerate() {
            let is_hot = self.heat(part.graph);
            for ids in Vec::from_iter(own(number)).chunks(BATCH) {
                let names: Vec<_> = ids.par_iter().with_min_len(256).map(|&id| name(part.graph, id)).collect();
                for (&id, name) in ids.iter().zip(&names) {
                    self.write_item(out, part, id, name.as_deref(), is_hot[id], &mut scratch)?;
                }
            }
        }
        out.end_graph(&[]);
        Ok(count)
    }

    fn parts(&self) -> Vec<Part<'_>> {
        let (mut id_shift, mut rank_shift, mut parts) = (0, 0u32, Vec::new());
        for graph in self.graphs {
            let is_shown = if self.filter.is_empty() { graph.reached() } else { self.filter.items(graph) };
            parts.push(Part { graph, is_shown, id_shift, rank_shift });
            id_shift += (graph.items.len() - PRIMITIVES.len()) as u32;
            rank_shift = rank_shift.saturating_add(graph.sources[0].data.len() as u32);
        }
        parts
    }

    /// What the profile lists, and what running that reads.
    fn heat(&self, graph: &Graph) -> PerItem<bool> {
        if self.marks.hot.is_empty() {
            return graph.per_item(false);
        }
        let mut is_hot =
            PerItem(Reads::new(graph, self.marks).launches.0.iter().map(|&it| it == Some(Launch::Every)).collect());
        self.marks.hot.iter().for_each(|&(_, id)| is_hot[id] = true);
        is_hot
    }

    fn write_item(
        &self,
        out: &mut Writer<impl Write>,
        part: &Part,
        id: ItemId,
        name: Option<&str>,
        is_hot: bool,
        edges: &mut Vec<(Role, u32)>,
    ) -> io::Result<()> {
        let (graph, item) = (part.graph, part.graph.item(id));
        let origin = Some(graph.origin(id)).filter(|&origin| origin != Item::MADE);
        let (offset, size) = match self.offsets {
            Offsets::InOutput(plan) if item.kind != Kind::Primitive => {
                (Some(plan.offset_of(id)), plan.size_of(id) as usize)
            }
            Offsets::InInputs => (origin, item.size()),
            _ => (None, item.size()),
        };
        let kind = Value::Word(item.kind.name());
        let rank = origin.map(|origin| origin.saturating_add(part.rank_shift));
        let mut properties = Vec::with_capacity(7);
        properties.push(("label", name.map_or(kind, Value::Name)));
        properties.extend(name.map(|_| ("name", Value::SameName)));
        properties.extend([("kind", kind), ("size", Value::Number(size as u32)), ("hot", Value::Flag(is_hot))]);
        properties.extend(rank.map(|rank| ("rank", Value::Number(rank))));
        properties.extend(offset.map(|offset| ("offset", Value::Number(offset))));

        let shown = graph.edges(id).iter().filter(|edge| part.is_shown[edge.target]);
        edges.clear();
        edges.extend(shown.map(|edge| (edge.role(), part.node(edge.target))));
        edges.sort_by_key(|&(role, _)| (role.form() == Form::Implied, role));
        let has_predecessor = item.kind == Kind::Class || item.kind.is_member();
        out.node(&Node { id: part.node(id), class: item.kind.name(), has_predecessor, properties: &properties, edges })
    }
}

fn name(graph: &Graph, id: ItemId) -> Option<String> {
    let kind = graph.kind(id);
    (kind.is_named() || matches!(kind, Kind::String | Kind::Primitive)).then(|| graph.brief_label(id))
}

/// A class's members succeed it. All that an item refers to is its input.
impl From<Role> for Port {
    fn from(role: Role) -> Self {
        let input = match role.form() {
            Form::Implied => None,
            Form::Offset | Form::UlebOffset => Some(InputType::Offset),
            Form::Slot(_) | Form::WideSlot(_) | Form::CatchSlot => Some(InputType::Slot),
            Form::ProgramIndex | Form::LiteralIndex => Some(InputType::Index),
        };
        Self { name: role.name(), input }
    }
}
