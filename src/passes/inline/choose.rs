//! Decides on each call, cheapest first.
//!
//! A candidate's weight is the bytes that it adds, divided by its heat. A call is hot if the profile names both of its
//! ends, and hotter for each loop around it. One that adds nothing needs no heat.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Reason;
use super::callee::Callee;
use super::dissolve::{self, Dissolved};
use super::program::{Number, Program};
use super::rules::{Binding, Place, Refused, Rules};

use crate::format::Role;
use crate::graph::MethodId;

/// Most operands have 8 bits, and the editor may need a few registers of its own.
pub const MAX_REGISTERS: u32 = 250;
/// The heat of a hot call outside any loop, where a cold one has 1.
const HOT: u32 = 1 << 10;
const LOOP_FACTOR: u32 = 8;
const MAX_LOOPS: u32 = 3;

/// The class that marks the file as rewritten, with its table entries.
const MARKER: i64 = 48;
/// What a caller's new debug info and cache size cost, where the old ones were shared.
const NEW_PARTS: i64 = 8;

pub type Bound<R> = Result<Binding<<R as Rules>::Terms>, Refused>;

/// A site in its own method, or in a copy of that method.
pub struct Call<R: Rules> {
    /// The method that is rewritten.
    pub root: Number,
    /// The call whose copy holds this one.
    parent: Option<usize>,
    pub level: u32,
    pub bound: Bound<R>,
    pub bytes: i64,
    pub heat: u32,
    /// There once it is inlined: the calls in its copy start at this position, in the order of the callee's sites.
    pub children: Option<usize>,
    loops: u32,
    /// The size of the frame where it stands.
    registers: u32,
}

pub struct Plan<'a, R: Rules> {
    pub program: &'a Program<'a>,
    pub rules: &'a R,
    pub calls: Vec<Call<R>>,
    /// For each method, where its own calls start.
    pub firsts: Vec<usize>,
    pub is_removed: Vec<bool>,
    /// For each method, the positions at which it defines a function that is removed.
    pub dropped_definitions: HashMap<Number, Vec<usize>>,
    dissolved: Dissolved,
    is_rewritten: Vec<bool>,
    queue: BinaryHeap<Reverse<(i64, usize)>>,
}

impl<R: Rules> Call<R> {
    pub fn inlined(&self) -> Option<&Binding<R::Terms>> {
        self.bound.as_ref().ok().filter(|_| self.children.is_some())
    }
}

impl<'a, R: Rules> Plan<'a, R> {
    /// The `frozen` methods stay as they are.
    pub fn new(program: &'a Program<'a>, rules: &'a R, frozen: &HashSet<Number>, budget: Option<i64>) -> Self {
        let obstacle = |method: Number| match () {
            () if program.is_excluded(method) => Some(Reason::NotInlinable),
            () if frozen.contains(&method) => Some(Reason::Caller),
            () => budget.is_none().then_some(Reason::Growth),
        };
        let mut bound = program.each(|root| {
            Vec::from_iter(rules.sites(root).iter().map(|site| rules.bind(site, Place { root, enclosing: &[] })))
        });
        let is_recursive =
            program.each(|method| bound[method].iter().any(|it| callee_of::<R>(program, it) == Some(method)));
        bound.par_iter_mut().enumerate().with_min_len(32).for_each(|(root, sites)| {
            for site in sites {
                let Ok(binding) = site else { continue };
                if let Some(reason) = unfit(program, &is_recursive, binding, root, &[]).or_else(|| obstacle(root)) {
                    *site = Err(refuse(program, binding, reason));
                } else if program.options.cold || program.is_hot[root] && program.is_hot[binding.callee] {
                    // Opened now, while all threads work.
                    _ = program.callee(binding.callee);
                }
            }
        });
        let dissolved = dissolve::choose(program, rules, &bound, |method| obstacle(method).is_none());
        let mut plan = Self {
            calls: Vec::with_capacity(bound.iter().map(Vec::len).sum()),
            firsts: Vec::with_capacity(bound.len()),
            is_removed: dissolved.is_dissolved.clone(),
            dropped_definitions: HashMap::default(),
            is_rewritten: vec![false; bound.len()],
            queue: BinaryHeap::new(),
            program,
            rules,
            dissolved,
        };
        for (root, sites) in bound.into_iter().enumerate() {
            plan.firsts.push(plan.calls.len());
            if !plan.is_removed[root] {
                sites.into_iter().enumerate().for_each(|(site, bound)| plan.add(root, None, (root, site), bound));
            }
        }
        plan.take_cheapest(budget.unwrap_or(0), &is_recursive);
        plan.remove_uncalled(|method| obstacle(method).is_none());
        plan
    }

