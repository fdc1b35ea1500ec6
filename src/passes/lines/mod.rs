//! Decides what line each instruction reports, and describes that for the retrace map.
//!
//! - `keep` leaves lines alone. Only an instruction that was inlined, or that calls a helper for several positions,
//!   gets a new line.
//! - `pc` replaces line tables by a few shared programs in which line = base + pc, wherever that is smaller, after
//!   R8's `DebugRepresentation`. It drops parameter names, local variables and source text everywhere.
//! - `strip` drops all debug info.
//!
//! A frame shows only a short name and a file. So new lines lie above all the old lines of their file, and no two
//! methods of a file share one.
//!
//! `pc` gives up readable stacks without the map, and breakpoints by line. It is unsafe to ship with the build's
//! own source map, which would turn a pc into a wrong but plausible position.

mod describe;
mod groups;
mod ranges;
mod table;

use foldhash::HashSet;
use rayon::prelude::*;

pub use groups::Group;
pub use ranges::TakenLines;
use table::Table;

use super::{DebugMode, Options, marker};
use crate::edit::{EncodedDebugInfo, Origins};
use crate::error::Result;
use crate::format::bytes::Sink;
use crate::format::lines::{END, FIRST_SPECIAL, LINE_BASE, LINE_RANGE};
use crate::format::{Kind, Role, tags};
use crate::graph::{ClassId, Draft, Graph, ItemId, MethodId, StringId, Tag, TagValue};
use crate::retrace::Section;

/// Adds 1 to both the pc and the line.
const NEXT_PC: u8 = FIRST_SPECIAL + LINE_RANGE + (1 - LINE_BASE) as u8;

/// What became of debug info.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// What was done. It is `keep` if what was asked for would have made the file larger.
    pub mode: DebugMode,
    /// The groups of methods that share a program.
    pub groups: Vec<Group>,
    /// How many methods still have a line table of their own.
    pub own_tables: usize,
}

/// The classes in `untagged` must not grow.
pub fn run(
    graph: &mut Graph,
    origins: &Origins,
    mode: DebugMode,
    options: &Options,
    taken: &TakenLines,
    untagged: &HashSet<ClassId>,
) -> Result<(Section, Report)> {
    let (markers, classes): (Vec<_>, Vec<_>) =
        graph.classes.iter().partition(|&&class| marker::is_marker(graph, class));
    let helpers = markers.iter().flat_map(|&class| graph.methods(class)).count();
    let mut section = Section::new(graph.format.is_dynamic(), mode, helpers, options.serves_source_map());
    let mut report = Report { mode, ..Report::default() };
    if mode == DebugMode::Strip {
        strip(graph);
        return Ok((section, report));
    }
    let read = |class: &ClassId| {
        let mut tables = table::of_class(graph, origins, *class, mode);
        if mode == DebugMode::Pc {
            let may_tag = !untagged.contains(class) || graph.source_file(*class).is_some();
            table::place_file_names(graph, &mut tables, may_tag, options.serves_source_map());
        }
        tables
    };
    let mut tables: Vec<Table> = classes.par_iter().flat_map_iter(read).collect();
    if mode == DebugMode::Pc {
        report.groups = groups::form(&mut tables, options.overhead_limit());
    }
    let files = ranges::assign(graph, &mut tables, &report.groups, taken, options.serves_source_map())?;
    let describe = |file: &Vec<usize>| describe::file(graph, origins, &tables, file, options.serves_source_map());
    section.files = files.par_iter().map(describe).collect();
    report.own_tables = tables.iter().filter(|table| table.info.is_some() && table.group.is_none()).count();
    install(graph, &tables, &report);
    Ok((section, report))
}

fn strip(graph: &mut Graph) {
    for method in graph.all_methods().collect::<Vec<_>>() {
        if graph.target(method, Role::DebugInfo).is_some() {
            let mut definition = graph.member_definition(method);
            definition.tags.retain(|tag| tag.number != tags::method::DEBUG_INFO);
            graph.replace(method, &definition.draft());
        }
    }
}

fn install(graph: &mut Graph, tables: &[Table], report: &Report) {
    let needs_own = |table: &&Table| table.group.is_none() && (report.mode == DebugMode::Pc || table.has_links);
    let encode = |table: &Table| Some((table.method, EncodedDebugInfo::new(&table.own_info()?)));
    let own: Vec<(MethodId, _)> = tables.par_iter().filter(needs_own).filter_map(encode).collect();
    for (method, encoded) in own {
        let debug = encoded.add_to(graph);
        graph.attach(method, Role::DebugInfo, debug);
    }
    let programs: Vec<_> = report.groups.iter().map(|group| add_pc_program(graph, group.last_pc)).collect();
    let mut items = foldhash::HashMap::default();
    for table in tables {
        if let Some(group) = table.group {
            let add = || add_pc_info(graph, table.base, programs[group]);
            let debug = *items.entry((group, table.base)).or_insert_with(add);
            graph.attach(table.method, Role::DebugInfo, debug);
        }
        if let Some(file) = table.file.filter(|_| table.file_is_in_class) {
            set_source_file(graph, ClassId(graph.owner(table.method)), file);
        }
    }
}

pub fn add_pc_program(graph: &mut Graph, last_pc: u32) -> ItemId {
    let mut bytes = vec![NEXT_PC; last_pc as usize];
    bytes.push(END);
    graph.add(Kind::LineProgram, &Draft { bytes, edges: Vec::new() })
}

/// Debug info in which line = base + pc. It has no parameters and no pool.
pub fn add_pc_info(graph: &mut Graph, base: u32, program: ItemId) -> ItemId {
    let mut draft = Draft::default();
    [base, 0, 0].into_iter().for_each(|number| draft.put_uleb(number));
    draft.refer(Role::LineProgram, program);
    graph.add(Kind::DebugInfo, &draft)
}

pub fn set_source_file(graph: &mut Graph, class: ClassId, file: StringId) {
    if graph.source_file(class) != Some(file) {
        let mut definition = graph.class_definition(class);
        definition.tags.retain(|tag| tag.number != tags::class::SOURCE_FILE);
        let value = TagValue::Reference(Role::SourceFile, file.0);
        definition.tags.push(Tag { number: tags::class::SOURCE_FILE, value });
        graph.replace(class, &definition.draft());
    }
}
