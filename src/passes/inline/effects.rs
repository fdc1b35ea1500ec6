//! What an instruction can do besides giving its result. One that is not listed may do anything.

use crate::format::isa::{Opcode, Traits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It can be dropped if its result is not read.
    None,
    /// It neither throws nor calls, so no stack ever shows it.
    Silent,
    Visible,
}

const LOADS: &str = "mov lda sta ldai fldai movi fmovi ldundefined ldnull ldtrue ldfalse ldlexvar ldlocalmodulevar \
    ldnullvalue movnullvalue";
const DYNAMIC_SILENT: &str = "nop stlexvar stmodulevar ldhole ldnan ldinfinity istrue isfalse stricteq strictnoteq typeof \
    newlexenv newlexenvwithname poplexenv definefunc";
/// These start mnemonics.
const STATIC_SILENT: &str = "nop add sub mul and or xor shl shr ashr neg not inci cmp ucmp fadd fsub fmul fdiv fmod fneg \
    fcmp i32to u32to i64to u64to f32to f64to isnullvalue";

pub fn is_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

pub fn starts_as_listed(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| name.starts_with(listed))
}

/// A mnemonic without what only says how it is encoded.
pub fn plain(mnemonic: &str) -> &str {
    ["wide.", "callruntime.", "ets."].iter().find_map(|prefix| mnemonic.strip_prefix(prefix)).unwrap_or(mnemonic)
}

impl Effect {
    pub fn of(opcode: &Opcode, is_dynamic: bool) -> Self {
        let name = plain(opcode.mnemonic);
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let is_silent =
            if is_dynamic { is_listed(DYNAMIC_SILENT, name) } else { starts_as_listed(STATIC_SILENT, name) };
        if is_listed(LOADS, stem) && !matches!(suffix, "type" | "const") {
            Self::None
        } else if is_silent || opcode.traits.intersects(Traits::JUMP | Traits::RETURN) {
            Self::Silent
        } else {
            Self::Visible
        }
    }
}
