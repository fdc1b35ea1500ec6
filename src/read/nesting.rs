//! Refuses literal arrays and annotations that contain themselves, or that nest without reason. The VM would
//! recurse through them. The type data of old compilers is cyclic by design, and the VM does not read it.

use crate::error::{DAMAGED, Error, Result};
use crate::format::{Kind, Role};
use crate::graph::{Graph, ItemId};

const MAX_DEPTH: u16 = 1000;
const SHALLOW: u16 = 4;
/// In place of the depth of an item that is being measured.
const OPEN: u16 = u16::MAX;

pub fn can_nest(kind: Kind) -> bool {
    matches!(kind, Kind::Literal | Kind::Annotation | Kind::ArrayValue)
}

pub fn check(graph: &Graph) -> Result<()> {
    let is_type_data = |role, id| {
        role == Role::TypeSummary || (role == Role::Annotation && graph.text(graph.owner(id)) == b"L_ESTypeAnnotation;")
    };
    let contents = |id: ItemId| {
        let edges = graph.edges(id).iter().filter(|edge| can_nest(edge.target_kind()));
        edges.filter(|edge| !is_type_data(edge.role(), edge.target)).map(|edge| edge.target)
    };
    // Most files nest only once or twice, which is quick to see.
    let mut deep: Vec<_> = graph.ids().filter(|&id| can_nest(graph.kind(id))).collect();
    let mut depths = graph.per_item(0);
    for depth in 0..SHALLOW {
        deep.retain(|&id| contents(id).any(|inner| depths[inner] >= depth));
        deep.iter().for_each(|&id| depths[id] = depth + 1);
    }
    if deep.is_empty() {
        return Ok(());
    }
    let refuse = |id, fault: &str| {
        let cause = format!("a {} {fault}", graph.kind(id).name());
        Err(Error::new(cause, DAMAGED).at_offset(graph.origin(id) as usize))
    };
    depths.0.fill(0);
    let mut path = Vec::new();
    for holder in graph.ids().filter(|&id| !can_nest(graph.kind(id))) {
        path.push((holder, contents(holder)));
        while let Some((id, rest)) = path.last_mut() {
            match rest.find(|&inner| matches!(depths[inner], 0 | OPEN)) {
                Some(inner) if depths[inner] == OPEN => return refuse(inner, "contains itself"),
                Some(inner) => {
                    depths[inner] = OPEN;
                    path.push((inner, contents(inner)));
                }
                None => {
                    let id = *id;
                    depths[id] = 1 + contents(id).map(|inner| depths[inner]).max().unwrap_or(0);
                    if depths[id] > MAX_DEPTH && id != holder {
                        return refuse(id, &format!("is nested more than {MAX_DEPTH} levels deep"));
                    }
                    path.pop();
                }
            }
        }
    }
    Ok(())
}
