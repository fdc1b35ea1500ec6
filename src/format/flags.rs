//! The flags of classes, fields and methods.

pub const IS_PUBLIC: u32 = 0x1;
pub const IS_PRIVATE: u32 = 0x2;
pub const IS_PROTECTED: u32 = 0x4;
pub const IS_STATIC: u32 = 0x8;
pub const IS_FINAL: u32 = 0x10;
pub const IS_SYNCHRONIZED: u32 = 0x20;
pub const IS_VOLATILE: u32 = 0x40;
pub const IS_NATIVE: u32 = 0x100;
pub const IS_INTERFACE: u32 = 0x200;
pub const IS_ABSTRACT: u32 = 0x400;
/// Of the class of an annotation type.
pub const IS_ANNOTATION: u32 = 0x2000;
pub const PUBLIC_STATIC: u32 = IS_PUBLIC | IS_STATIC;

/// A dynamic method's flags hold its kind of function from this bit up. Above the kind is a bit for sendable ones.
pub const KIND_SHIFT: u32 = 8;
pub const ORDINARY: u32 = 1;
pub const ARROW: u32 = 2;
pub const CONCURRENT: u32 = 7;
/// The flags of an arrow function, which is the cheapest to define: it has no prototype object.
pub const ARROW_FUNCTION: u32 = IS_STATIC | ARROW << KIND_SHIFT;
/// And they hold its region's number from this bit up.
pub const REGION_SHIFT: u32 = 16;
