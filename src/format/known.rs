//! Names and numbers to which the VMs give a meaning.

/// The method that is a module's body.
pub const MODULE_BODY: &str = "func_main_0";
/// The dynamic VM enters a record at the first method with one of these names.
pub const ENTRY_METHODS: [&str; 2] = [MODULE_BODY, "patch_main_0"];
/// A dynamic function's arguments start with itself, `new.target` and `this`.
pub const HIDDEN_ARGUMENTS: u32 = 3;
/// The inline cache slot that stands for "none", in a method that has at least that many. No site may cover it.
pub const NO_CACHE: u32 = 0xff;

/// What every static class extends.
pub const ROOT_CLASS: &str = "Lstd/core/Object;";
/// `Class.ofCaller` gives the class of the frame below the one that asks.
pub const OF_CALLER: &str = "ofCaller";
