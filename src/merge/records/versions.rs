//! Finds the packages that are in the output in more than one version.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::names::package_of;
use super::{PackageVersion, PackageVersions};
use crate::format::{Form, Kind};
use crate::graph::{ClassId, Graph, PerItem};

/// `records` has at least those with a version.
pub fn coexisting(graph: &Graph, records: &[(ClassId, Cow<str>)]) -> Vec<PackageVersions> {
    let mut packages: BTreeMap<&str, BTreeMap<&str, Vec<ClassId>>> = BTreeMap::new();
    for &(class, ref name) in records {
        // The name of a user annotation goes on after its module's version.
        if let Some((package, version)) = package_of(name).filter(|_| super::modules::is_module(graph, class)) {
            packages.entry(package).or_default().entry(version).or_default().push(class);
        }
    }
    packages.retain(|_, versions| versions.len() > 1);
    if packages.is_empty() {
        return Vec::new();
    }
    let mut scale = Scale::new(graph);
    let mut weigh = |(version, classes): (&str, Vec<ClassId>)| PackageVersion {
        version: version.to_owned(),
        modules: classes.len(),
        bytes: scale.weigh(&classes),
    };
    let mut describe = |(package, versions): (&str, BTreeMap<_, _>)| PackageVersions {
        package: package.to_owned(),
        versions: versions.into_iter().map(&mut weigh).collect(),
    };
    packages.into_iter().map(&mut describe).collect()
}

/// Sums the bytes of what groups of classes hold. A string counts for each group that uses it.
struct Scale<'a> {
    graph: &'a Graph<'a>,
    /// The last group that counted each item, from 1.
    counted_by: PerItem<u32>,
    group: u32,
}

impl<'a> Scale<'a> {
    fn new(graph: &'a Graph<'a>) -> Self {
        Self { graph, counted_by: graph.per_item(0), group: 0 }
    }

    fn weigh(&mut self, classes: &[ClassId]) -> u64 {
        let graph = self.graph;
        self.group += 1;
        let (mut pending, mut bytes): (Vec<_>, _) = (classes.iter().map(|class| class.0).collect(), 0);
        while let Some(id) = pending.pop() {
            bytes += graph.bytes(id).len() as u64;
            for edge in graph.edges(id) {
                let (kind, counted_by) = (graph.kind(edge.target), &mut self.counted_by[edge.target]);
                let is_new = if kind == Kind::String { *counted_by != self.group } else { *counted_by == 0 };
                if is_new && (!kind.is_named() || edge.form() == Form::Implied) {
                    *counted_by = self.group;
                    pending.push(edge.target);
                }
            }
        }
        bytes
    }
}
