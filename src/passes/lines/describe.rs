//! From tables to a retrace map's terms: names and numbers as the VM prints them.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::table::{Table, file_of};
use crate::edit::{Link, Origin, Origins};
use crate::format::{Isa, Role, text};
use crate::graph::{Graph, MethodId, StringId};
use crate::passes::outline::{DYNAMIC_QUIET, HELPER_BASE};
use crate::retrace::map::{File, Frame, Method, Step, Stop};

/// By the position of a dynamic opcode: whether no stack shows it.
static IS_QUIET: LazyLock<Vec<bool>> = LazyLock::new(|| {
    let is_quiet = |mnemonic| DYNAMIC_QUIET.split_ascii_whitespace().any(|quiet| quiet == mnemonic);
    Isa::dynamic().opcodes().iter().map(|opcode| is_quiet(opcode.mnemonic)).collect()
});

pub fn file_name(graph: &Graph, file: Option<StringId>) -> String {
    let unknown = if graph.format.is_dynamic() { "?" } else { "<unknown>" };
    let name = file.map(|file| graph.text(file)).filter(|name| !name.is_empty() || !graph.format.is_dynamic());
    name.map_or(unknown.into(), text::to_str).into_owned()
}

fn frame_name(graph: &Graph, method: MethodId) -> String {
    let name = text::to_str(graph.name(method));
    if !graph.format.is_dynamic() {
        return format!("{}.{name}", text::to_str(graph.record_name(graph.owner(method))).replace('/', "."));
    }
    let short = match name.strip_prefix('#') {
        Some(scoped) => scoped.rsplit('#').next().map(|last| last.rsplit_once('^').map_or(last, |(short, _)| short)),
        None => Some(&*name),
    };
    short.filter(|short| !short.is_empty()).unwrap_or("anonymous").to_owned()
}

pub fn file(graph: &Graph, origins: &Origins, tables: &[Table], members: &[usize], with_stops: bool) -> File {
    let mut describer = Describer { graph, origins, callees: HashMap::default() };
    let mut file = File { name: file_name(graph, tables[members[0]].file), ..File::default() };
    for table in members.iter().map(|&member| &tables[member]) {
        file.methods.push(describer.method(table));
        if with_stops && graph.format.is_dynamic() {
            describer.stops(table, &mut file.stops);
        }
    }
    file
}

struct Describer<'a> {
    graph: &'a Graph<'a>,
    origins: &'a Origins,
    /// The names and files of inlined methods.
    callees: HashMap<MethodId, (String, String)>,
}

impl Describer<'_> {
    fn line(&self, stored: u32) -> i32 {
        (stored as i32).wrapping_add(self.graph.format.is_dynamic().into())
    }

    fn position(&self, origin: Origin) -> (i32, i32) {
        (self.line(origin.line), if self.graph.format.is_dynamic() { self.line(origin.column) } else { 0 })
    }

    fn method(&mut self, table: &Table) -> Method {
        let mut method = Method { name: frame_name(self.graph, table.method), ..Method::default() };
        if table.group.is_some() {
            method.rows.reserve(table.rows.len());
            table.rows.iter().for_each(|&(pc, origin)| self.add_row(&mut method, pc, origin));
            method.new_lines = Some([self.line(table.base), self.line(table.base + table.last_pc)]);
            return method;
        }
        for ((_, stored, _), origin) in table.own_rows() {
            let line = self.line(stored);
            let range = if origin.is_some() { &mut method.new_lines } else { &mut method.kept_lines };
            let is_first_use = range.is_none_or(|[_, last]| line > last);
            *range = Some(range.map_or([line; 2], |[first, last]| [first.min(line), last.max(line)]));
            if let Some(origin) = origin.filter(|_| is_first_use) {
                self.add_row(&mut method, stored - table.base, origin);
            }
        }
        method
    }

    fn add_row(&mut self, method: &mut Method, offset: u32, origin: Origin) {
        let (offset, (line, column)) = (offset as i32, self.position(self.origins.outermost(origin)));
        method.rows.push([offset, line, column]);
        if let Some(steps) = self.origins.steps(origin) {
            let step = |&(pc, origin): &(u32, Origin)| {
                let (line, column) = self.position(self.origins.outermost(origin));
                Step { helper_line: self.line(HELPER_BASE + pc), line, column, inlined: self.inlined(origin) }
            };
            method.outlined.insert(offset, steps.iter().map(step).collect());
        } else if origin.link != Link::None {
            method.inlined.insert(offset, self.inlined(origin));
        }
    }

    fn inlined(&mut self, origin: Origin) -> Vec<Frame> {
        let (graph, origins) = (self.graph, self.origins);
        let frame = |origin: Origin| {
            let (name, file) = self.callees.entry(origin.method).or_insert_with(|| {
                let info = graph.target(origin.method, Role::DebugInfo).map(|debug| graph.debug_info(debug));
                (frame_name(graph, origin.method), file_name(graph, file_of(graph, origin.method, info.as_ref())))
            });
            let (name, file, (line, column)) = (name.clone(), file.clone(), self.position(origin));
            Frame { name, file, line, column }
        };
        origins.chain(origin).filter(|origin| origin.link != Link::None).map(frame).collect()
    }

    /// Adds each position that a frame of the method can show.
    fn stops(&self, table: &Table, stops: &mut Vec<Stop>) {
        let stop = |line: u32, column: u32, origin: Origin| {
            let old = self.origins.outermost(origin);
            Stop { new: (line as i32, column as i32), old: (old.line as i32, old.column as i32) }
        };
        let Some(code) = self.graph.code_of(table.method).filter(|_| table.group.is_some()) else {
            let rows = table.own_rows().zip(&table.rows);
            return stops.extend(rows.map(|(((_, line, column), _), &(_, origin))| stop(line, column, origin)));
        };
        for instruction in self.graph.code(code).instructions(self.graph.format.isa) {
            let (pc, origin) = table.rows[table.rows.partition_point(|&(pc, _)| pc <= instruction.pc) - 1];
            if pc == instruction.pc || !IS_QUIET[instruction.opcode.position()] {
                stops.push(stop(table.base + instruction.pc, 0, origin));
            }
        }
    }
}
