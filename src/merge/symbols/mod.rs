//! The rules for joining static files, in which a linker must resolve symbols.

mod classes;
mod dialects;
mod members;
mod strip;

use std::fmt;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::error::{DAMAGED, Error, Result};
use crate::format::InstructionSet;
use crate::graph::{Graph, ItemId};

/// How static inputs are joined. These are the flags of upstream's `ark_link`, and one more.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Static bytecode")]
#[non_exhaustive]
pub struct Options {
    /// The instruction set of the output, and of inputs that leave theirs open
    #[arg(long, value_enum, value_name = "RELEASE")]
    pub isa: Option<InstructionSet>,
    /// A class that several inputs may define a part of [default: _GLOBAL]
    #[arg(long, value_name = "CLASS")]
    pub partial_classes: Vec<String>,
    /// A class whose missing members stay foreign
    #[arg(long, value_name = "CLASS")]
    pub remains_partial_classes: Vec<String>,
    /// Drop the classes that no root reaches; without a skip list, every class is a root.
    #[arg(skip)]
    pub strip_unused: bool,
    /// A root for --strip-unused: *, file.ets, pkg/Class, pkg/Class/method, or @FILE
    #[arg(long, value_name = "ROOT")]
    pub strip_unused_skiplist: Vec<String>,
}

impl Options {
    /// The first of these flags that is set.
    pub(super) fn first_given(&self) -> Option<&'static str> {
        let flags = [
            ("--isa", self.isa.is_some()),
            ("--partial-classes", !self.partial_classes.is_empty()),
            ("--remains-partial-classes", !self.remains_partial_classes.is_empty()),
            ("--strip-unused", self.strip_unused),
            ("--strip-unused-skiplist", !self.strip_unused_skiplist.is_empty()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

/// What resolving static inputs did.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The release whose instruction set the output has.
    pub isa: String,
    /// Inputs whose opcodes were renumbered for that set.
    pub renumbered: Vec<String>,
    /// Whether some input has a lower version than the output.
    pub raised_version: bool,
    /// The classes of the output.
    pub classes: usize,
    /// The classes that `--strip-unused` dropped.
    pub stripped_classes: usize,
    /// References to methods and fields that were bound to their definitions.
    pub resolved_members: usize,
    /// Distinct methods and fields that are left for the VM to find.
    pub foreign_members: usize,
    /// Inputs whose compiler metadata the output lacks.
    pub dropped_metadata: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { isa, classes, resolved_members: resolved, foreign_members: foreign, .. } = self;
        writeln!(out, "  symbols: {classes} classes, {resolved} references resolved, {foreign} members left foreign")?;
        let renumbered = self.renumbered.len();
        let renumbered =
            if renumbered == 0 { String::new() } else { format!(", into which {renumbered} inputs were renumbered") };
        writeln!(out, "  instruction set: {isa}{renumbered}")?;
        if self.raised_version {
            writeln!(out, "  version: raised to the highest of the inputs")?;
        }
        if self.stripped_classes > 0 {
            writeln!(out, "  unused classes dropped: {}", self.stripped_classes)?;
        }
        if !self.dropped_metadata.is_empty() {
            let count = self.dropped_metadata.len();
            writeln!(
                out,
                "  metadata: dropped from {count} inputs; the VM does not read it, but compile against the originals"
            )?;
        }
        Ok(())
    }
}

/// Which classes an option names.
enum Names {
    These(HashSet<Vec<u8>>),
    All,
}

impl Names {
    fn new(names: &[String]) -> Self {
        Self::These(names.iter().map(|name| name.replace('.', "/").into_bytes()).collect())
    }

    fn has(&self, graph: &Graph, class: ItemId) -> bool {
        match self {
            Self::These(names) => names.contains(graph.record_name(class)),
            Self::All => true,
        }
    }
}

pub fn link<'data>(graphs: Vec<Graph<'data>>, options: &Options) -> Result<(Graph<'data>, Report)> {
    let roots = strip::roots(options)?;
    graphs.par_iter().find_map_first(|graph| check_method_order(graph).err()).map_or(Ok(()), Err)?;
    let global = ["_GLOBAL".to_owned()];
    let partial = Names::new(if options.partial_classes.is_empty() { &global } else { &options.partial_classes });
    let (mut graph, mut report) = join(graphs, options.isa, &partial, &Names::new(&options.remains_partial_classes))?;
    if let Some(roots) = roots {
        report.stripped_classes = strip::strip(&mut graph, &roots)?;
    }
    report.classes = graph.classes.len();
    // Metadata describes one whole input to the compiler.
    if graph.sources.len() > 1 || report.stripped_classes > 0 {
        graph.metadata = Default::default();
        let with_metadata = graph.sources.iter().filter(|source| !source.header.metadata.is_empty());
        report.dropped_metadata = with_metadata.map(|source| source.name.to_owned()).collect();
    }
    Ok((graph, report))
}

fn check_method_order(graph: &Graph) -> Result<()> {
    let Some(&class) = graph.classes.iter().find(|&&class| !graph.has_sorted_methods(class)) else { return Ok(()) };
    let cause = format!("the methods of {} are not sorted by name, so the VM cannot find them", graph.label(class));
    Err(graph.locate(class, Error::new(cause, DAMAGED)))
}

/// The instruction set that a link of these inputs gives if no option names one.
pub fn default_set(graphs: &[Graph]) -> Option<InstructionSet> {
    let is_static = graphs.iter().all(|graph| !graph.format.is_dynamic());
    let newest = graphs.iter().map(|graph| graph.format.version).max().filter(|_| is_static)?;
    dialects::common_set(graphs, InstructionSet::of(newest)).ok()
}

/// Joins the inputs as any link to `output`'s instruction set would have that succeeded, whatever its flags.
pub fn link_like<'data>(output: &Graph, graphs: Vec<Graph<'data>>) -> Result<Graph<'data>> {
    super::check_one_flavour(output, &graphs)?;
    let set = dialects::common_set(std::slice::from_ref(output), InstructionSet::of(output.format.version))?;
    Ok(join(graphs, Some(set), &Names::All, &Names::All)?.0)
}

fn join<'data>(
    mut graphs: Vec<Graph<'data>>,
    isa: Option<InstructionSet>,
    partial: &Names,
    may_lack_members: &Names,
) -> Result<(Graph<'data>, Report)> {
    let mut report = Report::default();
    let format = dialects::agree(&mut graphs, isa, &mut report)?;
    let mut graph = super::concatenate(graphs, format)?;
    super::unify_names(&mut graph);
    let mut faults = Vec::new();
    let parts = classes::unify(&mut graph, partial, &mut faults);
    members::unify_protos(&mut graph);
    classes::merge_parts(&mut graph, parts, &mut faults);
    members::resolve(&mut graph, may_lack_members, &mut report, &mut faults);
    if faults.is_empty() {
        return Ok((graph, report));
    }
    let cause = if faults.len() == 1 { "1 symbol".to_owned() } else { format!("{} symbols", faults.len()) };
    Err(Error::new(cause + " cannot be linked", "give each exactly one definition").with_list(faults))
}
