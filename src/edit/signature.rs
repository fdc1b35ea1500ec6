//! The types of static methods.

use crate::format::bytes::Sink;
use crate::format::flags::IS_STATIC;
use crate::format::tags::{PRIMITIVES, shorty_type};
use crate::format::{Flavour, Role};
use crate::graph::{Draft, Graph, ItemId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// One of [`PRIMITIVES`].
    Primitive(&'static str),
    Reference(ItemId),
}

impl Type {
    /// The type that a field or a type operand names.
    pub fn of(id: ItemId) -> Self {
        PRIMITIVES.get(id.index()).map_or(Self::Reference(id), |name| Self::Primitive(name))
    }

    /// What `mov`, `lda`, `sta` and `return` end in for a value of this type.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Void => ".void",
            Self::Reference(_) => ".obj",
            Self::Primitive("f64" | "i64" | "u64") => ".64",
            Self::Primitive("any" | "tagged") => ".dyn",
            Self::Primitive(_) => "",
        }
    }

    /// Its four bits in a proto.
    fn code(self, flavour: Flavour) -> u16 {
        let name = match self {
            Self::Void => Some("void"),
            Self::Primitive("tagged") => Some("any"),
            Self::Primitive(name) => Some(name),
            Self::Reference(_) => None,
        };
        (1..16).find(|&code| shorty_type(flavour, code) == name).unwrap_or(1).into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    /// With the receiver first, unless the method is static.
    pub arguments: Vec<Type>,
}

impl Signature {
    /// Of a local or foreign method. It is `None` if the method has no sound proto.
    pub fn of(graph: &Graph, method: ItemId) -> Option<Self> {
        let proto = graph.target(method, Role::Proto)?;
        let mut classes = graph.targets(proto, Role::Type);
        let mut types = graph.shorty(proto).map(|code| match shorty_type(graph.format.flavour, code) {
            None => classes.next().map(Type::Reference),
            Some("void" | "novalue") => Some(Type::Void),
            Some(name) => Some(Type::Primitive(name)),
        });
        let result = types.next()??;
        let receiver = (graph.flags(method) & IS_STATIC == 0).then(|| Some(Type::Reference(graph.owner(method))));
        Some(Self { result, arguments: receiver.into_iter().chain(types).collect::<Option<_>>()? })
    }

    /// The proto of a static method with this signature.
    pub fn draft(&self, flavour: Flavour) -> Draft {
        let types = || std::iter::once(&self.result).chain(&self.arguments);
        let codes: Vec<_> = types().map(|kind| kind.code(flavour)).chain([0]).collect();
        let mut draft = Draft::default();
        codes.chunks(4).for_each(|codes| draft.put_u16(codes.iter().rev().fold(0, |word, code| word << 4 | code)));
        for kind in types() {
            if let Type::Reference(class) = *kind {
                draft.refer(Role::Type, class);
            }
        }
        draft
    }
}
