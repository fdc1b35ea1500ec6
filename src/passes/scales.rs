//! Weighs the output between passes, and takes back a pass that made it larger.

use super::Saving;
use crate::edit::{Editor, Origins};
use crate::error::Result;
use crate::format::Role;
use crate::graph::{ClassId, CodeId, Edge, Graph, Item, MethodId};
use crate::layout::{self, Layout, Plan};
use crate::profile::Marks;
use crate::startup::Reads;
use crate::startup::pages::{self, Pages};

pub struct Scales<'a> {
    layout: Layout,
    marks: &'a Marks,
    /// Of the output, when it was last weighed.
    pub size: i64,
    last: Option<(Plan, Reads)>,
    /// The methods to which the last layout gave a copy of their code, for the sake of their index region.
    copies: Vec<(MethodId, CodeId)>,
}

impl<'a> Scales<'a> {
    pub fn new(graph: &mut Graph, layout: Layout, marks: &'a Marks) -> Result<Self> {
        let mut scales = Self { layout, marks, size: 0, last: None, copies: Vec::new() };
        scales.weigh(graph, ())?;
        Ok(scales)
    }

    /// Lays the graph out, which is the one way to learn exactly what has been saved since the last time.
    pub fn weigh<T>(&mut self, graph: &mut Graph, details: T) -> Result<Saving<T>> {
        self.last = None;
        let codes: Vec<_> = graph.code_owners().collect();
        let size = self.last.insert(layout::plan(graph, self.layout, self.marks)?).0.header.file_size.into();
        // The next pass will move the regions' bounds.
        self.copies.clear();
        for (method, code) in codes {
            if let Some(copy) = graph.code_of(method).filter(|&copy| copy != code) {
                self.copies.push((method, copy));
                graph.retarget(method, Role::Code, code);
            }
        }
        Ok(Saving { bytes_saved: std::mem::replace(&mut self.size, size) - size, details })
    }

    /// What start-up reads of the output. The graph must not have changed since it was weighed.
    pub fn pages(&mut self, graph: &mut Graph) -> Result<Pages> {
        if self.last.is_none() {
            self.weigh(graph, ())?;
        }
        let (plan, reads) = self.last.as_ref().expect("it has been weighed");
        let codes: Vec<_> =
            self.copies.iter().filter_map(|&(method, _)| Some((method, graph.code_of(method)?))).collect();
        self.copies.iter().for_each(|&(method, copy)| graph.retarget(method, Role::Code, copy));
        let pages = pages::count_reads(graph, plan, reads);
        codes.into_iter().for_each(|(method, code)| graph.retarget(method, Role::Code, code));
        Ok(pages)
    }

    /// For a graph that has gone back to when it had this size.
    pub fn reset(&mut self, size: i64) {
        (self.size, self.last) = (size, None);
    }

    /// The last layout. The graph must not have changed since.
    pub fn into_layout(self, graph: &mut Graph) -> Option<(Plan, Reads)> {
        let last = self.last?;
        self.copies.into_iter().for_each(|(method, copy)| graph.retarget(method, Role::Code, copy));
        Some(last)
    }
}

/// A state to go back to.
pub struct Checkpoint {
    items: Vec<Item>,
    edges: Vec<Edge>,
    classes: Vec<ClassId>,
    origins: Origins,
}

impl Checkpoint {
    pub fn new(graph: &Graph, editor: &Editor) -> Self {
        let (items, edges, classes) = (graph.items.clone(), graph.edges.clone(), graph.classes.clone());
        Self { items, edges, classes, origins: editor.origins.clone() }
    }

    /// Later items stay, dead, because the string table knows them.
    pub fn restore(&self, graph: &mut Graph, editor: &mut Editor) {
        graph.items[..self.items.len()].clone_from_slice(&self.items);
        graph.edges[..self.edges.len()].copy_from_slice(&self.edges);
        graph.classes.clone_from(&self.classes);
        *editor = Editor::new(graph);
        editor.origins.clone_from(&self.origins);
    }
}
