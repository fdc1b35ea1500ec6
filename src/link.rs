//! The pipeline: read, merge, mark, passes, layout, write.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::PathBuf;

use bumpalo_herd::Herd;
use rayon::prelude::*;

use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::format::InstructionSet;
use crate::graph::Graph;
use crate::graph_dump::{self, Recorder};
use crate::input::Input;
use crate::layout::{self, Layout};
use crate::output::Staged;
use crate::profile::{self, Coverage, Marks, Profile};
use crate::startup::pages::{self, AsRead, Pages};
use crate::summary::Report;
use crate::write::{self, Output};
use crate::{instrument, merge, passes, read, retrace};

/// What a link does. The defaults change nothing that a program or a crash report can observe.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[non_exhaustive]
pub struct Options {
    /// What the app uses at start-up.
    #[arg(skip)]
    pub profile: Option<Profile>,
    /// A start-up profile; several are read as one, in order
    // The command's way to give one: it is read while the inputs are.
    #[arg(id = "profiles", long = "profile", value_name = "FILE")]
    pub(crate) profile_files: Vec<PathBuf>,
    /// How well the profile must fit.
    #[command(flatten)]
    pub requirements: profile::Requirements,
    /// The order of the items in the output
    #[arg(long, value_enum, default_value_t)]
    pub layout: Layout,
    /// How the inputs are joined.
    #[command(flatten)]
    pub merge: merge::Options,
    /// How static inputs are joined.
    #[command(flatten)]
    pub symbols: merge::symbols::Options,
    /// The passes that rewrite code and debug info.
    #[command(flatten)]
    pub passes: passes::Options,
    /// A dump of the item graph after each phase.
    #[command(flatten)]
    pub graph_dump: graph_dump::Options,
    /// Makes every method report its first call, in order to record a profile.
    #[arg(skip)]
    pub instrument: bool,
}

impl Options {
    fn changes_items(&self) -> bool {
        self.instrument || self.merge.first_given().is_some() || self.passes.runs_a_pass()
    }
}

/// One job. It writes one `.abc`, or one for each that a package holds.
pub struct Linker<'a> {
    options: &'a Options,
    profile: Option<Cow<'a, Profile>>,
    /// What the profile matched in each output.
    matched: Vec<Marks>,
    recorder: Recorder,
    taken_lines: passes::TakenLines,
    pub clock: Clock,
}

/// What came of one `.abc`.
pub struct Outcome {
    /// Without what [`Linker::finish`] adds.
    pub report: Report,
    /// There if stack traces may have changed.
    pub retrace: Option<retrace::Section>,
}

