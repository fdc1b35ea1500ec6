//! Joins the inputs' graphs into one, in which each name has one item.

pub mod records;
pub mod symbols;

use foldhash::{HashMap, HashMapExt};

pub use records::{Options, Report};

use crate::error::{Error, Result};
use crate::format::{Format, Kind};
use crate::graph::{Firsts, Graph, Need, Repeat, Store};

/// `graphs` is in command-line order, and not empty. Static inputs are joined under their default options.
pub fn merge<'data>(graphs: Vec<Graph<'data>>, options: &Options) -> Result<(Graph<'data>, Report)> {
    merge_either(graphs, options, &symbols::Options::default()).map(|(graph, report, _)| (graph, report))
}

/// Only static inputs have a report on symbols.
pub fn merge_either<'data>(
    graphs: Vec<Graph<'data>>,
    options: &Options,
    static_options: &symbols::Options,
) -> Result<(Graph<'data>, Report, Option<symbols::Report>)> {
    let mut report = Report::default();
    let first = &graphs[0];
    check_one_flavour(first, &graphs)?;
    let misplaced = if first.format.is_dynamic() { static_options.first_given() } else { options.first_given() };
    if let Some(flag) = misplaced.filter(|_| !options.package.has_both_flavours) {
        let cause = format!("{flag} does not apply to {} bytecode", first.format.flavour);
        return Err(Error::new(cause, "leave it out").in_file(first.sources[0].name));
    }
    if !first.format.is_dynamic() {
        return symbols::link(graphs, static_options).map(|(graph, symbols)| (graph, report, Some(symbols)));
    }
    let format = records::common_format(&graphs, options, &mut report)?;
    let mut graph = concatenate(graphs, format)?;
    unify_names(&mut graph);
    records::merge(&mut graph, options, &mut report)?;
    Ok((graph, report, None))
}

fn check_one_flavour(first: &Graph, graphs: &[Graph]) -> Result<()> {
    let flavour = first.format.flavour;
    let Some(other) = graphs.iter().find(|graph| graph.format.flavour != flavour) else { return Ok(()) };
    let cause = format!("it is {} bytecode, but {} is {flavour}", other.format.flavour, first.sources[0].name);
    Err(Error::new(cause, "they run on different VMs: link them apart").in_file(other.sources[0].name))
}

fn concatenate(graphs: Vec<Graph<'_>>, format: Format) -> Result<Graph<'_>> {
    let total: usize = graphs.iter().flat_map(|graph| &graph.sources).map(|source| source.data.len()).sum();
    if total >= Store::MAX_INPUT {
        return Err(Error::new("the inputs are larger than 2 GiB together", "link fewer of them"));
    }
    let mut joined = Graph::concatenate(graphs);
    joined.format = format;
    Ok(joined)
}

/// Makes equal strings one item, and binds each foreign class to the first class of its name.
fn unify_names(graph: &mut Graph) {
    let ((strings, mut repeats), bound) = rayon::join(|| Firsts::of_strings(graph), || bind_foreign_classes(graph));
    graph.strings = strings;
    repeats.extend(bound);
    graph.redirect(repeats);
}

fn bind_foreign_classes(graph: &Graph) -> Vec<Repeat> {
    let foreign: Vec<_> = graph.ids_of(Kind::ForeignClass).collect();
    if foreign.is_empty() {
        return Vec::new();
    }
    let mut by_name = HashMap::with_capacity(graph.classes.len());
    for class in graph.ahead(&graph.classes, |class| class.0, Need::Bytes) {
        by_name.entry(graph.text(class)).or_insert(class.0);
    }
    let foreign = graph.ahead(&foreign, |id| id, Need::Bytes);
    let bindings = foreign.map(|class| (class, *by_name.entry(graph.text(class)).or_insert(class)));
    bindings.filter(|(class, first)| class != first).collect()
}
