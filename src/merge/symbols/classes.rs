//! Classes that several inputs define: an error, unless they are partial.

use foldhash::{HashMap, HashMapExt};

use super::Names;
use super::members::Key;
use crate::format::text;
use crate::graph::{ClassId, Comparer, FieldId, Graph, ItemId, MethodId, TagValue};

/// Makes each name mean its first class. Returns the parts of each partial class, the first part first.
pub fn unify(graph: &mut Graph, partial: &Names, faults: &mut Vec<String>) -> Vec<Vec<ClassId>> {
    let mut by_name = HashMap::with_capacity(graph.classes.len());
    let mut firsts = Vec::with_capacity(graph.classes.len());
    let (mut parts, mut repeats) = (HashMap::<ClassId, Vec<ClassId>>::new(), Vec::new());
    for &class in &graph.classes {
        let first = *by_name.entry(graph.text(class)).or_insert(class);
        if first == class {
            firsts.push(class);
            continue;
        }
        repeats.push((class.0, first.0));
        if partial.has(graph, class.0) {
            parts.entry(first).or_insert_with(|| vec![first]).push(class);
        } else {
            faults.push(redefinition(graph, "class", first.0, class.0));
        }
    }
    let parts = firsts.iter().filter_map(|first| parts.remove(first)).collect();
    graph.classes = firsts;
    graph.redirect(repeats);
    parts
}

fn redefinition(graph: &Graph, what: &str, first: ItemId, second: ItemId) -> String {
    let (name, first, second) = (graph.full_label(first), graph.input_of(first), graph.input_of(second));
    format!("{what} redefinition: {name} is defined in {first} and in {second}")
}

/// Moves the members and tags of each class's later parts into its first. A member that is repeated with the same
/// meaning is kept once.
pub fn merge_parts(graph: &mut Graph, classes: Vec<Vec<ClassId>>, faults: &mut Vec<String>) {
    let mut repeats = Vec::new();
    for parts in classes {
        let mut whole = graph.class_definition(parts[0]);
        let mut comparer = Comparer::new(graph, graph);
        for &part in &parts[1..] {
            let definition = graph.class_definition(part);
            if (definition.parent, definition.flags) != (whole.parent, whole.flags) {
                faults.push(
                    redefinition(graph, "class", parts[0].0, part.0) + ", with another superclass or other flags",
                );
            }
            for tag in definition.tags {
                let is_annotation = matches!(tag.value, TagValue::Reference(crate::format::Role::Annotation, _));
                let counts_as_same = |known: &&mut crate::graph::Tag| match (&known.value, &tag.value) {
                    _ if known.number != tag.number => false,
                    (TagValue::Reference(_, a), TagValue::Reference(_, b)) if is_annotation => comparer.same(*a, *b),
                    _ => true,
                };
                match (whole.tags.iter_mut().find(counts_as_same).map(|known| &mut known.value), &tag.value) {
                    (Some(TagValue::Interfaces(known)), TagValue::Interfaces(more)) => {
                        let new: Vec<_> = more.iter().copied().filter(|interface| !known.contains(interface)).collect();
                        known.extend(new);
                    }
                    (Some(_), _) => {}
                    (None, _) => whole.tags.push(tag),
                }
            }
        }
        let mut by_key = HashMap::new();
        let mut is_first = |&member: &ItemId| {
            let first = *by_key.entry(Key::of(graph, member)).or_insert(member);
            if first != member {
                repeats.push((member, first));
                if !comparer.same(first, member) {
                    faults.push(redefinition(graph, graph.kind(member).name(), first, member));
                }
            }
            first == member
        };
        let fields = parts.iter().flat_map(|&part| graph.fields(part)).map(ItemId::from);
        whole.fields = fields.filter(&mut is_first).map(FieldId).collect();
        let methods = parts.iter().flat_map(|&part| graph.methods(part)).map(ItemId::from);
        whole.methods = methods.filter(&mut is_first).map(MethodId).collect();
        whole.methods.sort_by_key(|&method| text::method_order(graph.name(method)));
        graph.replace(parts[0], &whole.draft());
    }
    graph.redirect(repeats);
}