impl<'a> Linker<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let (profile, matched) = (options.profile.as_ref().map(Cow::Borrowed), Vec::new());
        let recorder = Recorder::new(&options.graph_dump)?;
        Ok(Self { options, profile, matched, recorder, taken_lines: Default::default(), clock: Clock::start() })
    }

    /// Links the inputs into `out`, which messages call `out_name`.
    pub fn link(&mut self, inputs: &[Input], out: &mut dyn Output, out_name: &str) -> Result<Outcome> {
        let options = self.options;
        let arena = Herd::new();
        let (graphs, loaded) =
            rayon::join(|| read_all_with_hint(inputs, &arena, options.symbols.isa), || self.load_profile());
        let graphs = loaded.and(graphs)?;
        self.clock.lap("read");

        // Most links leave the graph as it was read. Then one model of start-up serves both page counts.
        let stays_as_read = matches!(&graphs[..], [graph] if graph.format.is_dynamic()) && !options.changes_items();
        let pages_before = (!stays_as_read).then(|| self.pages_as_read(&graphs));
        self.clock.lap("count pages");
        self.recorder.inputs(&graphs)?;

        let (mut graph, merged, symbols) = merge::merge_either(graphs, &options.merge, &options.symbols)?;
        self.after("merge", &graph, &Marks::default())?;

        let marks = self.mark(&graph);
        self.after("mark", &graph, &marks)?;

        let mut taken_lines = std::mem::take(&mut self.taken_lines);
        let mut after_pass = |name, graph: &Graph| self.after(name, graph, &marks);
        let instrumented = options.instrument.then(|| instrument::run(&mut graph, &mut after_pass)).transpose()?;
        let rewritten = passes::run(&mut graph, &marks, options, &mut taken_lines, &mut after_pass)?;
        self.taken_lines = taken_lines;

        let (plan, reads) = rewritten.layout.map_or_else(|| layout::plan(&mut graph, options.layout, &marks), Ok)?;
        self.recorder.layout(&graph, &marks, &plan)?;
        self.clock.lap("layout");

        let count_pages = || {
            let as_read = || pages::count_reads(&graph, &AsRead(&graph.sources[0].header), &reads);
            (pages_before.unwrap_or_else(as_read), pages::count_reads(&graph, &plan, &reads))
        };
        let (crc32, (pages_before, pages_after)) = rayon::join(|| write::write(&graph, &plan, out), count_pages);
        let crc32 = crc32.map_err(|error| Error::io("write it", out_name.as_ref(), &error))?;
        self.clock.lap("write");

        self.matched.push(marks);
        let retrace = rewritten.section.map(|section| section.of_output(out_name, crc32));
        let report = Report {
            output: out_name.to_owned(),
            inputs: inputs.len(),
            version: graph.format.version.to_string(),
            layout: options.layout,
            bytes_before: inputs.iter().map(|input| input.bytes().len() as u64).sum(),
            bytes_after: plan.header.file_size.into(),
            regions: plan.header.regions.len(),
            crc32,
            pages_before,
            pages_after,
            merge: merged,
            symbols,
            passes: rewritten.report,
            instrumented,
            ..Report::default()
        };
        Ok(Outcome { report, retrace })
    }

    /// Judges the profile over everything that was linked, and completes the job's report. Returns the graph dump,
    /// if there is one, to be committed with the output.
    pub fn finish(self, report: &mut Report) -> Result<Option<Staged>> {
        if let Some(profile) = &self.profile {
            let mut coverage = Coverage::new(profile);
            self.matched.iter().for_each(|marks| coverage.add(marks));
            report.profile = Some(coverage.judge(&self.options.requirements)?);
        }
        report.phases = self.clock.phases;
        self.recorder.finish()
    }

    fn load_profile(&mut self) -> Result<()> {
        if self.profile.is_none() && !self.options.profile_files.is_empty() {
            self.profile = Some(Cow::Owned(Profile::load(&self.options.profile_files)?));
        }
        Ok(())
    }

    fn mark(&self, graph: &Graph) -> Marks {
        let marks = self.profile.as_ref().map_or_else(Marks::default, |profile| profile.mark(graph));
        if self.options.layout == Layout::Startup { marks.with_implied() } else { marks }
    }

    fn pages_as_read(&self, graphs: &[Graph]) -> Pages {
        // The largest first, so that no thread is left alone with it.
        let mut graphs = Vec::from_iter(graphs);
        graphs.sort_by_key(|graph| Reverse(graph.items.len()));
        let count = |graph: &Graph| pages::count(graph, &AsRead(&graph.sources[0].header), &self.mark(graph));
        graphs.into_par_iter().map(count).reduce(Pages::default, |a, b| a + b)
    }

    fn after(&mut self, phase: &'static str, graph: &Graph, marks: &Marks) -> Result<()> {
        self.recorder.phase(phase, graph, marks)?;
        self.clock.lap(phase);
        Ok(())
    }
}

/// Reads each input into a graph of its own. The first fault in command-line order is the one reported.
pub fn read_all<'data>(inputs: &'data [Input], arena: &'data Herd) -> Result<Vec<Graph<'data>>> {
    read_all_with_hint(inputs, arena, None)
}

pub fn read_all_with_hint<'data>(
    inputs: &'data [Input],
    arena: &'data Herd,
    hint: Option<InstructionSet>,
) -> Result<Vec<Graph<'data>>> {
    if inputs.is_empty() {
        return Err(Error::new("there is no input", "name at least one .abc file"));
    }
    let largest = inputs.iter().max_by_key(|input| input.bytes().len());
    let read = |input: &'data Input| {
        let mut graph = read::read_with_hint(input.name(), input.bytes(), arena, input.isa.or(hint))?;
        // Only the largest has a use for its spare room: the others are merged into it.
        if largest.is_some_and(|largest| !std::ptr::eq(input, largest)) {
            graph.items.shrink_to_fit();
            graph.edges.shrink_to_fit();
        }
        Ok(graph)
    };
    inputs.par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
}
