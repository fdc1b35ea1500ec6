//! The header's indexes of classes, line programs and literal arrays.

use super::share::Homes;
use crate::error::{Error, Result};
use crate::format::{Kind, Role, text};
use crate::graph::{Graph, ItemId, PerItem};
use crate::sort;

pub struct Indexes {
    /// The classes, the line programs and the literal arrays.
    pub lists: [Vec<ItemId>; 3],
    /// Where each line program and literal array stands in its list.
    pub positions: PerItem<u32>,
}

impl Indexes {
    /// `items` is everything but code and members, in file order.
    pub fn new(graph: &Graph, items: &[Vec<ItemId>], homes: &Homes) -> Result<Self> {
        let (mut classes, mut programs, mut literals) = (Vec::new(), Vec::new(), Vec::new());
        for &id in items.iter().flatten() {
            match homes.placed_kind(id) {
                Some(Kind::Class | Kind::ForeignClass) => classes.push((graph.text(id), id)),
                Some(Kind::LineProgram) => programs.push(id),
                Some(Kind::Literal | Kind::ModuleRecord | Kind::LazyFlags) if graph.format.lists_literals() => {
                    literals.push(id)
                }
                _ => {}
            }
        }
        if classes.iter().all(|(name, _)| name.is_ascii()) {
            classes.sort_unstable();
        } else {
            classes.sort_by(|a, b| text::compare(a.0, b.0));
        }

        let mut uses = graph.per_item(0);
        let program_edges = homes.placed_of(Kind::DebugInfo).filter_map(|debug| graph.edges(debug).last());
        program_edges.for_each(|edge| uses[homes.of(edge.target)] += 1);
        if !graph.format.is_dynamic() {
            let constants = homes.placed_of(Kind::Code).flat_map(|code| graph.targets(code, Role::ConstantOperand));
            constants.for_each(|literal| uses[homes.of(literal)] = 1);
        }
        if let Some(&literal) = literals.iter().filter(|&&id| uses[id] > 0).nth(1 << 16) {
            let error = Error::new("code names more than 65536 literal arrays", "link fewer inputs");
            return Err(graph.locate(literal, error));
        }
        // A program's position is LEB128 and a literal's has 16 bits, so the most used come first.
        [&mut programs, &mut literals].into_iter().for_each(|list| sort::by_key(list, |id| u32::MAX - uses[id]));
        let mut positions = uses;
        for list in [&programs, &literals] {
            (0..).zip(list).for_each(|(position, &id)| positions[id] = position);
        }
        homes.guests().for_each(|(guest, home)| positions[guest] = positions[home]);
        Ok(Self { lists: [classes.into_iter().map(|(_, id)| id).collect(), programs, literals], positions })
    }
}
