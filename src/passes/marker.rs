//! The classes that passes add. They hold the outlined helpers, and show that a file's positions were rewritten.
//! They have no fields, so the VM takes them for no module.

use crate::format::Kind;
use crate::format::flags::IS_PUBLIC;
use crate::format::tags::{self};
use crate::graph::{ClassDefinition, ClassId, Graph, Tag, TagValue};

const PREFIX: &str = "L_pandalink_";

pub fn is_marker(graph: &Graph, class: ClassId) -> bool {
    graph.text(class).starts_with(PREFIX.as_bytes()) && graph.fields(class).next().is_none()
}

pub fn find(graph: &Graph) -> Option<ClassId> {
    graph.classes.iter().copied().find(|&class| is_marker(graph, class))
}

/// Adds a class whose name depends on the inputs, so that files which were linked apart can be loaded together.
pub fn add(graph: &mut Graph, number: usize) -> ClassId {
    let mut hasher = crc32fast::Hasher::new();
    graph.sources.iter().for_each(|source| hasher.update(&source.data[8..12]));
    let suffix = if number == 0 { String::new() } else { format!("_{number}") };
    let descriptor = format!("{PREFIX}{:08x}{suffix};", hasher.finalize()).into_bytes();
    // The static VM loads a class by the rules of its language.
    let language = |&class: &ClassId| {
        let is_language =
            |tag: &Tag| matches!(tag, Tag { number: tags::class::LANGUAGE, value: TagValue::Number { .. } });
        graph.class_definition(class).tags.into_iter().find(is_language)
    };
    let tags = graph.classes.iter().filter(|_| !graph.format.is_dynamic()).find_map(language).into_iter().collect();
    let definition = ClassDefinition { descriptor, flags: IS_PUBLIC, tags, ..ClassDefinition::default() };
    let class = ClassId(graph.add(Kind::Class, &definition.draft()));
    graph.classes.push(class);
    class
}

pub fn ensure(graph: &mut Graph) {
    if find(graph).is_none() {
        add(graph, 0);
    }
}
