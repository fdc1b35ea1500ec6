//! Compares a file with its inputs: class by class, and member by member.

use foldhash::{HashMap, HashSet};

use super::Verdict;
use crate::format::annotation::SLOT_NUMBER_CLASS;
use crate::format::{Kind, Role, tags};
use crate::graph::{ClassId, Comparer, Graph, ItemId, PerItem, Tag, TagValue};
use crate::passes::marker;

pub fn compare(file: &Graph, inputs: &[Graph], verdict: &mut Verdict) {
    let by_name: HashMap<_, _> = file.classes.iter().map(|&class| (file.text(class), class)).collect();
    let is_rewritten = marker::find(file).is_some() && inputs.iter().all(|input| marker::find(input).is_none());
    let is_stripped = file.all_methods().all(|method| file.target(method, Role::DebugInfo).is_none());
    let mut comparison = Comparison { file, is_rewritten, is_stripped, slot_sources: file.per_item(None), verdict };
    let mut compared = HashSet::default();
    for (number, input) in inputs.iter().enumerate() {
        if input.format.flavour != file.format.flavour {
            return comparison.fault(format!("{} is bytecode of the other flavour", input.sources[0].name));
        }
        if input.format.version > file.format.version {
            comparison.fault(format!("{} has the newer version {}", input.sources[0].name, input.format.version));
        }
        let mut pair = Pair { input, number, comparer: Comparer::new(file, input), counted: HashSet::default() };
        for &class in &input.classes {
            match by_name.get(input.text(class)) {
                Some(&twin) => comparison.classes(&mut pair, twin, class, compared.insert(twin)),
                None => comparison.fault(format!("{} of {} is missing", input.label(class), pair.source(class.0))),
            }
        }
    }
    let is_added = |class: ClassId| is_rewritten && (marker::is_marker(file, class) || file.is_compilers_own(class));
    let extra = file.classes.iter().filter(|&class| !compared.contains(class) && !is_added(*class));
    verdict.faults.extend(extra.map(|&class| format!("{} is in no input", file.label(class))));
}

/// Static overloads are sorted by their signatures, since a linker may leave them in any order.
fn sorted_members(graph: &Graph, class: ClassId) -> Vec<ItemId> {
    let mut members = graph.members_by_name(class);
    let are_overloads = |&a: &ItemId, &b: &ItemId| (graph.kind(a), graph.name(a)) == (graph.kind(b), graph.name(b));
    for overloads in members.chunk_by_mut(are_overloads).filter(|_| !graph.format.is_dynamic()) {
        overloads.sort_by_cached_key(|&member| graph.full_label(member));
    }
    members
}

/// The file and one input.
struct Pair<'a> {
    input: &'a Graph<'a>,
    number: usize,
    comparer: Comparer<'a>,
    /// The pairs of code items whose literal slots have been looked at.
    counted: HashSet<(ItemId, ItemId)>,
}

impl<'a> Pair<'a> {
    fn source(&self, id: ItemId) -> &'a str {
        self.input.source_of(id).map_or(self.input.sources[0].name, |(source, _)| source.name)
    }

    fn same_target(&mut self, file: &Graph, member: ItemId, original: ItemId, role: Role) -> bool {
        match (file.target(member, role), self.input.target(original, role)) {
            (Some(ours), Some(theirs)) => self.comparer.same(ours, theirs),
            (ours, theirs) => ours.is_some() == theirs.is_some(),
        }
    }

    /// Leaves out the tags that passes change.
    fn same_lasting_tags(&mut self, file: &Graph, holder: Kind, ours: Vec<Tag>, theirs: Vec<Tag>) -> bool {
        let lasts = |graph: &Graph, tag: &Tag| match tag.value {
            TagValue::Reference(Role::Code | Role::DebugInfo, _) => false,
            TagValue::Reference(Role::Annotation, id) => graph.text(graph.owner(id)) != SLOT_NUMBER_CLASS,
            _ => holder != Kind::Class || tag.number != tags::class::SOURCE_FILE,
        };
        let ours: Vec<_> = ours.into_iter().filter(|tag| lasts(file, tag)).collect();
        let theirs: Vec<_> = theirs.into_iter().filter(|tag| lasts(self.input, tag)).collect();
        let names = |graph: &Graph, ids: &[ItemId]| Vec::from_iter(ids.iter().map(|&id| graph.text(id).to_vec()));
        let same = |(ours, theirs): (&Tag, &Tag)| match (&ours.value, &theirs.value) {
            _ if ours.number != theirs.number => false,
            (&TagValue::Reference(_, ours), &TagValue::Reference(_, theirs)) => self.comparer.same(ours, theirs),
            (TagValue::Interfaces(ours), TagValue::Interfaces(theirs)) => {
                names(file, ours) == names(self.input, theirs)
            }
            (ours, theirs) => ours == theirs,
        };
        ours.len() == theirs.len() && ours.iter().zip(&theirs).all(same)
    }
}

