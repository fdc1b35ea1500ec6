//! The listing in file order. Items without a name are known by their offsets.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::{Filter, code, data, write_in_parallel};
use crate::format::{Kind, Table};
use crate::graph::{CodeId, Graph, Item, ItemId, MethodId};

/// A longer string is shown in full only where it lies.
const LONG_STRING: usize = 200;

/// `graph` is as it was read.
pub fn write(graph: &Graph, filter: &Filter, out: &mut dyn Write) -> io::Result<()> {
    let header = &graph.sources[0].header;
    writeln!(out, "version {}, {} bytes, checksum {:#010x}", header.version, header.file_size, header.checksum)?;
    for (number, region) in header.regions.iter().enumerate() {
        let [types, slots] = [Table::Types, Table::Methods].map(|table| region.table(table).len());
        let (start, end) = (region.span.start, region.span.end);
        writeln!(out, "region {number}: {start:#x}..{end:#x}, {types} types, {slots} slots")?;
    }
    let mut owners = graph.per_item(Vec::new());
    graph.code_owners().for_each(|(method, code)| owners[code].push(method));
    let picked = if filter.is_empty() { graph.per_item(true) } else { filter.items(graph) };
    let mut ids: Vec<_> = graph.ids().filter(|&id| picked[id] && graph.origin(id) != Item::MADE).collect();
    ids.sort_by_key(|&id| (graph.origin(id), graph.kind(id)));
    // One literal in several slots is several items, but the same bytes.
    ids.dedup_by_key(|&mut id| (graph.origin(id), graph.kind(id), (graph.kind(id) == Kind::Code).then_some(id)));
    write_in_parallel(&ids, 256, out, |&id, text| write_item(graph, id, &owners[id], text))
}

fn write_item(graph: &Graph, id: ItemId, owners: &[MethodId], text: &mut String) {
    let (origin, kind) = (graph.origin(id), graph.kind(id));
    _ = write!(text, "{origin:#08x} {}", kind.name());
    owners.iter().for_each(|&method| text.extend([" of ", &graph.full_label(method)]));
    match kind {
        Kind::Code => write_code(graph, CodeId(id), text),
        Kind::DebugInfo => write_debug_info(graph, id, text),
        _ if kind.is_named() && kind != Kind::ForeignClass => {
            let (head, tags) = data::definition(graph, id);
            text.extend([" ", &head]);
            tags.iter().for_each(|tag| text.extend([", ", &data::tag(tag, &mut |id| name(graph, id))]));
        }
        _ => *text += &data::content(graph, id, &mut |id| name(graph, id)),
    }
    text.push('\n');
}

fn name(graph: &Graph, id: ItemId) -> String {
    let (origin, kind, bytes) = (graph.origin(id), graph.kind(id), graph.bytes(id));
    if kind == Kind::String && bytes.len() > LONG_STRING {
        return format!("string {origin:#x} {}", graph.brief_label(id));
    }
    data::own_name(graph, id).unwrap_or_else(|| format!("{} {origin:#x}", kind.name()))
}

fn start_row(pc: u32, text: &mut String) {
    let digits = pc.checked_ilog10().unwrap_or(0) as usize + 1;
    *text += &"\n       "[..8 - digits.min(5)];
    code::push_number(text, pc.into());
    *text += "  ";
}

fn write_code(graph: &Graph, id: CodeId, text: &mut String) {
    let head = graph.code(id);
    _ = write!(text, ", {} registers, {} arguments", head.registers, head.arguments);
    code::disassemble(graph, id, &mut |id| name(graph, id), None, |instruction, line| {
        start_row(instruction.pc, text);
        *text += line;
    });
    for handler in code::handlers(graph, id) {
        _ = write!(text, "\n         try {:?} catch {} at {:?}", handler.covers, handler.catches, handler.pcs);
    }
}

fn write_debug_info(graph: &Graph, id: ItemId, text: &mut String) {
    let info = graph.debug_info(id);
    text.extend([", ", &code::debug_head(graph, &info)]);
    let mut previous_pc = None;
    for (pc, event) in info.events {
        match previous_pc.replace(pc) {
            Some(previous) if previous == pc => *text += ", ",
            _ => start_row(pc, text),
        }
        code::push_debug_event(text, graph, event);
    }
}
