//! Lays graphs end to end.

use super::{ClassId, Edge, Graph, ItemId, Source};
use crate::format::tags::PRIMITIVES;

impl<'data> Graph<'data> {
    /// One graph with the items, classes and sources of all, in order. Nothing is unified.
    pub fn concatenate(mut graphs: Vec<Self>) -> Self {
        const SHARED: usize = PRIMITIVES.len();
        if graphs.len() == 1 {
            return graphs.remove(0);
        }
        let mut joined = Self::new(graphs[0].format, graphs[0].arena);
        joined.items.reserve(graphs.iter().map(|graph| graph.items.len()).sum());
        // Edges may lie in any order, so the most numerous stay where they are.
        let edge_total: usize = graphs.iter().map(|graph| graph.edges.len()).sum();
        let largest = (0..graphs.len()).max_by_key(|&number| graphs[number].edges.len()).expect("there is a graph");
        let (mut item_parts, mut edge_parts) = (Vec::new(), Vec::new());
        let (mut item_count, mut edge_count) = (SHARED, graphs[largest].edges.len());
        for (number, graph) in graphs.into_iter().enumerate() {
            let shift = (item_count - SHARED) as u32;
            let moved_id = move |id: ItemId| if id.index() < SHARED { id } else { ItemId(id.0 + shift) };
            let moved_place = joined.store.append(&graph.store);
            joined.classes.extend(graph.classes.iter().map(|class| ClassId(moved_id(class.0))));
            let moved_source = |source: Source<'data>| Source { start: moved_place(source.start), ..source };
            joined.sources.extend(graph.sources.into_iter().map(moved_source));
            let first_edge = if number == largest { 0 } else { edge_count };
            item_count += graph.items.len() - SHARED;
            edge_count += if number == largest { 0 } else { graph.edges.len() };
            item_parts.push(graph.items.into_iter().skip(SHARED).map(move |mut item| {
                item.place = moved_place(item.place);
                item.after_edges(first_edge)
            }));
            edge_parts.push((graph.edges, move |edge: Edge| edge.to(moved_id(edge.target))));
        }
        let join_edges = || {
            let (mut edges, moved) = edge_parts.remove(largest);
            edges.iter_mut().for_each(|edge| *edge = moved(*edge));
            edges.reserve_exact(edge_total - edges.len());
            edge_parts.into_iter().for_each(|(part, moved)| edges.extend(part.into_iter().map(moved)));
            edges
        };
        (joined.edges, ()) =
            rayon::join(join_edges, || item_parts.into_iter().for_each(|part| joined.items.extend(part)));
        joined
    }
}