    /// What an inlined call is replaced by, and where the calls in that start.
    pub fn copy(&self, call: usize) -> (&Binding<R::Terms>, &'a Callee, usize) {
        let (binding, children) = self.calls[call].inlined().zip(self.calls[call].children).expect("it was chosen");
        (binding, self.program.callee(binding.callee).expect("it was weighed"), children)
    }

    /// The call and those around it, innermost first.
    fn chain(&self, call: usize) -> impl Iterator<Item = &Call<R>> {
        std::iter::successors(Some(&self.calls[call]), |call| call.parent.map(|parent| &self.calls[parent]))
    }

    fn add(&mut self, root: Number, parent: Option<usize>, site: (Number, usize), bound: Bound<R>) {
        let (program, outer) = (self.program, parent.map(|parent| &self.calls[parent]));
        let in_loop = self.rules.sites(site.0)[site.1].in_loop;
        let mut call = Call {
            level: outer.map_or(1, |outer| outer.level + 1),
            loops: outer.map_or(0, |outer| outer.loops) + u32::from(in_loop),
            registers: outer.map_or(0, |outer| outer.registers) + program.registers(site.0),
            bytes: 0,
            heat: 0,
            children: None,
            root,
            parent,
            bound,
        };
        if let Ok(binding) = &call.bound {
            let is_hot = program.is_hot[root] && program.is_hot[site.0] && program.is_hot[binding.callee];
            call.heat =
                if is_hot { HOT } else { program.options.cold.into() } * LOOP_FACTOR.pow(call.loops.min(MAX_LOOPS));
            match self.weigh(&call, binding) {
                Ok(bytes) => {
                    // What has dissolved was paid for already, and goes first.
                    let weight = (bytes << 20) / i64::from(call.heat.max(1));
                    let weight = if self.is_removed[binding.callee] { i64::MIN } else { weight };
                    self.queue.push(Reverse((weight, self.calls.len())));
                    call.bytes = bytes;
                }
                Err(reason) => call.bound = Err(refuse(program, binding, reason)),
            }
        }
        self.calls.push(call);
    }

    /// The bytes that the call adds, if it is a candidate.
    fn weigh(&self, call: &Call<R>, binding: &Binding<R::Terms>) -> Result<i64, Reason> {
        let (program, callee) = (self.program, binding.callee);
        let (inner, is_dissolved) = (self.dissolved.extents[callee], self.is_removed[callee]);
        // A copy has all the callee's bytes but its last return.
        if !is_dissolved && call.heat == 0 && program.size(callee) as i64 - 1 + inner.bytes + binding.overhead > 0 {
            return Err(Reason::Cold);
        }
        let bytes = program.callee(callee)?.bytes + inner.bytes + binding.overhead;
        match () {
            () if is_dissolved => Ok(bytes),
            () if call.level + inner.levels > program.options.max_level() => Err(Reason::TooDeep),
            () if call.registers + program.registers(callee) + inner.registers > MAX_REGISTERS => Err(Reason::Caller),
            () => Ok(bytes),
        }
    }

