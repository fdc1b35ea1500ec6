//! Without entries, finds the imports that would resolve but for their version. Every link pays for this.

use super::modules::Modules;
use super::resolve::{Resolver, Target};
use super::{Options, Unresolved, requests};
use crate::format::{Kind, text};
use crate::graph::Graph;

/// `has_versions` tells whether a package is there twice.
pub fn find(graph: &Graph, options: &Options, has_versions: bool) -> Vec<Unresolved> {
    let modules = Modules::new(graph);
    let resolver = Resolver::new(&modules, &options.external);
    // Decoding all code is slow. Unless a relative import can miss, the request is one of the file's strings.
    let is_suspect = |text: &[u8]| {
        let text = text::to_str(text);
        let record = text.strip_prefix("@normalized:N&&").or_else(|| text.strip_prefix("@package:"));
        record.is_some_and(|record| modules.find(record).is_none() && !resolver.other_versions(record).is_empty())
    };
    let strings = graph.ids_of(Kind::String).map(|id| graph.text(id));
    if !has_versions && !strings.filter(|text| text.starts_with(b"@")).any(is_suspect) {
        return Vec::new();
    }
    let mut misses = Vec::new();
    for (module, request) in requests::of_all(graph, &modules) {
        if let Target::Missing(record) = resolver.resolve(module, &request.text, request.how) {
            misses.push(resolver.unresolved(module, &request.text, record));
        }
    }
    misses.retain(|import| !import.other_versions.is_empty());
    misses
}
