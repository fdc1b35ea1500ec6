//! Finds the variables that only ever hold one function.
//!
//! A lexical variable is named by the method that opens its scope, the depth of that scope, and its slot. To find those
//! for an instruction, each method is placed under the one that defines it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::imports::Imports;
use super::scan::{Action, Event, Scan, Variable};
use crate::format::known::MODULE_BODY;
use crate::graph::ItemId;
use crate::passes::inline::program::{Number, Program};

/// Of scopes and of functions, so that a level always fits the narrow instructions, and finding a scope is quick.
const MAX_DEPTH: u32 = 255;

/// A closure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Function {
    pub method: Number,
    /// Down to this depth, its scopes are the very ones of the code that holds it.
    pub shared_depth: u32,
    /// Whether its variable holds it from the start. Otherwise a load may give a hole.
    pub is_hoisted: bool,
}

pub struct Variables {
    /// For each method that can run, and whose scopes are known.
    pub placed: Vec<Option<Placed>>,
    /// The functions that are stored in module variables.
    pub exported: Vec<Number>,
}

pub struct Placed {
    /// The depth at which it is defined.
    pub base: u32,
    /// The depth of the innermost scope that it uses.
    pub reach: u32,
    /// What it does with known functions, by the instructions' ordinals.
    pub uses: Vec<(u32, Use)>,
}

/// The method that opens it, and its depth.
type Scope = (Number, u32);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Home {
    definer: Option<Number>,
    base: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Use {
    Load(Function),
    /// The one store of a variable.
    Store,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Lexical { scope: Scope, slot: u16 },
    Export(u16),
}

/// What is known of one class's methods, which are numbered from `first` up.
struct Record<'a> {
    first: Number,
    scans: &'a [Scan],
    /// For each method that can run.
    homes: Vec<Option<Home>>,
    /// Only the variables that are stored at all. Those with a function are stored once.
    stored: HashMap<Name, Option<Function>>,
}

impl Variables {
    pub fn new(program: &Program, scans: &[Scan]) -> Self {
        let mut classes: Vec<Range<Number>> = Vec::new();
        for methods in program.methods.chunk_by(|&a, &b| program.graph.owner(a) == program.graph.owner(b)) {
            let first = classes.last().map_or(0, |last| last.end);
            classes.push(first..first + methods.len());
        }
        let is_local = |methods: &Range<Number>| {
            let mut events = scans[methods.clone()].iter().flat_map(|scan| &scan.events);
            events.all(|event| match event.action {
                Action::Define(function) => program.number(function).is_some_and(|it| methods.contains(&it)),
                _ => true,
            })
        };
        // No compiler lets one record define another's method, which could then run in any scope.
        let are_apart = classes.par_iter().all(is_local);
        let read = |methods: &Range<Number>| are_apart.then(|| Record::new(program, scans, methods.clone()))?;
        let records: Vec<_> = classes.par_iter().map(read).collect();
        let by_class: HashMap<ItemId, _> =
            records.iter().flatten().map(|it| (program.class_of(it.first), it)).collect();
        let imports = Imports::new(program.graph);
        let imported = |record: &Option<Record>| -> Vec<_> {
            let exports = record.iter().flat_map(|record| imports.of(program.class_of(record.first)));
            let function = |(class, slot)| *by_class.get(&class)?.stored.get(&Name::Export(slot))?;
            // In a cycle the other module may not have run yet, so the hole check has to stay.
            exports
                .map(|it| it.and_then(function).map(|it| Function { shared_depth: 0, is_hoisted: false, ..it }))
                .collect()
        };
        let imported: Vec<_> = records.par_iter().map(imported).collect();
        let placed = program.each(|method| {
            let class = classes.partition_point(|methods| methods.end <= method);
            records[class].as_ref()?.describe(method, &imported[class])
        });
        let exports = records.iter().flatten().flat_map(|record| &record.stored);
        let exported =
            exports.filter(|(name, _)| matches!(name, Name::Export(_))).filter_map(|(_, it)| Some((*it)?.method));
        Self { placed, exported: exported.collect() }
    }
}

