//! The instruction editor, for both flavours.
//!
//! ```text
//! let mut editor = Editor::new(graph);
//! let mut body = editor.open(graph, method)?;             // needs only `&`, so it can run in parallel
//! let origin = body.entry_origin();
//! body.nodes.insert(0, editor.op("ldai", &[7], origin).into());
//! let assembled = editor.assemble(graph, &body)?;         // the same; a `Refusal` leaves the method as it was
//! editor.commit(graph, assembled);
//! ```
//!
//! A [`Body`] is a list of [`Node`]s: instructions, labels, and debug events other than lines and columns. Jumps and
//! try blocks name labels, so nodes can be added, removed and moved freely. [`Editor::assemble`] then sees to:
//!
//! - **Encodings.** Each instruction gets the shortest form of its mnemonic that holds its operands, jumps included.
//! - **Registers.** Locals and arguments are numbered apart, so raising [`Body::locals`] renumbers nothing. A static
//!   instruction with 4-bit operands reaches high registers through scratch registers, at the cost of moves.
//! - **Inline caches.** Every site gets fresh slots, and the method its own `SlotNumber`. Static `any.*` instructions
//!   keep their numbers, so do not move those between methods.
//! - **Debug info.** Lines and columns come from each instruction's [`Origin`]. The rest is carried through.
//!
//! Code, annotations and debug info may have several owners, so [`Editor::commit`] always makes new items.
//!
//! To copy a callee into a caller, give its registers and labels new numbers ([`Instruction::rename`],
//! [`Body::add_labels`]), leave out its `Node::Debug`s, pass each origin through [`Origins::inlined_at`], and put its
//! try blocks before the caller's: the VM takes the first that matches. The editor remembers origins from one pass to
//! the next, and the retrace map is made from them. [`Flow`] gives basic blocks, and [`Liveness`] what is live.

mod assemble;
mod body;
mod commit;
mod debug;
mod flow;
mod forms;
mod open;
mod origin;
mod prepend;
mod scratch;
mod signature;
#[cfg(test)]
mod tests;

pub use assemble::Assembled;
pub use body::{Body, Handler, Instruction, Label, Node, Register, Try};
pub use debug::{EncodedDebugInfo, Positions};
pub use flow::{Flow, Liveness};
pub use origin::{Link, Origin, Origins, Steps};
pub use signature::{Signature, Type};

use crate::graph::{Graph, ItemId};

/// Why a method cannot be edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Refusal {
    #[error("it has no code")]
    NoCode,
    #[error("its jumps, try blocks or registers are not sound")]
    Unsound,
    #[error("an operand fits no encoding of its instruction")]
    OperandTooLarge,
    #[error("it needs more than 65535 cache slots")]
    TooManyCaches,
    #[error("a range of registers runs from its locals into its arguments")]
    SplitRange,
}

pub struct Editor {
    forms: &'static forms::Forms,
    pub origins: Origins,
    /// The `SlotNumber` annotations made so far, by their value.
    slot_numbers: foldhash::HashMap<u32, ItemId>,
    slot_number_class: Option<ItemId>,
}

impl Editor {
    pub fn new(graph: &Graph) -> Self {
        let (origins, slot_numbers) = Default::default();
        Self { forms: forms::Forms::for_isa(graph.format.isa), origins, slot_numbers, slot_number_class: None }
    }
}
