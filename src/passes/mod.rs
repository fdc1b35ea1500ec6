//! Passes that rewrite the graph before it is laid out: inline, fold, outline, and then debug info.

mod fold;
mod inline;
mod lines;
pub mod marker;
mod options;
mod outline;
mod patterns;
mod report;
mod scales;
mod start_up;
#[cfg(test)]
mod tests;

pub use lines::TakenLines;
pub use options::{DebugMode, Options};
pub use report::{Report, Saving};
use scales::{Checkpoint, Scales};
use start_up::StartUp;

use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::layout::Plan;
use crate::profile::Marks;
use crate::retrace::Section;
use crate::startup::Reads;

/// What the crate exports from here.
pub mod api {
    pub use super::inline::{
        Assumption as InlineAssumption, Decision as InlineDecision, Kind as InlineKind, Options as InlineOptions,
        Reason as InlineRefusal, Report as InlineReport,
    };
    pub use super::{DebugMode, Options as PassOptions, Report as PassReport};
    pub use crate::retrace::{RetraceMap, Retraced, Section as RetraceSection};
}

/// Called after each pass with its name, to time it and to dump the graph.
pub type AfterPass<'a> = &'a mut dyn FnMut(&'static str, &Graph) -> Result<()>;

/// What the passes did.
#[derive(Default)]
pub struct Rewritten {
    pub report: Report,
    /// There if stack traces may have changed.
    pub section: Option<Section>,
    /// The graph's layout, if weighing it has left one that still holds.
    pub layout: Option<(Plan, Reads)>,
}

/// `taken` serves all the `.abc` files of one job.
pub fn run(
    graph: &mut Graph,
    marks: &Marks,
    options: &crate::Options,
    taken: &mut TakenLines,
    after: AfterPass,
) -> Result<Rewritten> {
    let (layout, options) = (options.layout, &options.passes);
    // The static compiler and ark_link share equal code too, so there it is no change that needs asking for.
    if !graph.format.is_dynamic() && !options.folds() {
        fold::run(graph);
        after("fold", graph)?;
    }
    if let Some(class) = marker::find(graph) {
        if options.runs_a_pass() {
            let cause = "pandalink has already rewritten its positions, and doing so again would lose its retrace map";
            let error = Error::new(cause, "start from the compiler's output");
            return Err(graph
                .source_of(class)
                .into_iter()
                .fold(error, |error, (source, _)| error.in_file(source.name)));
        }
        return Ok(Rewritten { section: Some(Section::inherited(graph)), ..Rewritten::default() });
    }
    if !options.runs_a_pass() {
        return Ok(Rewritten::default());
    }
    let mut scales = Scales::new(graph, layout, marks)?;
    let input_size: usize = graph.sources.iter().map(|source| source.data.len()).sum();
    let report = Report { saved_by_linking: Some(input_size as i64 - scales.size), ..Report::default() };
    let guards_start_up = options.small && graph.format.is_dynamic();
    let start_up = guards_start_up.then(|| StartUp::new(graph, marks, &mut scales)).transpose()?;
    after("weigh", graph)?;
    let editor = Editor::new(graph);
    let mut passes = Passes { editor, graph, marks, options, taken, after, scales, start_up, report };
    let section = if options.inline.is_on() { passes.all_within_allowance()? } else { passes.all_but_inlining()? };
    let (mut report, mut layout) = (passes.report, passes.scales.into_layout(passes.graph));
    if let Some((start_up, (plan, reads))) = passes.start_up.zip(layout.as_mut()) {
        report.padding = start_up.align(passes.graph, plan, reads)?;
    }
    taken.add(&section);
    Ok(Rewritten { report, section: Some(section), layout })
}

struct Passes<'a, 'data> {
    graph: &'a mut Graph<'data>,
    editor: Editor,
    marks: &'a Marks,
    options: &'a Options,
    taken: &'a TakenLines,
    after: AfterPass<'a>,
    scales: Scales<'a>,
    start_up: Option<StartUp>,
    report: Report,
}

impl<'data> Passes<'_, 'data> {
    /// Starts again with less inlining for as long as the output grows by more than is allowed.
    fn all_within_allowance(&mut self) -> Result<Section> {
        let (start, report) = ((Checkpoint::new(self.graph, &self.editor), self.scales.size), self.report.clone());
        let pages = self.scales.pages(self.graph)?;
        let mut allowance = inline::Allowance::new(&self.options.inline, self.marks, self.scales.size, pages);
        loop {
            let details = inline::run(self.graph, &mut self.editor, self.marks, self.options, allowance.budget());
            if details.rewritten_methods > 0 {
                marker::ensure(self.graph);
            }
            // With no other pass to tell it from, it is weighed once, with its lines.
            let is_alone =
                !self.options.folds() && !self.options.outlines() && self.options.debug_mode() == DebugMode::Keep;
            let saving =
                if is_alone { Saving { bytes_saved: 0, details } } else { self.scales.weigh(self.graph, details)? };
            self.report.inline = Some(saving);
            (self.after)("inline", self.graph)?;
            // What other passes do to the pages is not held against it, so too many are known before those run.
            if is_alone || allowance.allows_pages(self.scales.pages(self.graph)?) {
                let section = self.all_but_inlining()?;
                if (!is_alone || allowance.allows_pages(self.scales.pages(self.graph)?))
                    && allowance.allows_size(self.scales.size)
                {
                    return Ok(section);
                }
            }
            allowance.tighten();
            self.go_back(&start);
            self.report = report.clone();
        }
    }

    fn all_but_inlining(&mut self) -> Result<Section> {
        self.fold()?;
        self.outline_and_number(self.options.debug_mode())
    }

    fn fold(&mut self) -> Result<()> {
        if self.options.folds() {
            let details = fold::run(self.graph);
            self.report.fold_code = Some(self.scales.weigh(self.graph, details)?);
            (self.after)("fold", self.graph)?;
        }
        Ok(())
    }

    /// What outlining saves depends on what becomes of debug info, so the two are taken back together.
    fn outline_and_number(&mut self, mode: DebugMode) -> Result<Section> {
        if mode == DebugMode::Keep && self.options.outlines() {
            self.weigh_inlined_lines()?;
        }
        let start = (Checkpoint::new(self.graph, &self.editor), self.scales.size);
        let mut section = None;
        if self.options.outlines() {
            let details = outline::run(self.graph, &mut self.editor, self.marks, self.options, mode);
            if mode == DebugMode::Keep {
                section = Some(self.number(mode)?.0);
            }
            let mut saving = self.scales.weigh(self.graph, details)?;
            if saving.bytes_saved < 0 {
                self.go_back(&start);
                (section, saving.bytes_saved, saving.details.helpers, saving.details.calls) = (None, 0, 0, 0);
            }
            self.report.outline = Some(saving);
            (self.after)("outline", self.graph)?;
        }
        if let Some(section) = section {
            return Ok(section);
        }
        let (section, details) = self.number(mode)?;
        if mode != DebugMode::Keep {
            // A static file may be stripped and linked again and again, as with ark_link. No map is lost by that.
            if mode == DebugMode::Pc || self.graph.format.is_dynamic() {
                marker::ensure(self.graph);
            }
            let saving = self.scales.weigh(self.graph, details)?;
            if saving.bytes_saved < 0 {
                self.go_back(&start);
                self.report.debug_info = Some(Saving::default());
                return self.outline_and_number(DebugMode::Keep);
            }
            self.report.debug_info = Some(saving);
        } else if let Some(inline) = &mut self.report.inline {
            inline.bytes_saved += self.scales.weigh(self.graph, ())?.bytes_saved;
        }
        (self.after)("debug info", self.graph)?;
        Ok(section)
    }

    /// Charges inlining for the lines that it will need. Otherwise outlining would seem to add them.
    fn weigh_inlined_lines(&mut self) -> Result<()> {
        if self.report.inline.as_ref().is_some_and(|inline| inline.details.rewritten_methods > 0) {
            let checkpoint = Checkpoint::new(self.graph, &self.editor);
            self.number(DebugMode::Keep)?;
            let saved = self.scales.weigh(self.graph, ())?.bytes_saved;
            self.report.inline.iter_mut().for_each(|inline| inline.bytes_saved += saved);
            self.go_back(&(checkpoint, self.scales.size));
        }
        Ok(())
    }

    fn number(&mut self, mode: DebugMode) -> Result<(Section, lines::Report)> {
        let untagged = self.start_up.as_ref().map(|start_up| start_up.classes_without_room(self.graph, self.marks));
        lines::run(self.graph, &self.editor.origins, mode, self.options, self.taken, &untagged.unwrap_or_default())
    }

    fn go_back(&mut self, (checkpoint, size): &(Checkpoint, i64)) {
        checkpoint.restore(self.graph, &mut self.editor);
        self.scales.reset(*size);
    }
}