impl<'a> Record<'a> {
    /// There is none unless every access to a variable is accounted for.
    fn new(program: &Program, scans: &'a [Scan], methods: Range<Number>) -> Option<Self> {
        let (first, scans) = (methods.start, &scans[methods.clone()]);
        let is_entry = |&method: &Number| program.graph.name(program.methods[method]) == MODULE_BODY.as_bytes();
        let entry = methods.clone().find(is_entry).filter(|_| !scans.iter().any(|scan| scan.is_opaque))?;
        let mut record = Self { first, scans, homes: vec![None; scans.len()], stored: HashMap::default() };
        let scopes = record.place_methods(program, entry)?;
        let is_first = |event: &Event| matches!(event.action, Action::OpenScope { is_first: true });
        let has_one_top_scope =
            scopes.get(&(entry, 1)) == Some(&true) && scans[entry - first].events.iter().any(is_first);
        // A slot of any of a method's scopes, which an instruction at an unknown depth may reach.
        let mut in_doubt = HashSet::default();
        for method in methods.filter(|method| record.homes[method - first].is_some()).collect::<Vec<_>>() {
            for event in &scans[method - first].events {
                match (event.action, record.depth(method, event)) {
                    (Action::Load(Variable::Lexical { slot, .. }), None)
                    | (Action::Store { variable: Variable::Lexical { slot, .. }, .. }, None) => {
                        in_doubt.extend(record.enclosing(method).map(|(owner, _)| (owner, slot)));
                    }
                    (Action::Load(variable @ Variable::Lexical { .. }), _) => {
                        _ = record.name(method, event, variable)?
                    }
                    (Action::Store { variable, function, is_hoisted }, _) => {
                        let name = record.name(method, event, variable)?;
                        let (shared_depth, is_hoisted, is_plain) = match name {
                            Name::Lexical { scope, .. } => (scope.1, is_hoisted, scopes.get(&scope) == Some(&true)),
                            Name::Export(_) => (has_one_top_scope.into(), is_hoisted && method == entry, true),
                        };
                        let function = function.filter(|_| is_plain).and_then(|function| program.number(function));
                        let function = function.map(|method| Function { method, shared_depth, is_hoisted });
                        record.stored.entry(name).and_modify(|earlier| *earlier = None).or_insert(function);
                    }
                    _ => {}
                }
            }
        }
        record
            .stored
            .retain(|name, _| !matches!(*name, Name::Lexical { scope, slot } if in_doubt.contains(&(scope.0, slot))));
        Some(record)
    }

    /// Finds the home of each method that can run. Returns for each scope whether one instruction alone opens and fills
    /// it, which is not so for two blocks at one depth.
    fn place_methods(&mut self, program: &Program, entry: Number) -> Option<HashMap<Scope, bool>> {
        let (mut scopes, mut pending) = (HashMap::default(), vec![(entry, 0)]);
        self.homes[entry - self.first] = Some(Home { definer: None, base: Some(0) });
        while let Some((method, nesting)) = pending.pop() {
            for event in &self.scans[method - self.first].events {
                let depth = self.depth(method, event);
                (nesting < MAX_DEPTH && depth < Some(MAX_DEPTH)).then_some(())?;
                match (event.action, depth) {
                    (Action::OpenScope { .. }, Some(depth)) => {
                        scopes.entry((method, depth + 1)).and_modify(|is_plain| *is_plain = false).or_insert(true);
                    }
                    (Action::FillScope, _) => _ = scopes.insert(self.scope(method, depth?)?, false),
                    (Action::Define(function), base) => {
                        let (function, home) = (program.number(function)?, Home { definer: Some(method), base });
                        match self.homes[function - self.first].replace(home) {
                            None => pending.push((function, nesting + 1)),
                            Some(earlier) => (earlier == home).then_some(())?,
                        }
                    }
                    _ => {}
                }
            }
        }
        Some(scopes)
    }

    fn depth(&self, method: Number, event: &Event) -> Option<u32> {
        Some(self.homes[method - self.first]?.base? + event.depth?)
    }

    /// The method and its definers, each with its base.
    fn enclosing(&self, method: Number) -> impl Iterator<Item = (Number, Option<u32>)> {
        let home = |method: Number| Some((method, self.homes[method - self.first]?));
        std::iter::successors(home(method), move |(_, inner)| home(inner.definer?))
            .map(|(method, home)| (method, home.base))
    }

    /// The scope at this depth around the method.
    fn scope(&self, method: Number, depth: u32) -> Option<Scope> {
        self.enclosing(method).find(|&(_, base)| base < Some(depth)).map(|(owner, _)| (owner, depth))
    }

    fn name(&self, method: Number, event: &Event, variable: Variable) -> Option<Name> {
        match variable {
            Variable::Lexical { level, slot } => {
                let depth = self.depth(method, event)?.checked_sub(level.into())?;
                Some(Name::Lexical { scope: self.scope(method, depth)?, slot })
            }
            Variable::Export(slot) => Some(Name::Export(slot)),
            Variable::Import(_) => None,
        }
    }

    fn describe(&self, method: Number, imported: &[Option<Function>]) -> Option<Placed> {
        let mut placed = Placed { base: self.homes[method - self.first]?.base?, reach: 0, uses: Vec::new() };
        for event in &self.scans[method - self.first].events {
            let (Action::Load(variable) | Action::Store { variable, .. }) = event.action else { continue };
            let name = self.name(method, event, variable);
            placed.reach = match (variable, name) {
                (_, Some(Name::Lexical { scope: (_, depth), .. })) => placed.reach.max(depth),
                (Variable::Lexical { .. }, _) => u32::MAX,
                _ => placed.reach,
            };
            let function = match variable {
                Variable::Import(slot) => imported.get(usize::from(slot)).copied().flatten(),
                _ => name.and_then(|name| *self.stored.get(&name)?),
            };
            let describe =
                |function| if matches!(event.action, Action::Load(_)) { Use::Load(function) } else { Use::Store };
            placed.uses.extend(function.map(|function| (event.ordinal, describe(function))));
        }
        Some(placed)
    }
}
