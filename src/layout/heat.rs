//! How early each item is needed, for the purpose of placing it.

use super::Layout;
use super::share::Homes;
use crate::format::{Kind, Role};
use crate::graph::{ClassId, Graph, MethodId, Need, PerItem};
use crate::profile::Marks;
use crate::startup::{Moment, Read, Reads, Run};

pub struct Heat {
    pub read: PerItem<Moment>,
    /// When each hot method runs, in that order. It is later than its definition reads it.
    pub called: Vec<(u32, MethodId)>,
}

impl Heat {
    /// Under `ranked`, only what the profile lists is hot. Under `startup`, so is what that makes the VM read, which
    /// is returned too.
    pub fn new(graph: &Graph, layout: Layout, marks: &Marks) -> (Self, Reads) {
        let called: Vec<_> = marks.methods(graph).collect();
        let (reads, mut read) = Reads::with_moments(graph, &called);
        if layout == Layout::Ranked {
            read.0.fill(Moment::NEVER);
        }
        let mut heat = Self { read, called };
        marks.hot.iter().for_each(|&(line, id)| heat.read.warm(id, Moment(line)));
        if layout == Layout::Startup {
            heat.spread(graph, marks);
        }
        (heat, reads)
    }

    fn spread(&mut self, graph: &Graph, marks: &Marks) {
        let mut run = Run::new(graph);
        let hot = graph.ahead(&marks.hot, |(_, id)| id, Need::Nothing);
        let classes: Vec<_> = hot.filter(|(_, id)| graph.kind(*id) == Kind::Class).collect();
        for ((line, class), _) in graph.targets_ahead(&classes, |(_, class)| class, (Role::Field, Need::Edges), |_| ())
        {
            run.load(ClassId(class), &mut |read| {
                if let Read::Item(id) | Read::Head(id) = read {
                    self.read.warm(id, Moment(line));
                }
            });
        }
        for &class in &graph.classes {
            graph.members(class).for_each(|member| self.read.warm(class.0, self.read[member]));
        }
        let debug_infos =
            graph.targets_ahead(&self.called, |(_, method)| method.0, (Role::DebugInfo, Need::Edges), |_| ());
        for debug in debug_infos.filter_map(|(_, debug)| debug) {
            if self.read[debug] == Moment::NEVER {
                self.read[debug] = Moment::TRACE;
                graph.edges(debug).iter().for_each(|edge| self.read.warm(edge.target, Moment::TRACE));
            }
        }
    }

    /// Shared bytes are read as early as any of the items that lie on them.
    pub fn pass_to_homes(&mut self, homes: &Homes) {
        homes.guests().for_each(|(guest, home)| self.read.warm(home, self.read[guest]));
    }
}
