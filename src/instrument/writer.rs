//! Writes the recorder's class and its methods.

use super::Build;
use crate::edit::{Body, Editor, Label, Node, Origin, Signature, Type};
use crate::format::flags::{IS_PUBLIC, PUBLIC_STATIC};
use crate::format::{Kind, tags};
use crate::graph::{ClassDefinition, ClassId, FieldId, Graph, ItemId, MemberDefinition, MethodId, Tag};

pub struct NewClass<'a> {
    pub build: &'a Build,
    pub id: ItemId,
    pub definition: ClassDefinition,
    method_tags: Vec<Tag>,
}

impl<'a> NewClass<'a> {
    /// The class is in the language of `model`.
    pub fn new(graph: &mut Graph, build: &'a Build, model: MethodId) -> Self {
        let only = |number: u8, tags: Vec<Tag>| tags.into_iter().filter(|tag| tag.number == number).collect();
        let definition = ClassDefinition {
            descriptor: format!("L{};", build.recorder_name()).into_bytes(),
            flags: IS_PUBLIC,
            tags: only(tags::class::LANGUAGE, graph.class_definition(ClassId(graph.owner(model))).tags),
            ..ClassDefinition::default()
        };
        let method_tags = only(tags::method::LANGUAGE, graph.member_definition(model).tags);
        Self { build, id: graph.add(Kind::Class, &definition.draft()), definition, method_tags }
    }

    pub fn add_field(&mut self, graph: &mut Graph, name: &str, kind: ItemId) -> ItemId {
        let field = add_member(graph, Kind::Field, self.id, name, Some(kind), PUBLIC_STATIC, Vec::new());
        self.definition.fields.push(FieldId(field));
        field
    }

    /// Methods must be added shortest name first, as the static VM expects them.
    pub fn add_method(&mut self, graph: &mut Graph, name: &str, proto: Option<ItemId>, flags: u32) -> MethodId {
        let method = MethodId(add_member(graph, Kind::Method, self.id, name, proto, flags, self.method_tags.clone()));
        self.definition.methods.push(method);
        method
    }

    pub fn finish(self, graph: &mut Graph) {
        graph.replace(self.id, &self.definition.draft());
        graph.classes.push(ClassId(self.id));
    }
}

pub fn add_member(
    graph: &mut Graph,
    kind: Kind,
    owner: ItemId,
    name: &str,
    signature: Option<ItemId>,
    flags: u32,
    tags: Vec<Tag>,
) -> ItemId {
    let name = graph.intern(name.as_bytes());
    graph.add(kind, &MemberDefinition { kind, owner, signature, name, flags, tags }.draft())
}

pub fn add_proto(graph: &mut Graph, result: Type, arguments: &[Type]) -> ItemId {
    graph.add(Kind::Proto, &Signature { result, arguments: arguments.to_vec() }.draft(graph.format.flavour))
}

/// A new method's code, one instruction after another.
pub struct Writer<'a, 'data> {
    graph: &'a mut Graph<'data>,
    editor: &'a mut Editor,
    body: Body,
}

impl<'a, 'data> Writer<'a, 'data> {
    pub fn new(graph: &'a mut Graph<'data>, editor: &'a mut Editor, body: Body) -> Self {
        Self { graph, editor, body }
    }

    pub fn op(&mut self, mnemonic: &str, operands: &[i64]) -> &mut Self {
        let instruction = self.editor.op(mnemonic, operands, Origin::new(self.body.method, 0, 0));
        self.body.nodes.push(instruction.into());
        self
    }

    /// An instruction whose first operand is a string.
    pub fn named(&mut self, mnemonic: &str, text: &str, rest: &[i64]) -> &mut Self {
        let string = self.graph.intern(text.as_bytes());
        self.op(mnemonic, &[&[string.into()], rest].concat())
    }

    /// Jumps over what `skipped` writes.
    pub fn skip(&mut self, jump: &str, skipped: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        let end: Label = self.body.add_labels(1);
        skipped(self.op(jump, &[end.into()])).body.nodes.push(Node::Label(end));
        self
    }

    pub fn finish(self) {
        let assembled = self.editor.assemble(self.graph, &self.body).expect("the recorder's code is fixed and small");
        self.editor.commit(self.graph, assembled);
    }
}
