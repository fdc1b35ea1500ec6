//! The kinds of item, and every way in which one item refers to another.

/// What an item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A primitive type. It has no bytes: its type code stands where an offset would.
    Primitive,
    String,
    /// A class up to its first member. Its fields and methods are items that follow it directly.
    Class,
    Field,
    Method,
    ForeignClass,
    ForeignField,
    ForeignMethod,
    Proto,
    Code,
    /// A tagged literal array.
    Literal,
    ModuleRecord,
    LazyFlags,
    Annotation,
    ParameterAnnotations,
    /// An 8-byte number.
    WideValue,
    /// An annotation element's array.
    ArrayValue,
    MethodHandle,
    DebugInfo,
    LineProgram,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Primitive => "primitive type",
            Self::String => "string",
            Self::Class => "class",
            Self::Field => "field",
            Self::Method => "method",
            Self::ForeignClass => "foreign class",
            Self::ForeignField => "foreign field",
            Self::ForeignMethod => "foreign method",
            Self::Proto => "proto",
            Self::Code => "code",
            Self::Literal => "literal",
            Self::ModuleRecord => "module record",
            Self::LazyFlags => "lazy flags",
            Self::Annotation => "annotation",
            Self::ParameterAnnotations => "parameter annotations",
            Self::WideValue => "value",
            Self::ArrayValue => "array value",
            Self::MethodHandle => "method handle",
            Self::DebugInfo => "debug info",
            Self::LineProgram => "line program",
        }
    }

    pub fn is_foreign(self) -> bool {
        matches!(self, Self::ForeignClass | Self::ForeignField | Self::ForeignMethod)
    }

    /// Whether the item lies inside its class.
    pub fn is_member(self) -> bool {
        matches!(self, Self::Field | Self::Method)
    }

    /// The local kind for a foreign one. Other kinds stay.
    pub fn local(self) -> Self {
        match self {
            Self::ForeignClass => Self::Class,
            Self::ForeignField => Self::Field,
            Self::ForeignMethod => Self::Method,
            local => local,
        }
    }

    /// Whether the item is known by its name rather than by its content.
    pub fn is_named(self) -> bool {
        matches!(self.local(), Self::Class | Self::Field | Self::Method)
    }

    /// Whether the item holds 16-bit ids of the region in which it lies. Code holds those of its method's.
    pub fn has_slots(self) -> bool {
        self.is_member()
            || matches!(self, Self::Class | Self::ForeignField | Self::ForeignMethod | Self::Proto | Self::Annotation)
    }

    #[inline]
    pub fn alignment(self) -> Option<u32> {
        match self {
            Self::Proto => Some(2),
            Self::WideValue => Some(8),
            _ => None,
        }
    }
}

/// One of the four tables of an index region, in the order of the region's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Types,
    /// In dynamic files it holds the strings and literal arrays of instructions too.
    Methods,
    Fields,
    Protos,
}

impl Table {
    pub const ALL: [Self; 4] = [Self::Types, Self::Methods, Self::Fields, Self::Protos];
    /// Upstream's writer stops here too, and 0xFFFF means "no proto".
    pub const CAPACITY: usize = 65534;
}

/// How a reference is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Not stored: the target follows the item.
    Implied,
    Offset,
    UlebOffset,
    Slot(Table),
    /// A 32-bit slot number.
    WideSlot(Table),
    /// A slot of the type table, plus 1, as LEB128.
    CatchSlot,
    /// A position in the header's line program index, as LEB128.
    ProgramIndex,
    /// A 16-bit position in the header's literal index.
    LiteralIndex,
}

impl Form {
    /// The region table that the reference goes through.
    #[inline]
    pub const fn table(self) -> Option<Table> {
        match self {
            Self::Slot(table) | Self::WideSlot(table) => Some(table),
            Self::CatchSlot => Some(Table::Types),
            _ => None,
        }
    }

    const fn width(self) -> Option<u8> {
        match self {
            Self::Implied => Some(0),
            Self::Slot(_) | Self::LiteralIndex => Some(2),
            Self::Offset | Self::WideSlot(_) => Some(4),
            Self::UlebOffset | Self::CatchSlot | Self::ProgramIndex => None,
        }
    }
}

/// What inner loops ask of a role, worked out in advance.
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Row {
    pub form: Form,
    pub target: Kind,
    pub table: Option<Table>,
    pub width: Option<u8>,
}

impl Row {
    const fn new(form: Form, target: Kind) -> Self {
        Self { form, target, table: form.table(), width: form.width() }
    }
}

