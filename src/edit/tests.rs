use bumpalo_herd::Herd;

use super::*;
use crate::format::Role;
use crate::graph::MethodId;

fn with_graph(name: &str, test: impl FnOnce(&mut Graph)) {
    let (data, arena) = (std::fs::read(format!("fixtures/{name}.abc")).unwrap(), Herd::new());
    let graph = crate::read::read(name, &data, &arena).unwrap();
    test(&mut crate::merge::merge(vec![graph], &Default::default()).unwrap().0);
}

fn with_code(graph: &Graph) -> Vec<MethodId> {
    graph.all_methods().filter(|&method| graph.code_of(method).is_some()).collect()
}

fn outline(body: &Body) -> Vec<String> {
    let show = |node: &Node| match node {
        Node::Instruction(it) => format!("{} {:?} {:?}", it.mnemonic(), it.operands, it.origin),
        other => format!("{other:?}"),
    };
    body.nodes.iter().map(show).chain([format!("{:?} {:?}", body.tries, body.debug)]).collect()
}

fn rewrite(graph: &mut Graph, editor: &mut Editor, body: &Body) -> Body {
    let assembled = editor.assemble(graph, body).unwrap();
    editor.commit(graph, assembled);
    editor.open(graph, body.method).unwrap()
}

#[test]
fn an_unchanged_body_keeps_its_meaning_and_does_not_grow() {
    for name in ["demo/api9", "demo/api20", "demo/api20-debug", "demo/api24", "demo/modern"] {
        with_graph(name, |graph| {
            let mut editor = Editor::new(graph);
            for method in with_code(graph) {
                let size = |graph: &Graph| graph.bytes(graph.target(method, Role::Code).unwrap()).len();
                let (body, old_size) = (editor.open(graph, method).unwrap(), size(graph));
                assert_eq!(outline(&rewrite(graph, &mut editor, &body)), outline(&body));
                assert!(size(graph) <= old_size, "{}", graph.label(method));
            }
        });
    }
}

#[test]
fn jumps_and_cache_slots_widen_as_a_body_grows() {
    with_graph("demo/api20-debug", |graph| {
        let mut editor = Editor::new(graph);
        let name = graph.intern(b"padding");
        for method in with_code(graph) {
            let mut body = editor.open(graph, method).unwrap();
            let (origin, spare) = (body.entry_origin(), Register(body.locals));
            body.locals += 20;
            let padding =
                [editor.op("ldobjbyname", &[name.into()], origin), editor.op("add2", &[spare.into()], origin)];
            let middle = body.nodes.len() / 2;
            body.nodes.splice(middle..middle, padding.into_iter().cycle().take(600).map(Node::from));
            let instructions =
                |body: &Body| Vec::from_iter(body.instructions().map(|it| (it.mnemonic(), it.operands, it.origin)));
            assert_eq!(instructions(&rewrite(graph, &mut editor, &body)), instructions(&body));
            assert!(graph.cache_slots(method) >= 256 + 600);
        }
        assert_eq!(crate::verify::check_methods(graph), [""; 0]);
    });
}

#[test]
fn what_a_handler_reads_is_live_all_through_its_try_block() {
    with_graph("demo/script", |graph| {
        let (editor, method) = (Editor::new(graph), with_code(graph)[0]);
        let op = |name, operands: &[i64]| Node::from(editor.op(name, operands, Origin::new(method, 0, 0)));
        let label = |number| Node::Label(Label(number));
        let mut body = Body { labels: 4, ..Body::new(method, 2, 0) };
        body.nodes = vec![label(0), op("sta", &[0]), op("sta", &[1]), op("jnez", &[0]), label(1), op("return", &[])];
        body.nodes.extend([label(2), op("lda", &[0]), op("return", &[]), label(3)]);
        let handlers = vec![Handler { class: None, code: Label(2)..Label(3) }];
        body.tries.push(Try { covers: Label(0)..Label(1), handlers });
        let flow = Flow::new(&body);
        let liveness = Liveness::new(&editor, &body, &flow).unwrap();
        assert_eq!([0, 1].map(|number| liveness.before(1).contains(Register(number))), [true, false]);
        assert!(!liveness.before(5).contains(Register(0)) && liveness.before(5).has_accumulator());
        assert_eq!(flow.in_loops(), [true, false, false, false]);
    });
}

#[test]
fn inlining_what_was_inlined_lengthens_the_chain() {
    let mut origins = Origins::default();
    let [a, b, c] = [1, 2, 3].map(|number| Origin::new(MethodId(ItemId(number)), number, 0));
    let inner = origins.inlined_at(a, b);
    let nested = origins.inlined_at(inner, c);
    assert_eq!(Vec::from_iter(origins.chain(nested).map(|origin| origin.line)), [1, 2, 3]);
}

#[test]
fn only_a_plain_throw_ends_the_life_of_a_register() {
    with_graph("demo/api20", |graph| {
        let (editor, register) = (Editor::new(graph), Register(0));
        let is_live_before = |throw, operands: &[i64]| {
            let mut body = Body::new(with_code(graph)[0], 2, 3);
            let op = |mnemonic, operands: &[i64]| Node::from(editor.op(mnemonic, operands, body.entry_origin()));
            body.nodes = vec![op(throw, operands), op("lda", &[register.into()]), op("return", &[])];
            Liveness::new(&editor, &body, &Flow::new(&body)).unwrap().before(0).contains(register)
        };
        assert!(is_live_before("throw.constassignment", &[Register(1).into()]));
        assert!(is_live_before("throw.patternnoncoercible", &[]));
        assert!(!is_live_before("throw", &[]));
    });
}
