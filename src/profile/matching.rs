//! Finds the items that a profile's lines name.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{LineKind, Profile, calls, drift, names, prospects};
use crate::format::known::MODULE_BODY;
use crate::format::{Kind, Role, text};
use crate::graph::{ClassId, Graph, ItemId, MethodId, Need};
use crate::{prefetch, sort};

/// How many old versions of one record are followed. Each takes a pass over the record's methods.
const MAX_VERSIONS: usize = 32;

/// The hot classes, methods and strings of a graph.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// Each with the position of the line that names it, in that order. A line may name several items.
    pub hot: Vec<(u32, ItemId)>,
    /// The part of `hot` whose lines matched only without their version or their numbers. A line's best match is its last.
    pub inexact: Vec<(u32, ItemId)>,
    /// In a build that differs from the profile's, what hot module bodies are sure to call, each with its body's line.
    pub implied: Vec<(u32, ItemId)>,
}

impl Marks {
    /// Counts start-up code that is newer than the profile as hot.
    pub fn with_implied(mut self) -> Self {
        if !self.implied.is_empty() {
            let listed: HashSet<_> = self.hot.iter().map(|&(_, id)| id).collect();
            self.hot.extend(self.implied.drain(..).filter(|(_, id)| !listed.contains(id)));
            self.hot.sort_by_key(|&(line, _)| line);
        }
        self
    }

    /// The methods that run at start-up, in order of first use.
    pub fn methods<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = (u32, MethodId)> + 'a {
        let hot = graph.ahead(&self.hot, |(_, id)| id, Need::Nothing);
        hot.filter(|(_, id)| graph.kind(*id) == Kind::Method).map(|(line, id)| (line, MethodId(id)))
    }
}

/// A class, and a position in [`Profile::records`] that stands for it.
struct Pair {
    class: ClassId,
    record: u32,
    is_other_version: bool,
}

impl Profile {
    /// Strings are found only in a graph that has been merged. Otherwise the time does not depend on the profile.
    pub(crate) fn mark(&self, graph: &Graph) -> Marks {
        let (mut marks, strings) = rayon::join(|| self.mark_records(graph), || self.mark_strings(graph));
        sort::by_key(&mut marks.hot, |(_, id)| id.0);
        marks.inexact.sort_by_key(|&(line, _)| line);
        marks.hot.extend(strings);
        sort::by_key(&mut marks.hot, |(line, _)| line);
        marks
    }

    fn mark_records(&self, graph: &Graph) -> Marks {
        let find = |key: &mut Vec<u8>, class: ClassId| {
            key.clear();
            names::push_record_key(key, graph.record_name(class));
            self.find_record(key)
        };
        let find_all = |classes| {
            let mut key = Vec::new();
            Vec::from_iter(
                graph.ahead(classes, |class: ClassId| class.0, Need::Bytes).map(|class| find(&mut key, class)),
            )
        };
        let records = graph.classes.par_chunks(256).map(find_all).collect::<Vec<_>>().concat();
        let same = graph.classes.iter().zip(&records).filter_map(|(&class, &record)| Some((class, record?)));
        let mut pairs: Vec<_> = same.map(|(class, record)| Pair { class, record, is_other_version: false }).collect();
        pairs.extend(self.other_versions(graph, &records));
        if self.lines.len() < graph.items.len() {
            prefetch::all(&self.lines);
            prefetch::all(&self.texts);
        }
        let by_name: Vec<_> = pairs.par_iter().with_min_len(64).map(|pair| self.match_names(graph, pair)).collect();

        let lacks_some =
            |pair: &Pair, found: &Vec<_>| found.len() < self.records[pair.record as usize].method_lines as usize;
        let is_old = graph.format.is_dynamic()
            && pairs.iter().zip(&by_name).any(|(pair, found)| pair.is_other_version || lacks_some(pair, found));
        let follow = |(pair, found): (&Pair, &Vec<(u32, ItemId)>)| {
            let body = found.iter().find(|&&(_, method)| graph.name(method) == MODULE_BODY.as_bytes());
            let certain = body.map_or(Vec::new(), |&(_, body)| calls::certain(graph, MethodId(body)));
            // In a build that is known to differ, a closure's name may have passed to another without a trace.
            let is_anonymous = |&(_, method): &(_, ItemId)| names::short(graph.name(method)).is_empty();
            let may_differ = lacks_some(pair, found) || found.iter().any(is_anonymous);
            let followed = if may_differ { self.match_shapes(graph, pair, &certain) } else { Vec::new() };
            let implied =
                body.into_iter().flat_map(|&(line, _)| certain[1..].iter().map(move |method| (line, method.0)));
            (followed, implied.collect::<Vec<_>>())
        };
        let by_shape: Vec<_> = if is_old { pairs.par_iter().zip(&by_name).map(follow).collect() } else { Vec::new() };

        let (mut marks, mut by_shape) = (Marks::default(), by_shape.into_iter());
        for (pair, found) in pairs.iter().zip(by_name) {
            let start = marks.hot.len();
            marks.hot.extend(self.records[pair.record as usize].class_line.map(|line| (line, pair.class.0)));
            marks.hot.extend(&found);
            let (followed, implied) = by_shape.next().unwrap_or_default();
            marks.implied.extend(implied);
            if !followed.is_empty() {
                let exact: HashMap<_, _> = found.into_iter().collect();
                // A name that still exists may not have passed on. Marking both methods costs only a few bytes.
                marks.hot.extend(followed.iter().filter(|(line, method)| exact.get(line) != Some(method)));
                let is_inexact = |(line, _): &(u32, _)| !pair.is_other_version && !exact.contains_key(line);
                marks.inexact.extend(followed.into_iter().filter(is_inexact));
            }
            if pair.is_other_version {
                marks.inexact.extend(&marks.hot[start..]);
            }
        }
        marks
    }

