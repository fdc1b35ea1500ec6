//! The rules for dynamic bytecode, where a call names no method and the callee has to be traced.
//!
//! A callee is known if it comes from a `definefunc`: through registers, through a lexical or module variable that is
//! stored once, or through the import of such a variable. Properties and globals are never known.
//!
//! Scopes are counted from the outside: a module's own is 1, and code in no scope is at depth 0. A copy runs in its
//! caller's scopes, so it may use only those that the caller is proved to share with the function's closure.

mod calls;
mod imports;
mod roles;
mod scan;
mod variables;

use super::program::{Number, Program};
use super::rules::{Argument, Binding, Place, Private, Refused, Rules, Site};
use super::splice::Writer;
use super::{Kind, Reason};
use crate::edit::Instruction;
use crate::format::annotation::CALL_TYPE_CLASS;
use crate::format::flags::{ARROW, KIND_SHIFT, ORDINARY};
use crate::format::known::HIDDEN_ARGUMENTS;
use calls::Calls;
use roles::{Role, Roles};
use scan::Scan;
use variables::{Function, Variables};

/// The `lda` before a call, and the call with one argument.
const CALL: i64 = 5;
/// The load of a variable, and the `sta` after it.
const FETCH: i64 = 4;

pub struct Dynamic<'a> {
    program: &'a Program<'a>,
    roles: Roles,
    scans: Vec<Scan>,
    variables: Variables,
    calls: Vec<Calls>,
    private: Vec<Option<Private>>,
}

pub struct Known {
    function: Function,
    /// Of the call.
    depth: u32,
}

pub struct Terms {
    /// Of the outermost call, which is where all the copies in it run.
    depth: u32,
    /// The depth at which the callee is defined.
    base: u32,
}

impl<'a> Dynamic<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let roles = Roles::new(program.graph.format.isa);
        let scans = program.each(|method| Scan::new(program, &roles, method));
        let variables = Variables::new(program, &scans);
        let calls =
            program.each(|method| Calls::new(program, &roles, &variables, scans[method].defines_functions, method));
        let mut private = vec![None; scans.len()];
        for (definer, calls) in calls.iter().enumerate() {
            for &(position, function) in &calls.definitions {
                // Its class names it too.
                let is_defined_once = program.uses(program.methods[function]) == 2;
                private[function] = is_defined_once.then_some(Private { definer, position });
            }
        }
        calls.iter().flat_map(|calls| &calls.escaped).chain(&variables.exported).for_each(|&it| private[it] = None);
        Self { program, roles, scans, variables, calls, private }
    }

    fn obstacle(&self, function: Function, root: Number, depth: u32) -> Option<Reason> {
        let (program, callee) = (self.program, function.method);
        let (id, reach) =
            (program.methods[callee], self.variables.placed[callee].as_ref().map_or(u32::MAX, |placed| placed.reach));
        let is_plain = matches!(program.graph.flags(id) >> KIND_SHIFT, ORDINARY | ARROW)
            && self.scans[callee].can_move
            && program.graph.annotation(id, CALL_TYPE_CLASS).is_none();
        let is_tied = reach > 0 || self.scans[callee].uses_module;
        if !is_plain {
            Some(Reason::NeedsFrame)
        } else if reach > function.shared_depth.min(depth)
            || is_tied && program.class_of(callee) != program.class_of(root)
        {
            Some(Reason::Scope)
        } else {
            None
        }
    }
}

impl Rules for Dynamic<'_> {
    type Known = Known;
    type Terms = Terms;

    fn sites(&self, method: Number) -> &[Site<Known>] {
        &self.calls[method].sites
    }

    fn is_call(&self, instruction: &Instruction) -> bool {
        matches!(self.roles.of(instruction.opcode), Role::Call | Role::CallThis)
    }

    fn unresolved(&self, method: Number) -> usize {
        self.scans[method].calls - self.calls[method].sites.len()
    }

    fn bind(&self, site: &Site<Known>, place: Place<Terms>) -> Result<Binding<Terms>, Refused> {
        let Known { function, depth } = site.known;
        // A function that can move opens no scope.
        let depth = place.enclosing.first().map_or(depth, |outermost| outermost.terms.depth);
        if let Some(reason) = self.obstacle(function, place.root, depth) {
            return Err(Refused { reason, callee: self.program.methods[function.method].0 });
        }
        let base = self.variables.placed[function.method].as_ref().map_or(0, |placed| placed.base);
        let overhead = -CALL - if function.is_hoisted { FETCH } else { 0 };
        Ok(Binding {
            callee: function.method,
            kind: Kind::Exact,
            overhead,
            assumes: None,
            terms: Terms { depth, base },
        })
    }

    fn enter(&self, out: &mut Writer, _: &Binding<Terms>, call: &Instruction) -> Vec<Option<Argument>> {
        out.take_back("lda");
        // The function and `new.target` come first, then `this`.
        let mut arguments =
            vec![None; HIDDEN_ARGUMENTS as usize - usize::from(self.roles.of(call.opcode) == Role::CallThis)];
        call.reads(|register| arguments.push(Some(Argument { register, mov: "mov" })));
        arguments
    }

    fn adapt(&self, binding: &Binding<Terms>, instruction: &mut Instruction) {
        if matches!(self.roles.of(instruction.opcode), Role::LoadLexical | Role::StoreLexical) {
            instruction.operands[0] += i64::from(binding.terms.depth) - i64::from(binding.terms.base);
        }
    }

    fn private(&self, method: Number) -> Option<Private> {
        self.private[method]
    }

    fn carriers(&self, method: Number) -> &[usize] {
        &self.calls[method].carriers
    }
}