    fn take_cheapest(&mut self, budget: i64, is_recursive: &[bool]) {
        let (program, rules) = (self.program, self.rules);
        // What dissolving saved is mostly cold, so it does not pay for hot code.
        let mut left = budget - (MARKER - self.dissolved.bytes_saved).max(0);
        while let Some(Reverse((_, number))) = self.queue.pop() {
            let call = &self.calls[number];
            let Ok(binding) = &call.bound else { continue };
            let (root, callee) = (call.root, binding.callee);
            if !self.is_removed[callee] {
                let unsharing =
                    || program.part_size(root, Role::Code, true) + NEW_PARTS * i64::from(program.pays_for_lines);
                let bytes = call.bytes + if self.is_rewritten[root] { 0 } else { unsharing() };
                if bytes > 0 && (call.heat == 0 || bytes > left) {
                    let reason = if call.heat == 0 { Reason::Cold } else { Reason::Growth };
                    self.calls[number].bound = Err(refuse(program, binding, reason));
                    continue;
                }
                left -= bytes;
            }
            (self.is_rewritten[root], self.calls[number].children) = (true, Some(self.calls.len()));
            let mut enclosing: Vec<_> = self.chain(number).filter_map(Call::inlined).collect();
            enclosing.reverse();
            let bind = |site| {
                let binding = rules.bind(site, Place { root, enclosing: &enclosing })?;
                match unfit(program, is_recursive, &binding, root, &enclosing) {
                    Some(reason) if !self.is_removed[binding.callee] => Err(refuse(program, &binding, reason)),
                    _ => Ok(binding),
                }
            };
            let bound: Vec<_> = rules.sites(callee).iter().map(bind).collect();
            bound.into_iter().enumerate().for_each(|(site, bound)| self.add(root, Some(number), (callee, site), bound));
        }
    }

    /// Removes the private functions whose calls all happen to be inlined.
    fn remove_uncalled(&mut self, may_change: impl Fn(Number) -> bool) {
        let (mut is_called, mut is_inlined) = (vec![false; self.firsts.len()], self.is_removed.clone());
        for call in &self.calls {
            let marks = if call.bound.is_ok() { &mut is_inlined } else { &mut is_called };
            callee_of::<R>(self.program, &call.bound).into_iter().for_each(|callee| marks[callee] = true);
        }
        for function in (0..self.firsts.len()).filter(|&it| is_inlined[it]) {
            assert!(
                !(self.is_removed[function] && is_called[function]),
                "what dissolves can go wherever its caller can"
            );
            if let Some(private) =
                self.rules.private(function).filter(|it| !is_called[function] && may_change(it.definer))
            {
                (self.is_removed[function], self.is_rewritten[private.definer]) = (true, true);
                self.dropped_definitions.entry(private.definer).or_default().push(private.position);
            }
        }
    }

    /// The methods that get new code.
    pub fn rewritten(&self) -> Vec<Number> {
        (0..self.firsts.len()).filter(|&method| self.is_rewritten[method] && !self.is_removed[method]).collect()
    }

    pub fn removed_methods(&self) -> Vec<MethodId> {
        self.program.methods.iter().zip(&self.is_removed).filter(|(_, removed)| **removed).map(|(&it, _)| it).collect()
    }
}

fn refuse<Terms>(program: &Program, binding: &Binding<Terms>, reason: Reason) -> Refused {
    Refused { reason, callee: program.methods[binding.callee].0 }
}

/// The local method that a call runs, as far as that is known.
pub fn callee_of<R: Rules>(program: &Program, bound: &Bound<R>) -> Option<Number> {
    bound.as_ref().map_or_else(|refused| program.number(refused.callee), |binding| Some(binding.callee))
}

/// The refusals that are the same for both flavours.
fn unfit<Terms>(
    program: &Program,
    is_recursive: &[bool],
    &Binding { callee, .. }: &Binding<Terms>,
    root: Number,
    enclosing: &[&Binding<Terms>],
) -> Option<Reason> {
    match () {
        () if is_recursive[callee] || callee == root => Some(Reason::Recursive),
        () if enclosing.iter().any(|outer| outer.callee == callee) => Some(Reason::Recursive),
        () if program.is_marked(callee) => Some(Reason::NotInlinable),
        () => (program.size(callee) > program.options.max_size()).then_some(Reason::TooBig),
    }
}
