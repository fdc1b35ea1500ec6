//! Finds items that can lie on the same bytes.
//!
//! Identity is not bytes: a literal array that shares its bytes still keeps its own table slot. Code is shared
//! only where one item has several owners.

use crate::format::bytes::Sink;
use crate::format::{Kind, Role};
use crate::graph::{self, Edge, Graph, Item, ItemId, Need, PerItem, Repeat};

const STAGES: usize = 4;

/// For each live item, the item whose bytes stand for it.
pub struct Homes {
    /// Of the live items that have bytes of their own.
    kinds: PerItem<Option<Kind>>,
    /// Only that of a guest is set, and it ends with the last guest.
    homes: PerItem<ItemId>,
    guests: Vec<ItemId>,
}

impl Homes {
    #[inline]
    pub fn of(&self, id: ItemId) -> ItemId {
        if self.kinds[id].is_some() { id } else { self.homes[id] }
    }

    /// `None` if the item is dead, or a guest. This is quicker than asking the graph.
    #[inline]
    pub fn placed_kind(&self, id: ItemId) -> Option<Kind> {
        self.kinds[id]
    }

    /// The live items that have bytes of their own.
    pub fn placed(&self) -> impl Iterator<Item = (ItemId, Kind)> {
        (0..).map(ItemId).zip(&self.kinds.0).filter_map(|(id, &kind)| Some((id, kind?)))
    }

    pub fn placed_of(&self, wanted: Kind) -> impl Iterator<Item = ItemId> {
        self.placed().filter(move |&(_, kind)| kind == wanted).map(|(id, _)| id)
    }

    /// The live items that lie on another's bytes, each with that one.
    pub fn guests(&self) -> impl Iterator<Item = (ItemId, ItemId)> {
        self.guests.iter().map(|&guest| (guest, self.homes[guest]))
    }

    /// Takes in the items that were added since.
    pub fn extend_to(&mut self, graph: &Graph) {
        let known = self.kinds.0.len();
        self.kinds.0.extend(graph.items[known..].iter().map(|item| Some(item.kind)));
    }

    fn lodge(&mut self, guests: Vec<Repeat>) {
        let needed = guests.iter().map(|(guest, _)| guest.index() + 1).fold(self.homes.0.len(), usize::max);
        self.homes.0.reserve_exact(needed - self.homes.0.len());
        self.homes.0.resize(needed, ItemId(0));
        for (guest, home) in guests {
            (self.kinds[guest], self.homes[guest]) = (None, home);
            self.guests.push(guest);
        }
    }
}

/// Targets are settled in an earlier stage than what refers to them.
#[inline]
fn stage(kind: Kind) -> Option<u8> {
    match kind {
        Kind::LineProgram | Kind::WideValue | Kind::Proto | Kind::MethodHandle => Some(0),
        Kind::Literal | Kind::ModuleRecord | Kind::LazyFlags => Some(0),
        Kind::ArrayValue => Some(1),
        Kind::Annotation | Kind::DebugInfo => Some(2),
        Kind::ParameterAnnotations => Some(3),
        _ => None,
    }
}

pub fn homes(graph: &Graph) -> Homes {
    // Of the edges that lead to each literal, the highest role.
    let mut roles = graph.per_item(None);
    let reached = graph.reach(|edge| {
        if edge.target_kind() == Kind::Literal {
            roles[edge.target] = roles[edge.target].max(Some(edge.role()));
        }
    });
    let kinds = graph.items.iter().zip(reached.0).map(|(item, is_live)| is_live.then_some(item.kind));
    let mut homes = Homes { kinds: PerItem(kinds.collect()), homes: PerItem(Vec::new()), guests: Vec::new() };
    let mut stages: [Vec<ItemId>; STAGES] = Default::default();
    for (id, kind) in homes.placed() {
        stage(kind).into_iter().for_each(|stage| stages[usize::from(stage)].push(id));
    }
    if !graph.format.is_dynamic() {
        homes.lodge(class_names(graph, &homes));
    }
    for (now, candidates) in (0..).zip(&stages).filter(|(_, candidates)| candidates.len() > 1) {
        let settled = std::array::from_fn(|bits| stage(Role::from_bits(bits as u32).target()) < Some(now));
        let key = |id, key: &mut Vec<u8>| write_key(graph, &homes, &settled, id, roles[id], key);
        homes.lodge(graph::repeats(graph, candidates, key));
    }
    homes
}

/// A class starts with its name as a string, and static debug info names the types of locals.
fn class_names(graph: &Graph, homes: &Homes) -> Vec<Repeat> {
    let classes: Vec<_> = homes.placed().filter(|(_, kind)| kind.local() == Kind::Class).map(|(id, _)| id).collect();
    let with_name = |class| {
        let name = graph.find_string(graph.text(class)).filter(|name| homes.placed_kind(name.0).is_some())?;
        graph.bytes(class).starts_with(graph.bytes(name)).then_some((name.0, class))
    };
    graph.ahead(&classes, |id| id, Need::Bytes).filter_map(with_name).collect()
}

/// Two items share bytes exactly if their keys are equal. `settled` tells by role whether a target's home is known.
/// `role` is how a literal is used.
#[inline]
fn write_key(
    graph: &Graph,
    homes: &Homes,
    settled: &[bool; Role::LIMIT],
    id: ItemId,
    role: Option<Role>,
    key: &mut Vec<u8>,
) {
    let item = graph.item(id);
    let is_settled = |edge: Edge| settled[edge.role_bits()];
    graph.encode_identity(id, |edge| if is_settled(edge) { homes.of(edge.target) } else { edge.target }, key);
    // Tools that read the output name a literal by its offset, and may give two uses of it one slot. That is
    // harmless within these uses only. Class buffers are bound to their module, and old type data goes by offset.
    let is_plain =
        matches!(role, Some(Role::ArrayOperand | Role::ObjectOperand | Role::ScopeOperand | Role::ScopeNames));
    let may_share = item.kind != Kind::Literal || is_plain || !graph.format.is_dynamic();
    let by_content = may_share && graph.edges(id).iter().all(|&edge| is_settled(edge));
    // The others stay shared as the input had them.
    key.put_u32(if by_content {
        0
    } else if graph.origin(id) == Item::MADE {
        id.0
    } else {
        graph.origin(id)
    });
    key.extend([item.kind as u8, role.filter(|_| by_content).map_or(0, |role| role as u8)]);
}
