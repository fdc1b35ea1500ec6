//! Putting an assembled method into the graph.

use super::{Assembled, Editor};
use crate::format::annotation::{SLOT_NUMBER_CLASS, SLOT_NUMBER_ELEMENT};
use crate::format::bytes::Sink;
use crate::format::flags::{IS_ANNOTATION, IS_PUBLIC};
use crate::format::tags::{self};
use crate::format::{Kind, Role};
use crate::graph::{ClassDefinition, ClassId, Draft, Graph, Item, ItemId, MethodId, Tag, TagValue};

/// The type letter of an unsigned 32-bit element.
const U32: u8 = b'7';

impl Editor {
    /// Gives the method its new code, debug info and cache size. A new method need not have had any.
    pub fn commit(&mut self, graph: &mut Graph, assembled: Assembled) {
        let Assembled { method, code, cache_slots, debug, rows } = assembled;
        let code = graph.add(Kind::Code, &code);
        graph.attach(method, Role::Code, code);
        if let Some(debug) = debug {
            let debug = debug.add_to(graph);
            graph.attach(method, Role::DebugInfo, debug);
        }
        if graph.format.is_dynamic() && graph.cache_slots(method) != cache_slots {
            let new = self.slot_number(graph, cache_slots);
            match graph.annotation(method, SLOT_NUMBER_CLASS) {
                Some(old) => graph
                    .edges_mut(method)
                    .iter_mut()
                    .filter(|edge| edge.target == old)
                    .for_each(|edge| edge.target = new),
                None => graph.add_tag(method, tags::method::ANNOTATION, Role::Annotation, new),
            }
        }
        if rows.is_empty() {
            self.origins.rows.remove(&method);
        } else {
            self.origins.rows.insert(method, rows);
        }
    }

    fn slot_number(&mut self, graph: &mut Graph, count: u32) -> ItemId {
        let class = *self.slot_number_class.get_or_insert_with(|| {
            let is_it = |id: &ItemId| graph.kind(*id).local() == Kind::Class && graph.text(*id) == SLOT_NUMBER_CLASS;
            let used = graph.all_methods().find_map(|method| graph.annotation(method, SLOT_NUMBER_CLASS));
            let found =
                used.map(|used| graph.owner(used)).or_else(|| graph.classes.iter().map(|class| class.0).find(is_it));
            found.unwrap_or_else(|| {
                let (descriptor, flags) = (SLOT_NUMBER_CLASS.to_vec(), IS_ANNOTATION | IS_PUBLIC);
                let class =
                    graph.add(Kind::Class, &ClassDefinition { descriptor, flags, ..Default::default() }.draft());
                graph.classes.push(ClassId(class));
                class
            })
        });
        *self.slot_numbers.entry(count).or_insert_with(|| {
            let mut draft = Draft::default();
            draft.refer(Role::Owner, class);
            draft.put_u16(1);
            draft.refer(Role::Name, graph.intern(SLOT_NUMBER_ELEMENT));
            draft.put_u32(count);
            draft.put(&[U32]);
            graph.add(Kind::Annotation, &draft)
        })
    }
}

impl Graph<'_> {
    /// Makes `new` the method's code or debug info. If it is a new item, it takes the old one's original rank.
    pub fn attach(&mut self, method: MethodId, role: Role, new: ItemId) {
        let Some(old) = self.target(method, role) else {
            let number = if role == Role::Code { tags::method::CODE } else { tags::method::DEBUG_INFO };
            return self.add_tag(method, number, role, new);
        };
        if self.origin(new) == Item::MADE {
            self.set_origin(new, self.origin(old));
        }
        self.retarget(method, role, new);
    }

    fn add_tag(&mut self, method: MethodId, number: u8, role: Role, target: ItemId) {
        let mut definition = self.member_definition(method);
        definition.tags.push(Tag { number, value: TagValue::Reference(role, target) });
        self.replace(method, &definition.draft());
    }
}
