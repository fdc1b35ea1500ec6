//! The ranks of the two layouts.

use super::heat::Heat;
use super::share::Homes;
use super::{Layout, Order};
use crate::format::known::ENTRY_METHODS;
use crate::format::{Kind, Role};
use crate::graph::{Graph, ItemId, MethodId, Need, PerItem};
use crate::sort;
use crate::startup::Moment;

/// Items are sorted by group, and within it by a number whose meaning is the group's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub group: u8,
    pub within: u32,
}

impl Rank {
    pub const GROUPS: usize = Startup::ColdCode as usize + 1;

    pub fn new(group: u8, within: u32) -> Self {
        Self { group, within }
    }
}

/// The groups of `--layout ranked`, in file order.
enum Ranked {
    Foreign,
    HotString,
    ColdString,
    HotClass,
    ColdClass,
    Other,
    HotCode,
    ColdCode,
}

/// The groups of `--layout startup`, in file order. Code must come last, so heat rises towards it, and each
/// kind of launch reads one stretch of the file.
enum Startup {
    Foreign,
    /// Strings that much debug info names. Those offsets are LEB128, so the lowest cost least.
    PopularInDebugInfo,
    ReadForTraces,
    // Apart, because that compresses best.
    UnreadString,
    UnreadData,
    UnreadDebugInfo,
    UnreadLineProgram,
    WalkedData,
    WalkedClass,
    RunClass,
    RunData,
    RunCode,
    ColdCode,
}

pub struct Ranking {
    layout: Layout,
    is_dynamic: bool,
    heat: Heat,
    /// How many debug info items name each string.
    debug_uses: PerItem<u16>,
    /// Those of [`ENTRY_METHODS`] that the graph has.
    entry_names: [Option<ItemId>; 2],
}

impl Ranking {
    pub fn new(graph: &Graph, layout: Layout, homes: &Homes, heat: Heat) -> Self {
        let mut debug_uses = graph.per_item(0u16);
        for debug in homes.placed_of(Kind::DebugInfo) {
            graph
                .targets(debug, Role::DebugString)
                .for_each(|string| debug_uses[string] = debug_uses[string].saturating_add(1));
        }
        let entry_names = ENTRY_METHODS.map(|name| graph.find_string(name.as_bytes()).map(|id| id.0));
        Self { layout, is_dynamic: graph.format.is_dynamic(), heat, debug_uses, entry_names }
    }

    fn ranked(&self, kind: Kind, is_hot: bool) -> Ranked {
        match (kind, is_hot) {
            _ if kind.is_foreign() => Ranked::Foreign,
            (Kind::String, true) => Ranked::HotString,
            (Kind::String, false) => Ranked::ColdString,
            (Kind::Class, true) => Ranked::HotClass,
            (Kind::Class, false) => Ranked::ColdClass,
            _ => Ranked::Other,
        }
    }

    #[inline(always)]
    fn startup(&self, graph: &Graph, id: ItemId, kind: Kind) -> (Startup, u32) {
        let moment = self.heat.read[id];
        match (kind, moment.line()) {
            (kind, _) if kind.is_foreign() => (Startup::Foreign, 0),
            (Kind::Class, Some(line)) => (Startup::RunClass, line),
            (Kind::Class, None) => (Startup::WalkedClass, 0),
            (_, Some(line)) => (Startup::RunData, line),
            _ if moment == Moment::WALK => (Startup::WalkedData, 0),
            (Kind::String, _) if self.debug_uses[id] > 1 => {
                let bytes_per_use = 16 * graph.item(id).size() as u64 / u64::from(self.debug_uses[id]);
                (Startup::PopularInDebugInfo, bytes_per_use.checked_ilog2().unwrap_or(0))
            }
            (kind, _) if moment == Moment::TRACE => (Startup::ReadForTraces, kind as u32),
            (Kind::String, _) => (Startup::UnreadString, 0),
            (Kind::DebugInfo, _) => (Startup::UnreadDebugInfo, 0),
            (Kind::LineProgram, _) => (Startup::UnreadLineProgram, 0),
            (kind, _) => (Startup::UnreadData, kind as u32),
        }
    }
}

impl Order for Ranking {
    #[inline(always)]
    fn rank(&self, graph: &Graph, id: ItemId, kind: Kind) -> Rank {
        if self.layout == Layout::Ranked {
            return Rank::new(self.ranked(kind, self.heat.read[id].line().is_some()) as u8, 0);
        }
        let (group, within) = self.startup(graph, id, kind);
        Rank::new(group as u8, within)
    }

    fn code_rank(&self, first_use: Option<u32>) -> Rank {
        match (self.layout, first_use) {
            (Layout::Ranked, Some(_)) => Rank::new(Ranked::HotCode as u8, 0),
            (Layout::Ranked, None) => Rank::new(Ranked::ColdCode as u8, 0),
            (Layout::Startup, Some(line)) => Rank::new(Startup::RunCode as u8, line),
            (Layout::Startup, None) => Rank::new(Startup::ColdCode as u8, 0),
        }
    }

    fn sort_methods(&self, graph: &Graph, methods: &mut [ItemId], position: usize) {
        // The static VM bisects a class's methods.
        if self.layout == Layout::Ranked || !self.is_dynamic {
            return;
        }
        // Hot methods go last and first in alternate classes, which joins two cold stretches into one.
        let cold = if position.is_multiple_of(2) { 0 } else { u32::MAX };
        let key = |method: ItemId| self.heat.read[method].line().map_or(cold, |line| line + 1);
        let is_entry = |method: &ItemId| self.entry_names.contains(&graph.target(*method, Role::Name));
        if !methods.is_sorted_by_key(|&method| key(method))
            && graph.ahead(methods, |id| id, Need::Edges).filter(is_entry).count() < 2
        {
            sort::by_key(methods, key);
        }
    }

    fn called(&self) -> &[(u32, MethodId)] {
        &self.heat.called
    }

    fn weaves_code(&self) -> bool {
        self.layout == Layout::Startup && self.is_dynamic
    }
}
