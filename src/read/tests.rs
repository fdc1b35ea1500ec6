//! Files that are well-formed, and made to cost a reader as much as they can.

use std::io::Cursor;

use bumpalo_herd::Herd;

use super::read;
use crate::format::annotation::SLOT_NUMBER_CLASS;
use crate::format::bytes::Sink;
use crate::format::{Kind, Role};
use crate::graph::{Draft, Graph, ItemId};
use crate::layout::{self, Layout};
use crate::profile::Marks;
use crate::write;

const DEMO: &[u8] = include_bytes!("../../fixtures/demo/api20.abc");

fn demo_with(change: impl FnOnce(&mut Graph)) -> Vec<u8> {
    let arena = Herd::new();
    let mut graph = read("demo", DEMO, &arena).unwrap();
    change(&mut graph);
    let (plan, mut file) = (layout::plan(&mut graph, Layout::Ranked, &Marks::default()).unwrap().0, Vec::new());
    write::write(&graph, &plan, &mut Cursor::new(&mut file)).unwrap();
    file
}

fn refusal(file: &[u8]) -> Option<String> {
    read("made.abc", file, &Herd::new()).err().map(|error| error.to_string())
}

fn an_array(graph: &Graph) -> ItemId {
    graph.edges.iter().find(|edge| edge.role() == Role::ArrayOperand).unwrap().target
}

fn holding(inner: &[ItemId]) -> Draft {
    let mut draft = Draft::default();
    draft.put_u32(2 * inner.len() as u32);
    for &inner in inner {
        draft.put(&[0x18]);
        draft.refer(Role::LiteralValue, inner);
    }
    draft
}

/// Each level holds the next twice, so that following every path would never end.
fn nested(depth: usize) -> Vec<u8> {
    demo_with(|graph| {
        let innermost = graph.add(Kind::Literal, &holding(&[]));
        let second = (2..depth).fold(innermost, |inner, _| graph.add(Kind::Literal, &holding(&[inner, inner])));
        graph.replace(an_array(graph), &holding(&[second]));
    })
}

#[test]
fn literals_nest_up_to_the_limit() {
    assert_eq!(refusal(&nested(1000)), None);
    for depth in [1001, 70_000] {
        assert!(refusal(&nested(depth)).unwrap().contains("a literal is nested more than 1000 levels deep"));
    }
}

#[test]
fn a_literal_that_contains_itself_is_refused() {
    let file = demo_with(|graph| {
        let outer = an_array(graph);
        let inner = graph.add(Kind::Literal, &holding(&[outer]));
        graph.replace(outer, &holding(&[inner]));
    });
    assert!(refusal(&file).unwrap().contains("a literal contains itself"));
}

/// Each slot is an item of its own, so this file of 1 MB would be decoded as 5 GB.
#[test]
fn a_large_literal_with_very_many_slots_is_refused() {
    let file = demo_with(|graph| {
        let mut large = Draft::default();
        large.put_u32(2 * 250_000);
        (0..250_000).for_each(|_| large.put(&[1, 1]));
        let array = an_array(graph);
        let code = graph.ids().find(|&id| graph.target(id, Role::ArrayOperand) == Some(array)).unwrap();
        let opcode = graph.format.isa.opcodes().iter().find(|op| op.mnemonic == "createarraywithbuffer").unwrap();
        let mut uses = Draft::default();
        [0, 3, 10_000 * u32::from(opcode.size), 0].into_iter().for_each(|number| uses.put_uleb(number));
        for _ in 0..10_000 {
            uses.put(&[opcode.code as u8, 0]);
            uses.refer(Role::ArrayOperand, graph.add(Kind::Literal, &holding(&[])));
        }
        graph.replace(code, &uses);
        graph.replace(uses.edges[0].target, &large);
    });
    // Points every slot that holds the empty array at the large one.
    let arena = Herd::new();
    let graph = read("made.abc", &file, &arena).unwrap();
    let offset_of =
        |size| graph.ids().filter(|&id| graph.kind(id) == Kind::Literal && graph.bytes(id).len() == size).last();
    let [empty, large] = [4, 500_004].map(|size| graph.origin(offset_of(size).unwrap()).to_le_bytes());
    let (table, mut file) = (graph.sources[0].header.regions[0].table(crate::format::Table::Methods), file.clone());
    let slots = file[table.position(0)..table.position(table.len())].as_chunks_mut().0;
    slots.iter_mut().filter(|slot| **slot == empty).for_each(|slot| *slot = large);
    let checksum = simd_adler32::adler32(&&file[12..]);
    file[8..12].copy_from_slice(&checksum.to_le_bytes());
    assert!(refusal(&file).unwrap().contains("too many separate owners"));
}

/// Linking would move the target, and so change the number.
#[test]
fn an_offset_where_the_vm_reads_a_number_is_refused() {
    let file = demo_with(|graph| {
        let old = graph.all_methods().find_map(|method| graph.annotation(method, SLOT_NUMBER_CLASS)).unwrap();
        let (mut draft, name) = (Draft::default(), graph.target(old, Role::Name).unwrap());
        draft.refer(Role::Owner, graph.owner(old));
        draft.put_u16(1);
        draft.refer(Role::Name, name);
        draft.refer(Role::StringValue, name);
        draft.put(b"C");
        graph.replace(old, &draft);
    });
    assert!(refusal(&file).unwrap().contains("an offset where the VM reads a number"));
}
