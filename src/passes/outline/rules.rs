//! Which instructions may run in another frame, and what a call costs. An instruction that is not listed stays.

use foldhash::{HashMap, HashSet};

use super::types;
use crate::edit::{Editor, Instruction};
use crate::format::{Kind, Role};
use crate::graph::{Graph, ItemId, MethodId};
use crate::passes::{DebugMode, Options};

/// These neither throw nor call, so no stack shows them.
pub const DYNAMIC_QUIET: &str = "mov lda sta ldai fldai lda.str ldundefined ldnull ldtrue ldfalse ldnan ldinfinity ldhole \
    ldglobal ldsymbol ldlexvar stlexvar wide.ldlexvar wide.stlexvar istrue isfalse callruntime.istrue \
    callruntime.isfalse typeof";
/// Module variables are not among these: a helper's class is no module, so `ark_verifier` refuses them there.
const DYNAMIC: &str = "createemptyobject createemptyarray createarraywithbuffer createobjectwithbuffer newobjrange \
    add2 sub2 mul2 div2 mod2 eq noteq less lesseq greater greatereq shl2 shr2 ashr2 and2 or2 xor2 exp tonumber \
    tonumeric neg not inc dec isin instanceof strictnoteq stricteq callarg0 callarg1 callargs2 callargs3 callrange \
    callthis0 callthis1 callthis2 callthis3 callthisrange callthis0withname callthis1withname callthis2withname \
    callthis3withname callthisrangewithname apply newobjapply ldobjbyname stobjbyname ldobjbyvalue stobjbyvalue \
    ldobjbyindex stobjbyindex stownbyname stownbyvalue stownbyindex definefieldbyname definepropertybyname \
    callruntime.definefieldbyvalue callruntime.definefieldbyindex tryldglobalbyname trystglobalbyname ldglobalvar \
    delobjprop copydataproperties starrayspread getiterator createregexpwithliteral ldbigint throw.ifnotobject \
    throw.undefinedifhole throw.undefinedifholewithname throw.ifsupernotcorrectcall";
pub const STATIC_QUIET: &str = "mov mov.64 mov.obj mov.null movi movi.64 fmovi fmovi.64 lda lda.64 lda.obj lda.null lda.str \
    ldai ldai.64 fldai fldai.64 sta sta.64 sta.obj ets.ldnullvalue ets.movnullvalue add2 sub2 mul2 addi subi muli add2.64 \
    sub2.64 mul2.64 fadd2.64 fsub2.64 fmul2.64 fdiv2.64 i32tof64 i32toi64 i64tof64 f64toi32 f64toi64";
const STATIC: &str = "call call.short call.range call.acc call.acc.short call.virt call.virt.short call.virt.range \
    call.virt.acc call.virt.acc.short initobj initobj.short initobj.range ldobj ldobj.64 ldobj.obj stobj stobj.64 \
    stobj.obj ldobj.v ldobj.v.64 ldobj.v.obj stobj.v stobj.v.64 stobj.v.obj ldstatic ldstatic.64 ldstatic.obj \
    ststatic ststatic.64 ststatic.obj ets.nullcheck checkcast";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mobility {
    Fixed,
    Quiet,
    Visible,
}

pub struct Rules {
    by_family: Vec<Mobility>,
    is_dynamic: bool,
    /// The names of static methods that ask who called them.
    look_at_caller: HashSet<ItemId>,
    /// Whether the choice of sequences depends on their positions.
    pub needs_positions: bool,
    /// A source map gives a call one position, so what it stands for must have only one.
    pub one_position: bool,
    /// The bytes that a line of its own costs a call that stands for several positions.
    pub new_line_cost: u16,
    /// The bytes of a helper, with its name, table entries and any class of its own, but without the sequence.
    pub helper_cost: i64,
    /// The bytes that a call must save to be worth its time. A dynamic one allocates a closure.
    pub least_gain: u16,
}

impl Rules {
    pub fn new(graph: &Graph, editor: &Editor, options: &Options, mode: DebugMode) -> Self {
        let is_dynamic = graph.format.is_dynamic();
        let lists = if is_dynamic { [DYNAMIC_QUIET, DYNAMIC] } else { [STATIC_QUIET, STATIC] };
        let listed = lists.into_iter().zip([Mobility::Quiet, Mobility::Visible]);
        let listed: HashMap<_, _> =
            listed.flat_map(|(list, mobility)| list.split(' ').map(move |mnemonic| (mnemonic, mobility))).collect();
        let mobility = |mnemonic| listed.get(mnemonic).copied().unwrap_or(Mobility::Fixed);
        Self {
            by_family: editor.families().map(|opcode| mobility(opcode.mnemonic)).collect(),
            is_dynamic,
            look_at_caller: if is_dynamic { HashSet::default() } else { types::look_at_caller(graph) },
            needs_positions: options.serves_source_map() || mode == DebugMode::Keep,
            one_position: options.serves_source_map(),
            new_line_cost: if mode == DebugMode::Keep { 4 } else { 0 },
            helper_cost: if is_dynamic { 42 + 4 * i64::from(graph.format.has_protos) } else { 96 },
            least_gain: if is_dynamic { 12 } else { 4 },
        }
    }

    #[inline]
    pub fn is_quiet(&self, editor: &Editor, instruction: &Instruction) -> bool {
        self.by_family[editor.family(instruction.opcode)] == Mobility::Quiet
    }

    #[inline]
    pub fn mobility(&self, graph: &Graph, editor: &Editor, instruction: &Instruction, method: MethodId) -> Mobility {
        let mobility = self.by_family[editor.family(instruction.opcode)];
        let may_move = |item| match self.is_dynamic {
            // The functions in a literal keep the environment and module in which it is first built.
            true => graph.target(item, Role::MethodValue).is_none(),
            false if !graph.kind(item).local().is_member() => true,
            false => {
                !graph.targets(item, Role::Name).any(|name| self.look_at_caller.contains(&name))
                    && types::is_open_to_helpers(graph, instruction, item, method)
            }
        };
        let names_more_than_strings = |(_, role): (_, Role)| role.target() != Kind::String;
        let is_tied =
            || instruction.opcode.references().any(names_more_than_strings) && !instruction.items().all(may_move);
        if mobility == Mobility::Visible && is_tied() { Mobility::Fixed } else { mobility }
    }

    /// The bytes of a call that passes so many registers.
    #[inline]
    pub fn call_cost(&self, inputs: usize) -> u16 {
        if self.is_dynamic { 7 + inputs as u16 } else { 4 + u16::from(inputs > 2) }
    }

    /// Whether one helper serves the callers that read its result and those that do not.
    pub fn always_returns(&self) -> bool {
        self.is_dynamic
    }

    /// The highest register that a call can pass.
    pub fn last_register(&self) -> u32 {
        if self.is_dynamic { 255 } else { 15 }
    }
}
