//! Generated graphs survive writing and reading under any order, and across the limits of index regions.

mod programs;

use std::cell::Cell;
use std::hash::BuildHasher;
use std::io::Cursor;

use bumpalo_herd::Herd;
use foldhash::HashMap;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::graph::Comparer;
use crate::{read, write};
use programs::{LARGEST_UNIT, programs};

struct Shuffled {
    seed: u64,
    called: Vec<(u32, MethodId)>,
}

impl Shuffled {
    fn new(graph: &Graph, seed: u64) -> Self {
        let order = Self { seed, called: Vec::new() };
        let mut called: Vec<_> = graph.all_methods().map(|method| (order.number(method.0) % 1000, method)).collect();
        called.retain(|(line, _)| line.is_multiple_of(2));
        called.sort();
        Self { called, ..order }
    }

    fn number(&self, id: ItemId) -> u32 {
        foldhash::quality::FixedState::with_seed(self.seed).hash_one(id) as u32
    }
}

impl Order for Shuffled {
    fn rank(&self, _: &Graph, id: ItemId, _: Kind) -> Rank {
        Rank::new(self.number(id) as u8 % 3, self.number(id))
    }

    fn code_rank(&self, first_use: Option<u32>) -> Rank {
        Rank::new(first_use.is_none().into(), first_use.unwrap_or(0))
    }

    fn sort_methods(&self, graph: &Graph, methods: &mut [ItemId], _: usize) {
        if graph.format.is_dynamic() {
            methods.sort_by_key(|&method| self.number(method));
        }
    }

    fn called(&self) -> &[(u32, MethodId)] {
        &self.called
    }

    fn weaves_code(&self) -> bool {
        true
    }
}

fn written(graph: &Graph, plan: &Plan) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let crc32 = write::write(graph, plan, &mut file).unwrap();
    assert_eq!(crc32, crc32fast::hash(file.get_ref()));
    for stretch in [1, 7, 256] {
        let mut in_pieces = Cursor::new(Vec::new());
        assert_eq!(write::write_in_stretches(graph, plan, &mut in_pieces, stretch).unwrap(), crc32);
        assert!(in_pieces == file, "stretches of {stretch} give another file");
    }
    file.into_inner()
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

/// Besides the meaning of each class: no two literals have come to share a table slot.
fn assert_same(before: &Graph, after: &Graph) {
    assert_eq!(before.classes.len(), after.classes.len());
    let by_name: HashMap<_, _> = after.classes.iter().map(|&class| (after.text(class), class)).collect();
    let (mut comparer, mut originals) = (Comparer::new(before, after), HashMap::default());
    for &class in &before.classes {
        let twin = by_name[before.text(class)];
        assert!(comparer.same_class(class, twin), "{} differs", before.label(class));
        for (old, new) in before.members_by_name(class).into_iter().zip(after.members_by_name(twin)) {
            let Some((old, new)) = before.code_of(MethodId(old)).zip(after.code_of(MethodId(new))) else { continue };
            let operands = before.edges(old).iter().zip(after.edges(new));
            for (old, new) in operands.filter(|(old, _)| old.role().is_cached_literal()) {
                assert_eq!(*originals.entry(new.target).or_insert(old.target), old.target);
            }
        }
    }
}

#[test]
fn any_order_and_any_region_size_keep_the_meaning() {
    let most_regions = Cell::new(0);
    let check = |(program, seed, capacity): (programs::Program, u64, usize)| {
        let arena = Herd::new();
        let (original, mut graph) = (program.graph(&arena), program.graph(&arena));
        let homes = share::homes(&graph);
        let plan = arrange(&mut graph, homes, Shuffled::new(&original, seed), capacity).unwrap();
        let file = written(&graph, &plan);
        let read_back = read::read("generated", &file, &arena).unwrap();
        assert_same(&original, &read_back);
        let regions = &read_back.sources[0].header.regions;
        assert!(regions.iter().flat_map(|region| region.tables).all(|table| table.len() <= capacity));
        most_regions.set(most_regions.get().max(regions.len()));
        Ok(())
    };
    runner(96).run(&(programs(), any::<u64>(), LARGEST_UNIT..2 * LARGEST_UNIT), check).unwrap();
    assert!(most_regions.get() > 4);
}

#[test]
fn both_layouts_put_code_last_and_reproduce_themselves() {
    let check = |(program, is_ranked): (programs::Program, bool)| {
        let arena = Herd::new();
        let link = |graph: &mut Graph| {
            let plan =
                plan(graph, if is_ranked { Layout::Ranked } else { Layout::Startup }, &Marks::default()).unwrap().0;
            assert!(plan.items.iter().map(|&id| graph.kind(id) == Kind::Code).is_sorted());
            written(graph, &plan)
        };
        let mut original = program.graph(&arena);
        let file = link(&mut original);
        let mut read_back = read::read("generated", &file, &arena).unwrap();
        assert_same(&original, &read_back);
        prop_assert!(link(&mut read_back) == file);
        Ok(())
    };
    runner(48).run(&(programs(), any::<bool>()), check).unwrap();
}