macro_rules! roles {
    ($($(#[$doc:meta])* $role:ident: $form:expr => $kind:ident,)*) => {
        /// What a reference means. That fixes how it is stored and what it may point at.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Role { $($(#[$doc])* $role,)* }

        impl Role {
            /// Padded, so that any 6-bit number is in range.
            const ROWS: [Row; Role::LIMIT] = {
                use {Form::*, Table::*};
                let mut rows = [Row::new(Implied, Kind::Method); Role::LIMIT];
                $(rows[Role::$role as usize] = Row::new($form, Kind::$kind);)*
                rows
            };

            /// This compiles to no table, unlike a look into the rows.
            #[inline(always)]
            const fn numbered(number: u8) -> Self {
                match number {
                    $(_ if number == Self::$role as u8 => Self::$role,)*
                    _ => Self::LineProgram,
                }
            }
        }
    };
}

roles! {
    // From classes and their members.
    Field: Implied => Field,
    Method: Implied => Method,
    Parent: Offset => Class,
    Interface: Slot(Types) => Class,
    SourceFile: Offset => String,
    /// The class of a member or of an annotation.
    Owner: Slot(Types) => Class,
    /// A field's type, or a reference type in a proto.
    Type: Slot(Types) => Class,
    Proto: Slot(Protos) => Proto,
    /// The name of a member or of an annotation element.
    Name: Offset => String,
    Code: Offset => Code,
    DebugInfo: Offset => DebugInfo,
    Annotation: Offset => Annotation,
    ParameterAnnotations: Offset => ParameterAnnotations,
    // From field values, literal arrays and annotation elements.
    ModuleRecord: Offset => ModuleRecord,
    LazyFlags: Offset => LazyFlags,
    ScopeNames: Offset => Literal,
    /// The type data of old compilers, which may be cyclic.
    TypeSummary: Offset => Literal,
    StringValue: Offset => String,
    ClassValue: Offset => Class,
    FieldValue: Offset => Field,
    MethodValue: Offset => Method,
    LiteralValue: Offset => Literal,
    WideValue: Offset => WideValue,
    ArrayValue: Offset => ArrayValue,
    HandleValue: Offset => MethodHandle,
    HandledField: UlebOffset => Field,
    HandledMethod: UlebOffset => Method,
    // From code.
    StringOperand: Slot(Methods) => String,
    WideStringOperand: WideSlot(Methods) => String,
    MethodOperand: Slot(Methods) => Method,
    /// The method of an instruction that defines a class.
    ConstructorOperand: Slot(Methods) => Method,
    ArrayOperand: Slot(Methods) => Literal,
    ObjectOperand: Slot(Methods) => Literal,
    /// The variable names of a lexical scope.
    ScopeOperand: Slot(Methods) => Literal,
    /// A class's members or its private names.
    ClassBufferOperand: Slot(Methods) => Literal,
    CatchType: CatchSlot => Class,
    // From static code only. Its strings are `StringValue`s.
    TypeOperand: Slot(Types) => Class,
    FieldOperand: Slot(Fields) => Field,
    WideFieldOperand: WideSlot(Fields) => Field,
    ConstantOperand: LiteralIndex => Literal,
    // From debug info.
    /// A parameter's or a local's name, a local's type, a file name or source text.
    DebugString: UlebOffset => String,
    LineProgram: ProgramIndex => LineProgram,
}

impl Role {
    /// Every role's number is lower.
    pub const LIMIT: usize = 64;

    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self::numbered(bits as u8 % Self::LIMIT as u8)
    }

    /// The row of the role in the low bits.
    #[inline]
    pub const fn row(bits: u32) -> &'static Row {
        &Self::ROWS[bits as usize % Self::LIMIT]
    }

    #[inline]
    pub const fn form(self) -> Form {
        Self::row(self as u32).form
    }

    /// The bytes that the reference takes, or `None` for LEB128.
    #[inline]
    pub fn width(self) -> Option<usize> {
        Self::row(self as u32).width.map(usize::from)
    }

    /// The kind of the target. A class, field or method may also be foreign, and a type may be primitive.
    #[inline]
    pub const fn target(self) -> Kind {
        Self::row(self as u32).target
    }

    /// Whether the VM caches the target under its table slot, which makes the slot its identity.
    #[inline]
    pub fn is_cached_literal(self) -> bool {
        matches!(self, Self::ArrayOperand | Self::ObjectOperand | Self::ScopeOperand | Self::ClassBufferOperand)
    }
}