    /// Pairs each record that the graph lacks with the class that differs from it in version alone, if there is only
    /// one, or only one that the profile does not name. `records` has what each class matched exactly.
    fn other_versions(&self, graph: &Graph, records: &[Option<u32>]) -> Vec<Pair> {
        if self.versioned.is_empty() || records.iter().flatten().count() == self.records.len() {
            return Vec::new();
        }
        let present: HashSet<u32> = records.iter().flatten().copied().collect();
        // Each under the first of the profile's versions.
        let mut candidates = HashMap::<u32, (&[u32], Vec<(ClassId, bool)>)>::default();
        for (&class, record) in graph.classes.iter().zip(records) {
            let bare = names::without_version(&names::record_key(graph.record_name(class)));
            if let Some(versions) = bare.and_then(|bare| self.versioned.get(&bare)) {
                candidates.entry(versions[0]).or_insert((versions, Vec::new())).1.push((class, record.is_some()));
            }
        }
        let mut pairs = Vec::new();
        for (versions, mut classes) in candidates.into_values() {
            if classes.len() > 1 {
                classes.retain(|&(_, is_named)| !is_named);
            }
            if let [(class, _)] = classes[..] {
                let gone = versions.iter().filter(|record| !present.contains(record)).take(MAX_VERSIONS);
                pairs.extend(gone.map(|&record| Pair { class, record, is_other_version: true }));
            }
        }
        pairs
    }

    /// The lines that name one of the class's methods as it is.
    fn match_names(&self, graph: &Graph, pair: &Pair) -> Vec<(u32, ItemId)> {
        let listed = &self.records[pair.record as usize];
        let mut found = Vec::with_capacity(listed.method_lines.min(64) as usize);
        let is_dynamic = graph.format.is_dynamic();
        let edges = if listed.method_lines > 0 { graph.edges(pair.class) } else { &[] };
        let methods = &edges[edges.partition_point(|edge| edge.role() != Role::Method)..];
        for (edge, name) in graph.targets_ahead(methods, |edge| edge.target, (Role::Name, Need::Bytes), |_| ()) {
            let method = MethodId(edge.target);
            let mut look_up = |name: &[u8]| {
                found.extend(self.find_method(pair.record, &names::method_key(name)).map(|line| (line, method.0)));
            };
            name.into_iter().for_each(|name| look_up(graph.text(name)));
            if !is_dynamic && listed.has_signatures {
                let full = names::with_signature(graph, method);
                look_up(&full);
                // The result's type may be left out.
                look_up(&full[..=memchr::memrchr(b')', &full).unwrap_or_default()]);
            }
        }
        found
    }

    fn match_shapes(
        &self,
        graph: &Graph,
        &Pair { class, record, .. }: &Pair,
        certain: &[MethodId],
    ) -> Vec<(u32, ItemId)> {
        let lines = self.method_lines(record).iter().map(|&line| (line, self.text(self.lines[line as usize].name)));
        let methods = graph.methods(class).map(|method| (method, names::method_key(graph.name(method))));
        let followed = drift::follow(lines, methods, |listed| prospects::of(graph, certain, listed));
        followed.into_iter().map(|(line, method)| (line, method.0)).collect()
    }

    fn mark_strings(&self, graph: &Graph) -> Vec<(u32, ItemId)> {
        let mut members = graph.classes.iter().flat_map(|&class| graph.members(class));
        let is_merged = members.next().is_some_and(|member| graph.find_string(graph.name(member)).is_some());
        if !is_merged {
            return Vec::new();
        }
        let find = |key: &[u8]| {
            // File and record names are stored as plain UTF-8.
            let as_utf8 = || graph.find_string(text::to_str(key).as_bytes());
            graph.find_string(key).or_else(|| if key.is_ascii() { None } else { as_utf8() })
        };
        let lines = self.lines.par_iter().enumerate().with_min_len(2048);
        let strings = lines.filter(|(_, line)| line.kind == LineKind::String);
        strings.filter_map(|(position, line)| Some((position as u32, find(self.text(line.name))?.0))).collect()
    }
}
