//! The rules for static bytecode, where a call names a method and the question is which implementation runs.

mod access;
mod entry;
mod hierarchy;
mod initialisation;
mod raising;
mod receivers;

use super::program::{Number, Program};
use super::rules::{Argument, Binding, Place, Refused, Rules, Site};
use super::splice::Writer;
use super::{Kind, Reason};
use crate::edit::{Instruction, Signature, Type};
use crate::format::flags::{IS_FINAL, IS_INTERFACE, IS_NATIVE, IS_PRIVATE, IS_STATIC};
use crate::format::known::ROOT_CLASS;
use crate::graph::{Graph, ItemId, MethodId};
use access::Access;
use entry::{Guard, Terms};
use hierarchy::Hierarchy;
use initialisation::Initialisation;
use receivers::{Calls, Dispatch, Known, Object};

/// With more tests than these, a guard is slower than the call.
const MAX_EXCLUDED: usize = 2;

pub struct Typed<'a> {
    program: &'a Program<'a>,
    hierarchy: Hierarchy<'a>,
    initialisation: Initialisation,
    access: Access,
    calls: Vec<Calls>,
    /// For each method, what keeps the VM from raising an error in it.
    conditions: Vec<Option<u64>>,
}

/// The implementation that a call runs.
struct Target {
    method: ItemId,
    kind: Kind,
    guard: Option<Guard>,
    is_assumed: bool,
}

/// Whether the class is the standard library's, whose methods the VM may replace by its own.
fn is_library(graph: &Graph, class: ItemId) -> bool {
    ["Lstd/", "Lescompat/", "Larkruntime/"].iter().any(|package| graph.text(class).starts_with(package.as_bytes()))
}

/// An array, a union, or the root class.
fn may_hold_array(graph: &Graph, class: ItemId) -> bool {
    let descriptor = graph.text(class);
    !descriptor.starts_with(b"L") || descriptor == ROOT_CLASS.as_bytes()
}

