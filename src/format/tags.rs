//! The tagged values that end a class head, a field and a method. Tag 0 ends the list.

use super::{Flavour, Kind, Role};

pub mod class {
    pub const INTERFACES: u8 = 1;
    pub const LANGUAGE: u8 = 2;
    pub const SOURCE_FILE: u8 = 7;
}

pub mod field {
    pub const INTEGER: u8 = 1;
    pub const VALUE: u8 = 2;
}

pub mod method {
    pub const CODE: u8 = 1;
    pub const LANGUAGE: u8 = 2;
    pub const DEBUG_INFO: u8 = 5;
    pub const ANNOTATION: u8 = 6;
}

/// A member starts with its class's slot, its type's or proto's slot and its name's offset. Its flags follow.
pub const MEMBER_FLAGS_AT: usize = 8;
/// The proto slot of a method that has none.
pub const NO_PROTO: u16 = 0xffff;

/// What follows a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// A number of this many bytes.
    Number(usize),
    Sleb,
    Reference(Role),
    /// Four bytes that are a float or an offset. The field's type and name tell which.
    FieldValue,
    /// A count, then that many type slots.
    Interfaces,
}

#[inline]
pub fn payload(kind: Kind, tag: u8) -> Option<Payload> {
    Some(match (kind, tag) {
        (Kind::Class, class::INTERFACES) => Payload::Interfaces,
        (Kind::Class, class::LANGUAGE) | (Kind::Method, method::LANGUAGE) => Payload::Number(1),
        (Kind::Class, class::SOURCE_FILE) => Payload::Reference(Role::SourceFile),
        (Kind::Field, field::INTEGER) => Payload::Sleb,
        (Kind::Field, field::VALUE) => Payload::FieldValue,
        (Kind::Method, method::CODE) => Payload::Reference(Role::Code),
        (Kind::Method, method::DEBUG_INFO) => Payload::Reference(Role::DebugInfo),
        (Kind::Method, 4 | 7) => Payload::Reference(Role::ParameterAnnotations),
        (Kind::Method, 10) => Payload::Number(2),
        (Kind::Class | Kind::Field, 3..=6) | (Kind::Method, 3 | method::ANNOTATION | 8 | 9) => {
            Payload::Reference(Role::Annotation)
        }
        _ => return None,
    })
}

/// The VM consumes tags in a fixed order. They ascend, except that 7 comes after 8 and 9.
pub fn order(tag: u8) -> u8 {
    if tag == 7 { 19 } else { tag.saturating_mul(2) }
}

/// The names of the primitive types, by their code in a type table. The flavours number `any` differently.
pub const PRIMITIVES: [&str; 14] =
    ["u1", "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64", "i64", "u64", "any", "tagged", NO_VALUE];
/// The type of a method that never returns. Only release 7.0 Beta1 has it.
pub const NO_VALUE: &str = "novalue";
/// Its four bits in a proto.
pub const NO_VALUE_CODE: u8 = 0xf;

/// A proto starts with four bits for each type, up to a zero. This is the name for such a code, or `None` for a
/// reference, which has a type slot after the codes.
pub fn shorty_type(flavour: Flavour, code: u8) -> Option<&'static str> {
    match (flavour, code) {
        (Flavour::Dynamic, 0xd) | (Flavour::Static, 0xe) => None,
        (_, 0xd | 0xe) => Some("any"),
        (_, 2..) => Some(PRIMITIVES[usize::from(code) - 2]),
        _ => Some("void"),
    }
}
