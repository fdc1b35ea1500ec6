//! The modules and aliases of a graph, as the VM lists them when it loads a file.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use crate::format::flags::IS_ANNOTATION;
use crate::format::text;
use crate::graph::{ClassId, FieldId, Graph, TagValue};

const IS_COMMON_JS: &[u8] = b"isCommonjs";
const JSON_CONTENT: &[u8] = b"jsonFileContent";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    EcmaScript,
    CommonJs,
    Json,
}

pub struct Module<'data> {
    pub class: ClassId,
    pub name: Cow<'data, str>,
    pub language: Language,
    /// From the `pkgName@` field.
    pub package: Cow<'data, str>,
}

pub struct Modules<'data> {
    /// In the graph's order. A module's number is its place here.
    pub list: Vec<Module<'data>>,
    numbers: HashMap<Cow<'data, str>, usize>,
    /// A class that is no module stands for the name of its first field.
    aliases: HashMap<Cow<'data, str>, Cow<'data, str>>,
}

impl<'data> Modules<'data> {
    pub fn new(graph: &Graph<'data>) -> Self {
        let numbers = HashMap::with_capacity(graph.classes.len());
        let mut modules = Self { list: Vec::new(), numbers, aliases: HashMap::new() };
        for &class in &graph.classes {
            let name = text::to_str(graph.record_name(class));
            if let Some(language) = language(graph, class) {
                let package = text::to_str(declared_package(graph, class).unwrap_or_default());
                modules.numbers.entry(name.clone()).or_insert(modules.list.len());
                modules.list.push(Module { class, name, language, package });
            } else if let Some(field) = graph.fields(class).next().filter(|_| !is_annotation(graph, class)) {
                modules.aliases.entry(name).or_insert_with(|| text::to_str(graph.name(field)));
            }
        }
        modules
    }

    pub fn find(&self, record: &str) -> Option<usize> {
        self.numbers.get(record).copied()
    }

    pub fn alias(&self, name: &str) -> Option<&str> {
        self.aliases.get(name).map(|target| &**target)
    }
}

pub fn is_module(graph: &Graph, class: ClassId) -> bool {
    kind_field(graph, class).is_some()
}

pub fn is_annotation(graph: &Graph, class: ClassId) -> bool {
    graph.flags(class) & IS_ANNOTATION != 0
}

fn kind_field(graph: &Graph, class: ClassId) -> Option<FieldId> {
    graph.fields(class).find(|&field| matches!(graph.name(field), IS_COMMON_JS | JSON_CONTENT))
}

fn language(graph: &Graph, class: ClassId) -> Option<Language> {
    let field = kind_field(graph, class)?;
    if graph.fields(class).any(|field| graph.name(field) == JSON_CONTENT) {
        return Some(Language::Json);
    }
    let is_set = graph.member_definition(field).tags.iter().any(|tag| tag.value != TagValue::Sleb(0));
    Some(if is_set { Language::CommonJs } else { Language::EcmaScript })
}

/// The package that the compiler was told a record belongs to.
fn declared_package<'data>(graph: &Graph<'data>, class: ClassId) -> Option<&'data [u8]> {
    graph.fields(class).find_map(|field| graph.name(field).strip_prefix(b"pkgName@"))
}