struct Comparison<'a> {
    file: &'a Graph<'a>,
    /// Whether passes changed code or positions, which then cannot be compared.
    is_rewritten: bool,
    /// Whether no method has debug info.
    is_stripped: bool,
    /// For each literal slot of the file, the input and the slot there that it stands for.
    slot_sources: PerItem<Option<(usize, ItemId)>>,
    verdict: &'a mut Verdict,
}

impl Comparison<'_> {
    fn fault(&mut self, fault: String) {
        self.verdict.faults.push(fault);
    }

    /// `is_first` tells whether no earlier input defined the class.
    fn classes(&mut self, pair: &mut Pair, class: ClassId, original: ClassId, is_first: bool) {
        let (file, input, name) = (self.file, pair.input, pair.source(original.0));
        if !is_first && input.is_compilers_own(original) {
            return;
        }
        let mut members = sorted_members(file, class).into_iter().peekable();
        let (mut pairs, mut is_whole) = (Vec::new(), true);
        for original in sorted_members(input, original) {
            let is_twin = |&member: &ItemId| {
                (file.kind(member), file.name(member)) == (input.kind(original), input.name(original))
                    && (!self.is_rewritten
                        || file.format.is_dynamic()
                        || file.full_label(member) == input.full_label(original))
            };
            match members.next_if(is_twin) {
                Some(member) => pairs.push((member, original)),
                None if self.is_rewritten && input.kind(original) == Kind::Method => {
                    self.verdict.rewritten_code += usize::from(is_first);
                }
                None => is_whole = false,
            }
        }
        if !is_whole || members.next().is_some() || !self.same_head(pair, class, original) {
            return self.fault(format!("{} has other flags, tags or members than in {name}", file.label(class)));
        }
        pairs.into_iter().for_each(|(member, original)| self.members(pair, member, original, is_first));
    }

    fn same_head(&self, pair: &mut Pair, class: ClassId, original: ClassId) -> bool {
        if !self.is_rewritten {
            return pair.comparer.same(class, original);
        }
        let (ours, theirs) = (self.file.class_definition(class), pair.input.class_definition(original));
        ours.flags == theirs.flags
            && ours.parent.map(|parent| self.file.text(parent)) == theirs.parent.map(|parent| pair.input.text(parent))
            && pair.same_lasting_tags(self.file, Kind::Class, ours.tags, theirs.tags)
    }

    fn members(&mut self, pair: &mut Pair, member: ItemId, original: ItemId, is_first: bool) {
        let (file, name) = (self.file, pair.source(original));
        if !pair.comparer.same(member, original) {
            let differing =
                [Role::Code, Role::DebugInfo].into_iter().find(|&role| !pair.same_target(file, member, original, role));
            let may_differ = self.is_rewritten || (self.is_stripped && differing == Some(Role::DebugInfo));
            let is_otherwise_same = may_differ && file.kind(member) == Kind::Method && {
                let (ours, theirs) = (file.member_definition(member), pair.input.member_definition(original));
                ours.flags == theirs.flags && pair.same_lasting_tags(file, Kind::Method, ours.tags, theirs.tags)
            };
            match differing {
                Some(Role::DebugInfo) if is_otherwise_same => {
                    self.verdict.rewritten_debug_info += usize::from(is_first)
                }
                _ if is_otherwise_same => return self.verdict.rewritten_code += usize::from(is_first),
                _ => {
                    let part = differing.filter(|_| !self.is_rewritten).map(|role| role.target().name());
                    let part = part.unwrap_or("flags, value or annotations");
                    return self.fault(format!("{} differs from {name} in its {part}", file.full_label(member)));
                }
            }
        }
        if is_first && !self.keeps_slots_apart(pair, member, original) {
            self.fault(format!("{} shares a literal's table slot that {name} keeps apart", file.label(member)));
        }
    }

    /// The VM caches literals by slot, so equal literals are still not interchangeable.
    fn keeps_slots_apart(&mut self, pair: &mut Pair, member: ItemId, original: ItemId) -> bool {
        let codes = self.file.target(member, Role::Code).zip(pair.input.target(original, Role::Code));
        let Some((code, original)) = codes.filter(|&codes| pair.counted.insert(codes)) else { return true };
        let edges = self.file.edges(code).iter().zip(pair.input.edges(original));
        edges.filter(|(edge, _)| edge.role().is_cached_literal()).all(|(edge, original)| {
            let source = (pair.number, original.target);
            *self.slot_sources[edge.target].get_or_insert(source) == source
        })
    }
}
