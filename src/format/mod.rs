//! Plain definitions of the `.abc` format, shared by the reader, the writer and every report.

pub mod annotation;
pub mod bytes;
pub mod code;
pub mod flags;
pub mod header;
pub mod isa;
pub mod known;
pub mod lines;
pub mod literal;
pub mod metadata;
mod opcode;
pub mod reference;
pub mod tags;
pub mod text;
mod version;

pub use isa::{InstructionSet, Isa};
pub use reference::{Form, Kind, Role, Table};
pub use version::{Flavour, Version};

/// Everything that decides how a file's items are encoded.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub flavour: Flavour,
    pub version: Version,
    pub isa: &'static Isa,
    /// Whether regions have field and proto tables. Dynamic files lost them in 12.0.1.0.
    pub has_protos: bool,
    /// Whether foreign fields end in their flags. Static ones do from release 6.0.
    pub has_foreign_field_flags: bool,
}

impl Format {
    pub fn is_dynamic(self) -> bool {
        self.flavour == Flavour::Dynamic
    }

    /// Whether the header lists every literal array.
    pub fn lists_literals(self) -> bool {
        !self.is_dynamic() || self.version <= Version::LAST_WITH_LITERAL_INDEX
    }
}
