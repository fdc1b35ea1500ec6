//! The methods of a graph, numbered, with what every step asks about them.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::callee::Callee;
use super::effects::Effect;
use super::{Options, Reason};
use crate::edit::Editor;
use crate::format::Role;
use crate::format::isa::Opcode;
use crate::graph::{Graph, ItemId, MethodId, PerItem};
use crate::passes::{self, DebugMode, patterns};
use crate::profile::Marks;

/// A method's position in [`Program::methods`].
pub type Number = usize;

/// Upstream's optimising compiler leaves alone a method with this in its name.
const NO_INLINE_NAME: &[u8] = b"__noinline__";
const NO_INLINE_ANNOTATION: &[u8] = b"/NoInline;";

/// What is asked about a method at each of its calls.
struct Summary {
    class: ItemId,
    size: u32,
    registers: u32,
    has_mark: bool,
}

pub struct Program<'a> {
    pub graph: &'a Graph<'a>,
    /// For opening methods and making instructions. It knows no origins, since no pass has run yet.
    pub editor: Editor,
    pub options: &'a Options,
    /// Class by class.
    pub methods: Vec<MethodId>,
    pub is_hot: Vec<bool>,
    /// Whether a copy's positions need rows in its caller's line table.
    pub pays_for_lines: bool,
    pub unmatched_patterns: Vec<String>,
    numbers: PerItem<u32>,
    /// How many edges lead to each item, dead ones included, up to 255.
    uses: PerItem<u8>,
    is_excluded: PerItem<bool>,
    summaries: Vec<Summary>,
    effects: Vec<Effect>,
    callees: Vec<OnceLock<Result<Box<Callee>, Reason>>>,
}

impl Summary {
    fn new(graph: &Graph, method: MethodId) -> Self {
        let code = graph.code_of(method).map(|code| graph.code(code));
        let is_mark = |annotation| graph.text(graph.owner(annotation)).ends_with(NO_INLINE_ANNOTATION);
        Self {
            class: graph.owner(method),
            size: code.map_or(0, |code| code.body.len() as u32),
            // More than any operand can name, but not so many that sums overflow.
            registers: code.map_or(0, |code| code.registers.saturating_add(code.arguments).min(1 << 17)),
            has_mark: graph.name(method).windows(NO_INLINE_NAME.len()).any(|part| part == NO_INLINE_NAME)
                || graph.targets(method, Role::Annotation).any(is_mark),
        }
    }
}

impl<'a> Program<'a> {
    pub fn new(graph: &'a Graph<'a>, marks: &Marks, options: &'a passes::Options) -> Self {
        let methods: Vec<_> = graph.all_methods().collect();
        let (mut numbers, mut uses) = (graph.per_item(u32::MAX), graph.per_item(0u8));
        (0..).zip(&methods).for_each(|(number, &method)| numbers[method] = number);
        graph.edges.iter().for_each(|edge| uses[edge.target] = uses[edge.target].saturating_add(1));
        let mut is_hot = vec![false; methods.len()];
        marks.methods(graph).for_each(|(_, method)| is_hot[numbers[method] as usize] = true);
        let mut is_excluded = graph.per_item(false);
        let unmatched_patterns = patterns::mark(graph, &options.inline.no_inline, &mut is_excluded);
        Self {
            effects: graph.format.isa.opcodes().iter().map(|it| Effect::of(it, graph.format.is_dynamic())).collect(),
            summaries: methods.par_iter().with_min_len(256).map(|&method| Summary::new(graph, method)).collect(),
            callees: methods.iter().map(|_| OnceLock::new()).collect(),
            pays_for_lines: options.debug_mode() == DebugMode::Keep,
            options: &options.inline,
            graph,
            editor: Editor::new(graph),
            methods,
            is_hot,
            unmatched_patterns,
            numbers,
            uses,
            is_excluded,
        }
    }

    /// One value for each method.
    pub fn each<T: Send>(&self, make: impl Fn(Number) -> T + Sync + Send) -> Vec<T> {
        (0..self.methods.len()).into_par_iter().with_min_len(32).map(make).collect()
    }

    /// There is none for a foreign method.
    pub fn number(&self, method: impl Into<ItemId>) -> Option<Number> {
        Some(self.numbers[method]).filter(|&number| number != u32::MAX).map(|number| number as usize)
    }

    pub fn class_of(&self, method: Number) -> ItemId {
        self.summaries[method].class
    }

    /// The bytes of its instructions.
    pub fn size(&self, method: Number) -> usize {
        self.summaries[method].size as usize
    }

    pub fn registers(&self, method: Number) -> u32 {
        self.summaries[method].registers
    }

    pub fn uses(&self, id: impl Into<ItemId>) -> u8 {
        self.uses[id]
    }

    /// The bytes of the method's item in this role, by whether other methods have it too.
    pub fn part_size(&self, method: Number, role: Role, is_shared: bool) -> i64 {
        let part = self.graph.target(self.methods[method], role).filter(|&part| (self.uses(part) > 1) == is_shared);
        part.map_or(0, |part| self.graph.bytes(part).len() as i64)
    }

    #[inline]
    pub fn effect(&self, opcode: &Opcode) -> Effect {
        self.effects[opcode.position()]
    }

    /// Whether `--no-inline` names it.
    pub fn is_excluded(&self, method: Number) -> bool {
        self.is_excluded[self.methods[method]]
    }

    /// Whether its source or `--no-inline` asks that it is not copied.
    pub fn is_marked(&self, method: Number) -> bool {
        self.is_excluded(method) || self.summaries[method].has_mark
    }

    pub fn callee(&self, method: Number) -> Result<&Callee, Reason> {
        self.callees[method]
            .get_or_init(|| Callee::new(self, method).map(Box::new))
            .as_deref()
            .map_err(|&reason| reason)
    }
}
