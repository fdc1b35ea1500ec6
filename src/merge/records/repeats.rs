//! Keeps one of each class that several inputs define.

use foldhash::{HashMap, HashMapExt};

use super::modules::is_module;
use super::{Repeat, Report};
use crate::error::{Error, Result};
use crate::format::Role;
use crate::graph::{ClassId, Comparer, Graph, Need};

pub fn keep_once(graph: &mut Graph, report: &mut Report) -> Result<()> {
    let mut by_name: HashMap<&[u8], ClassId> = HashMap::with_capacity(graph.classes.len());
    let (mut comparer, mut compared_input) = (Comparer::new(graph, graph), None);
    let (mut kept, mut redirects) = (Vec::with_capacity(graph.classes.len()), Vec::new());
    for class in graph.ahead(&graph.classes, |class| class.0, Need::Bytes) {
        let first = *by_name.entry(graph.text(class)).or_insert(class);
        if first == class {
            kept.push(class);
            continue;
        }
        // What it remembers of one input is of no use for the next, and would only slow it down.
        let input = graph.source_of(class).map(|(source, _)| source.start);
        if std::mem::replace(&mut compared_input, input) != input {
            comparer = Comparer::new(graph, graph);
        }
        if !(graph.is_compilers_own(first) && graph.is_compilers_own(class) || comparer.same_class(first, class)) {
            return Err(conflict(graph, &mut comparer, first, class));
        }
        redirects.push((class.0, first.0));
        redirects.extend(graph.members_by_name(class).into_iter().zip(graph.members_by_name(first)));
        if is_module(graph, class) {
            let (kept_from, also_in) = (graph.input_of(first).to_owned(), graph.input_of(class).to_owned());
            report.repeats.push(Repeat { module: graph.label(class), kept_from, also_in });
        }
    }
    graph.classes = kept;
    graph.redirect(redirects);
    Ok(())
}

fn conflict(graph: &Graph, comparer: &mut Comparer, first: ClassId, second: ClassId) -> Error {
    let kind = if is_module(graph, second) { "module" } else { "class" };
    let (name, earlier) = (graph.label(second), graph.input_of(first));
    let cause =
        format!("{kind} {name} is defined differently in {earlier} ({})", difference(graph, comparer, first, second));
    Error::new(cause, "leave one of the two out, or build both from one copy of it, with the same options")
        .in_file(graph.input_of(second))
}

/// The first thing that tells two classes apart.
fn difference(graph: &Graph, comparer: &mut Comparer, first: ClassId, second: ClassId) -> String {
    let (left, right) = (graph.members_by_name(first), graph.members_by_name(second));
    let key = |&member: &_| (graph.kind(member), graph.name(member));
    let lone = |members: &[_], others: &[_]| {
        members.iter().copied().find(|member| others.binary_search_by_key(&key(member), key).is_err())
    };
    if let Some(member) = lone(&left, &right).or_else(|| lone(&right, &left)) {
        return format!("only one has {}", graph.label(member));
    }
    let Some((left, right)) = left.into_iter().zip(right).find(|&(left, right)| !comparer.same(left, right)) else {
        return "the class's own flags or tags differ".to_owned();
    };
    let differs = |&role: &Role| match (graph.target(left, role), graph.target(right, role)) {
        (Some(left), Some(right)) => !comparer.same(left, right),
        (left, right) => left.is_some() != right.is_some(),
    };
    match [Role::Code, Role::DebugInfo].into_iter().find(differs) {
        Some(role) => format!("the {} of {} differs", role.target().name(), graph.label(left)),
        None => format!("{} differs", graph.label(left)),
    }
}
