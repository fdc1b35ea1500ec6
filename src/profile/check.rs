//! Tells how well a profile still fits a build, and what became of the lines that do not.

use std::fmt;

use bumpalo_herd::Herd;
use foldhash::HashMap;
use rayon::prelude::*;

use super::coverage::Fit;
use super::lookalikes::Lookalikes;
use super::{Coverage, Profile, Report, Requirements};
use crate::error::Result;
use crate::format::text;
use crate::graph::Graph;
use crate::input::Input;
use crate::link::read_all;

/// How well a profile fits a build. It displays as a list of the stale lines, then the counts.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The counts.
    #[serde(flatten)]
    pub report: Report,
    /// The lines that do not match exactly, in order.
    pub stale: Vec<StaleLine>,
    #[serde(skip)]
    name: String,
}

/// A line that names nothing in the build as it stands.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct StaleLine {
    /// The profile that holds it.
    pub file: String,
    /// Its number there, from 1.
    pub line: u32,
    /// The line itself.
    pub text: String,
    /// Whether a link finds the item all the same, under the first of `likely`.
    pub matched: bool,
    /// What it is probably called now, best first.
    pub likely: Vec<String>,
}

impl Profile {
    /// Matches the profile against `.abc` files, as linking each of them would.
    pub fn check(&self, inputs: &[Input]) -> Result<Check> {
        let arena = Herd::new();
        let mut graphs = read_all(inputs, &arena)?;
        graphs.par_iter_mut().for_each(Graph::index_strings);
        let marks: Vec<_> = graphs.par_iter().map(|graph| self.mark(graph)).collect();
        let (mut coverage, mut renamed) = (Coverage::new(self), HashMap::default());
        for (graph, marks) in graphs.iter().zip(&marks) {
            coverage.add(marks);
            renamed.extend(marks.inexact.iter().map(|&(line, id)| (line, (graph, id))));
        }
        let lookalikes = coverage.fits.contains(&Fit::None).then(|| Lookalikes::new(self, &graphs, &marks));
        let describe = |(position, (line, &fit)): (usize, (&super::Line, _))| {
            let position = position as u32;
            let likely = match fit {
                Fit::Exact => return None,
                Fit::Inexact => Vec::from_iter(renamed.get(&position).map(|&(graph, id)| graph.label(id))),
                Fit::None => lookalikes.as_ref()?.of(line),
            };
            let file = self.files[..self.files.partition_point(|file| file.1 <= position)].last();
            let file = file.map_or_else(|| self.name(), |file| file.0.clone());
            Some(StaleLine { file, line: line.number, text: self.spell(line), matched: fit != Fit::None, likely })
        };
        let stale = self.lines.par_iter().zip(&coverage.fits).enumerate().filter_map(describe).collect();
        Ok(Check { report: coverage.report(), stale, name: self.name() })
    }
}

impl Check {
    /// Fails where a link with these requirements would.
    pub fn judge(&self, requirements: &Requirements) -> Result<()> {
        self.report.meets(requirements).map_err(|error| error.in_file(&self.name))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for stale in &self.stale {
            write!(out, "{}:{}: {}: ", stale.file, stale.line, text::show(stale.text.as_bytes()))?;
            match (stale.matched, stale.likely.join(" or ")) {
                (true, name) => writeln!(out, "matched as {name}"),
                (false, names) if names.is_empty() => writeln!(out, "not found"),
                (false, names) => writeln!(out, "not found; perhaps {names}"),
            }?;
        }
        write!(out, "{}: {} stale\n{}", self.name, self.stale.len(), self.report)
    }
}