impl<'a> Typed<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let hierarchy = Hierarchy::new(program.graph);
        let (graph, isa) = (program.graph, program.graph.format.isa);
        let (roles, causes) = (receivers::Roles::new(isa), raising::Causes::new(isa));
        let conditions = |method: Number| match graph.code_of(program.methods[method]) {
            Some(code) if !program.options.raising => causes.conditions(isa, graph.code(code)),
            _ => Some(0),
        };
        Self {
            initialisation: Initialisation::new(program, &hierarchy),
            access: Access::new(program, &hierarchy),
            calls: program.each(|method| Calls::new(program, &roles, method)),
            conditions: program.each(conditions),
            program,
            hierarchy,
        }
    }

    fn target(&self, named: ItemId, receiver: Object) -> Result<Target, Reason> {
        let (graph, hierarchy) = (self.program.graph, &self.hierarchy);
        let exactly = |method| Target { method, kind: Kind::Exact, guard: None, is_assumed: false };
        let is_final = |id: ItemId| !graph.kind(id).is_foreign() && graph.flags(id) & IS_FINAL != 0;
        let is_sealed = |method: ItemId| is_final(method) || is_final(graph.owner(method));
        if !graph.kind(named).is_foreign() && (is_sealed(named) || graph.flags(named) & IS_PRIVATE != 0) {
            return Ok(exactly(named));
        }
        let owner = graph.owner(named);
        let is_below = |&class: &ItemId| graph.kind(owner).is_foreign() || hierarchy.is_subtype(class, owner);
        let class = receiver.class.filter(is_below).unwrap_or(owner);
        if graph.kind(class).is_foreign() {
            return Err(Reason::Unresolved);
        }
        let own = hierarchy.dispatch(class, named);
        let is_exact = receiver.class == Some(class) && receiver.is_exact || is_final(class);
        if is_exact || own.is_some_and(is_final) {
            return own.map(exactly).ok_or(Reason::Unresolved);
        }
        let implementations = hierarchy.implementations(class, named).ok_or(Reason::Unresolved)?;
        let is_closed = self.program.options.closed_world;
        let is_hot = |method: &&ItemId| self.program.number(**method).is_some_and(|it| self.program.is_hot[it]);
        let mut hot = implementations.methods.iter().filter(is_hot);
        match (&implementations.methods[..], hot.next(), hot.next()) {
            ([], ..) => Err(Reason::Abstract),
            (&[method], ..) if is_closed => Ok(Target { method, kind: Kind::Hierarchy, guard: None, is_assumed: true }),
            (_, Some(&method), None) if is_closed || is_sealed(method) => {
                let guard =
                    Guard { class: graph.owner(method), excluded: hierarchy.overriders(&implementations, method) };
                let loads =
                    std::iter::once(&guard.class).chain(&guard.excluded).all(|&class| hierarchy.can_load(class));
                let guard =
                    Some(guard).filter(|it| loads && it.excluded.len() <= MAX_EXCLUDED).ok_or(Reason::Polymorphic)?;
                Ok(Target { method, kind: Kind::Guarded, guard: Some(guard), is_assumed: !is_sealed(method) })
            }
            // No instruction tests for a class without its subclasses, and asking the library costs more than the call.
            ([_], ..) | (_, Some(_), None) => Err(Reason::OpenWorld),

            _ => Err(Reason::Polymorphic),
        }
    }

    /// Without the call, the verifier knows the exact types of what goes in and out. Of an array that is too much: it
    /// then rejects a store that it would have left for the VM to check.
    fn may_confuse_verifier(&self, callee: Number, place: &Place<Terms>) -> bool {
        let graph = self.program.graph;
        let stores = |method: Number| self.calls[method].stores_into_given_array;
        let may_be_array = |kind: &Type| matches!(*kind, Type::Reference(class) if may_hold_array(graph, class));
        let is_stored_after = stores(place.root) || place.enclosing.iter().any(|outer| stores(outer.callee));
        (is_stored_after || stores(callee))
            && Signature::of(graph, self.program.methods[callee].0).is_none_or(|Signature { result, arguments }| {
                is_stored_after && may_be_array(&result) || stores(callee) && arguments.iter().any(may_be_array)
            })
    }

    fn terms(
        &self,
        named: ItemId,
        target: Target,
        objects: impl Iterator<Item = Object>,
        place: &Place<Terms>,
    ) -> Result<Binding<Terms>, Reason> {
        let (program, graph) = (self.program, self.program.graph);
        let (flags, owner, root_class) =
            (graph.flags(target.method), graph.owner(target.method), program.class_of(place.root));
        let callee = match program.number(target.method) {
            _ if flags & IS_NATIVE != 0 => return Err(Reason::Native),
            None => return Err(Reason::Unresolved),
            _ if graph.name(target.method).starts_with(b"<") => return Err(Reason::Constructor),
            _ if graph.code_of(MethodId(target.method)).is_none() => return Err(Reason::Abstract),
            _ if is_library(graph, owner) => return Err(Reason::Native),
            Some(callee) => callee,
        };
        if self.calls[place.root].keeps_its_frame {
            return Err(Reason::Caller);
        }
        if self.calls[callee].keeps_its_frame || self.access.watches_frames(callee) {
            return Err(Reason::NeedsFrame);
        }
        if !self.access.allows(&self.hierarchy, callee, owner, root_class) {
            return Err(Reason::Access);
        }
        if self.may_confuse_verifier(callee, place) {
            return Err(Reason::Verifier);
        }
        let checked = self.conditions[callee].ok_or(Reason::Stack)?;
        // The call initialises the class that it names. That of a running method has been, and so have its parents.
        let (named_class, mut running) =
            (graph.owner(named), place.enclosing.iter().map(|outer| program.class_of(outer.callee)));
        let extends_it = |class| self.hierarchy.graph.ancestors(class).any(|ancestor| ancestor == named_class);
        let is_settled =
            self.initialisation.is_silent(graph, named_class) || extends_it(root_class) || running.any(extends_it);
        let mut terms = Terms { guard: target.guard, checked, cast: None, trigger: None, objects: Vec::new() };
        let mut objects: Vec<_> = objects.collect();
        if let Some(receiver) = objects.first_mut().filter(|_| flags & IS_STATIC == 0) {
            // An object shows that its classes have been initialised, but not that its interfaces have.
            if !is_settled && (graph.kind(named_class).is_foreign() || graph.flags(named_class) & IS_INTERFACE != 0) {
                return Err(Reason::Initialisation);
            }
            terms.checked = terms.checked & !1 | u64::from(!receiver.is_not_null && terms.guard.is_none());
            let class = receiver.class.filter(|&class| self.hierarchy.is_subtype(class, owner));
            let is_exact = receiver.is_exact && class.is_some();
            terms.cast = (!is_exact && !self.hierarchy.is_subtype(named_class, owner)).then_some(owner);
            *receiver = Object { class: class.or(Some(owner)), is_not_null: true, is_exact, ..Object::default() };
        } else if !is_settled {
            terms.trigger = Some(*self.initialisation.triggers.get(&owner).ok_or(Reason::Initialisation)?);
        }
        for (position, object) in objects.iter_mut().enumerate().take(64).skip(usize::from(flags & IS_STATIC == 0)) {
            terms.checked &= !(u64::from(object.is_not_null) << position);
            object.is_not_null |= terms.checked >> position & 1 != 0;
        }
        let (overhead, assumes) = (terms.overhead(), target.is_assumed.then_some(named));
        Ok(Binding { callee, kind: target.kind, overhead, assumes, terms: Terms { objects, ..terms } })
    }
}

impl Rules for Typed<'_> {
    type Known = Known;
    type Terms = Terms;

    fn sites(&self, method: Number) -> &[Site<Known>] {
        &self.calls[method].sites
    }

    fn is_call(&self, instruction: &Instruction) -> bool {
        self.program.editor.is_typed_call(instruction)
    }

    fn unresolved(&self, method: Number) -> usize {
        self.calls[method].unresolved
    }

    fn bind(&self, site: &Site<Known>, place: Place<Terms>) -> Result<Binding<Terms>, Refused> {
        let (named, passed) = (site.known.named, place.enclosing.last().map_or(&[][..], |outer| &outer.terms.objects));
        let objects = site.known.objects.iter().map(|object| object.given(passed));
        let target = match site.known.dispatch {
            Dispatch::Direct => Ok(Target { method: named, kind: Kind::Exact, guard: None, is_assumed: false }),
            Dispatch::Virtual => self.target(named, objects.clone().next().unwrap_or_default()),
            Dispatch::New => Err(Reason::Constructor),
        };
        let target = target.map_err(|reason| Refused { reason, callee: named })?;
        let callee = target.method;
        self.terms(named, target, objects, &place).map_err(|reason| Refused { reason, callee })
    }

    fn enter(&self, out: &mut Writer, binding: &Binding<Terms>, call: &Instruction) -> Vec<Option<Argument>> {
        binding.terms.write(self.program.graph, out, call)
    }
}
