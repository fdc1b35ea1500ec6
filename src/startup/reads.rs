//! When each item is first read, for a given profile.

use super::{Read, Run, walk};
use crate::format::Role;
use crate::graph::{Graph, ItemId, MethodId, Need, PerItem};
use crate::prefetch;
use crate::profile::Marks;

/// When an item is first read. Earlier is less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub u32);

impl Moment {
    /// Only in the VM's walk at a first launch.
    pub const WALK: Self = Self(u32::MAX - 2);
    /// Only if start-up code builds an `Error`.
    pub const TRACE: Self = Self(u32::MAX - 1);
    pub const NEVER: Self = Self(u32::MAX);

    /// The position of the profile line that makes running code read the item.
    #[inline]
    pub fn line(self) -> Option<u32> {
        (self < Self::WALK).then_some(self.0)
    }
}

impl PerItem<Moment> {
    #[inline]
    pub fn warm(&mut self, id: ItemId, moment: Moment) {
        self[id] = self[id].min(moment);
    }
}

/// Which launches read something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Launch {
    First,
    Every,
}

/// What the VM reads if exactly the profile's methods run.
pub struct Reads {
    pub launches: PerItem<Option<Launch>>,
    /// The methods that run, in order, without those that share an earlier one's code.
    pub callees: Vec<ItemId>,
}

impl Reads {
    pub fn new(graph: &Graph, marks: &Marks) -> Self {
        Self::with_moments(graph, &Vec::from_iter(marks.methods(graph))).0
    }

    /// `called` is the profile's methods, in order, each with its line.
    pub fn with_moments(graph: &Graph, called: &[(u32, MethodId)]) -> (Self, PerItem<Moment>) {
        let (mut moments, mut callees) = (graph.per_item(Moment::NEVER), Vec::new());
        walk(graph, |read| {
            if let Read::Item(id) | Read::Head(id) = read {
                moments[id] = Moment::WALK;
            }
        });
        let mut run = Run::new(graph);
        prefetch::all(&moments.0);
        for ((line, method), _) in
            graph.targets_ahead(called, |(_, method)| method.0, (Role::Code, Need::Edges), |_| ())
        {
            run.call(method, &mut |read| match read {
                Read::Item(id) | Read::Head(id) => moments.warm(id, Moment(line)),
                Read::Slots(method) => callees.push(method),
            });
        }
        let launch = |&moment: &Moment| {
            (moment <= Moment::WALK).then_some(if moment == Moment::WALK { Launch::First } else { Launch::Every })
        };
        (Self { launches: PerItem(moments.0.iter().map(launch).collect()), callees }, moments)
    }
}
