//! One method's positions, and what is decided about them.

use foldhash::HashMap;
use memchr::memmem;
use rayon::prelude::*;

use crate::edit::{Link, Origin, Origins, Positions};
use crate::format::Role;
use crate::graph::{ClassId, DebugEvent, DebugInfo, Graph, MethodId, StringId};
use crate::passes::DebugMode;

pub struct Table {
    pub method: MethodId,
    /// The file that its frames show.
    pub file: Option<StringId>,
    /// Whether the class is to name the file, so that debug info need not.
    pub file_is_in_class: bool,
    /// What its own debug info would hold besides lines and columns.
    pub info: Option<DebugInfo>,
    /// Every change of origin, from pc 0 up.
    pub rows: Vec<(u32, Origin)>,
    pub has_links: bool,
    pub last_pc: u32,
    /// Whether it may use a shared program.
    pub may_share: bool,
    /// The group whose program it uses.
    pub group: Option<usize>,
    /// Its first new line.
    pub base: u32,
}

pub fn of_class(graph: &Graph, origins: &Origins, class: ClassId, mode: DebugMode) -> Vec<Table> {
    let methods: Vec<_> = graph.methods(class).collect();
    methods.par_iter().with_min_len(64).map(|&method| Table::new(graph, origins, method, mode)).collect()
}

/// Decides whether a class names the file of its methods, which lets them use a shared program, or each does.
pub fn place_file_names(graph: &Graph, tables: &mut [Table], may_tag: bool, for_source_map: bool) {
    let mut files = tables.iter().filter(|table| table.info.is_some()).map(|table| table.file);
    let common = files.next().filter(|&first| may_tag && files.all(|file| file == first)).flatten();
    // The reader on the device looks up no position in a file that has this anywhere in its name.
    let is_beyond_maps = for_source_map && common.is_some_and(|file| memmem::find(graph.text(file), b".js").is_some());
    for table in tables {
        let Some(info) = &mut table.info else { continue };
        table.file_is_in_class = common.is_some();
        table.may_share = common.is_some() && !is_beyond_maps;
        if common.is_none() && graph.format.is_dynamic() {
            info.events.push((0, DebugEvent::File(table.file)));
        }
    }
}

/// The file that a method's frames show.
pub fn file_of(graph: &Graph, method: MethodId, info: Option<&DebugInfo>) -> Option<StringId> {
    let of_class = || graph.source_file(ClassId(graph.owner(method)));
    if !graph.format.is_dynamic() {
        return of_class();
    }
    let named = |(_, event): &(u32, DebugEvent)| if let DebugEvent::File(file) = *event { Some(file) } else { None };
    info?.events.iter().rev().find_map(named).unwrap_or_else(of_class)
}

impl Table {
    fn new(graph: &Graph, origins: &Origins, method: MethodId, mode: DebugMode) -> Self {
        let mut info = graph.target(method, Role::DebugInfo).map(|debug| graph.debug_info(debug));
        let last_pc = graph.code_of(method).map_or(0, |code| graph.code(code).body.len().saturating_sub(1) as u32);
        let linked = origins.rows(method);
        let mut rows = linked.map_or_else(|| Positions::new(graph, info.as_ref()).origins(method), <[_]>::to_vec);
        rows.truncate(rows.partition_point(|&(pc, _)| pc <= last_pc));
        if linked.is_some() {
            info.get_or_insert_default();
        }
        let file = file_of(graph, method, info.as_ref());
        if mode == DebugMode::Pc {
            info = info.map(|_| DebugInfo { first_line: origins.outermost(rows[0].1).line, ..DebugInfo::default() });
        } else if linked.is_none() {
            // It keeps the item that it has.
            info = info.map(|_| DebugInfo::default());
        }
        rows.shrink_to_fit();
        let has_links = linked.is_some();
        Self {
            method,
            file,
            file_is_in_class: false,
            info,
            rows,
            has_links,
            last_pc,
            may_share: false,
            group: None,
            base: 0,
        }
    }

    /// The rows as frames report them: pc, line and column, with the origin if the line is a new one.
    pub fn own_rows(&self) -> impl Iterator<Item = ((u32, u32, u32), Option<Origin>)> {
        let mut lines = HashMap::default();
        self.rows.iter().map(move |&(pc, origin)| {
            if origin.link == Link::None {
                return ((pc, origin.line, origin.column), None);
            }
            let next = self.base + lines.len() as u32;
            ((pc, *lines.entry(origin).or_insert(next), 0), Some(origin))
        })
    }

    /// How many new lines it takes with a table of its own.
    pub fn own_lines(&self) -> u32 {
        let new = self.own_rows().take_while(|_| self.has_links).filter(|(_, origin)| origin.is_some());
        new.map(|((_, line, _), _)| line - self.base + 1).max().unwrap_or(0)
    }

    /// Its debug info if it uses no shared program.
    pub fn own_info(&self) -> Option<DebugInfo> {
        let mut info = self.info.clone()?;
        Positions(self.own_rows().map(|(row, _)| row).collect()).apply(&mut info);
        Some(info)
    }
}
