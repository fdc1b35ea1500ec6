//! Annotations: a class slot, a count, a (name, value) pair for each element, then a type letter for each.

use super::Role;
use super::bytes::Cursor;
use crate::error::Result;

/// The annotation by which the VM sizes a method's inline cache array, and its element.
pub const SLOT_NUMBER_CLASS: &[u8] = b"L_ESSlotNumberAnnotation;";
pub const SLOT_NUMBER_ELEMENT: &[u8] = b"SlotNumber";
/// Takes away some of the three arguments that precede a dynamic function's declared ones.
pub const CALL_TYPE_CLASS: &[u8] = b"L_ESCallTypeAnnotation;";
/// The dynamic VM reads the elements of these as numbers, whatever their types.
pub const NUMERIC_CLASSES: [&[u8]; 4] = [
    SLOT_NUMBER_CLASS,
    CALL_TYPE_CLASS,
    b"L_ESExpectedPropertyCountAnnotation;",
    b"L_ESConcurrentModuleRequestsAnnotation;",
];

/// What an element's 32-bit value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Inline,
    Reference(Role),
    /// The offset of an array: a LEB128 count, then the elements.
    Array(ArrayOf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayOf {
    /// The type of an empty array.
    Nothing,
    /// Numbers of this many bytes.
    Numbers(usize),
    References(Role),
}

#[derive(Clone, Copy)]
pub struct Element {
    /// Where the name's offset is stored, counted like the cursor. The value follows it.
    pub at: usize,
    pub letter: u8,
    pub value: u32,
}

impl Element {
    pub fn value_at(self) -> usize {
        self.at + 4
    }

    pub fn meaning(self) -> Option<Value> {
        let offset_of = |letter| match letter {
            b'C' | b'V' => Role::StringValue,
            b'D' | b'W' => Role::ClassValue,
            b'E' | b'X' => Role::MethodValue,
            b'F' | b'Y' => Role::FieldValue,
            b'G' | b'Z' => Role::Annotation,
            _ => Role::HandleValue,
        };
        Some(match self.letter {
            b'1'..=b'7' | b'A' | b'*' | b'I' => Value::Inline,
            b'8' | b'9' | b'B' => Value::Reference(Role::WideValue),
            b'#' => Value::Reference(Role::LiteralValue),
            b'C'..=b'G' | b'J' => Value::Reference(offset_of(self.letter)),
            b'H' => Value::Array(ArrayOf::Nothing),
            b'K'..=b'M' => Value::Array(ArrayOf::Numbers(1)),
            b'N' | b'O' => Value::Array(ArrayOf::Numbers(2)),
            b'P' | b'Q' | b'T' => Value::Array(ArrayOf::Numbers(4)),
            b'R' | b'S' | b'U' => Value::Array(ArrayOf::Numbers(8)),
            b'V'..=b'Z' | b'@' => Value::Array(ArrayOf::References(offset_of(self.letter))),
            _ => return None,
        })
    }
}

/// Reads the annotation at the cursor, and leaves the cursor at its end.
pub fn elements<'data>(cursor: &mut Cursor<'data>) -> Result<impl Iterator<Item = Element> + use<'data>> {
    cursor.u16()?;
    let count = usize::from(cursor.u16()?);
    let first = cursor.at;
    let (pairs, letters) = (cursor.take(8 * count)?, cursor.take(count)?);
    let values = pairs.as_chunks::<8>().0.iter().map(|&pair| (u64::from_le_bytes(pair) >> 32) as u32);
    Ok(values.zip(letters).enumerate().map(move |(n, (value, &letter))| Element { at: first + 8 * n, letter, value }))
}
