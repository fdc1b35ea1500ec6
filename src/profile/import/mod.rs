//! Makes a profile of what devices and VMs record.

mod ap;
mod bytecode;
mod cpu;
mod modules;
mod reports;
mod stamp;
mod until;

use std::borrow::Cow;
use std::fmt;

use bumpalo_herd::Herd;

pub use until::Until;

use self::bytecode::Bytecode;
use super::{LineKind, MAX_TEXT, Profile, names};
use crate::error::{Error, Result};
use crate::format::header::MAGIC;
use crate::format::known::MODULE_BODY;
use crate::graph::{Graph, MethodId};
use crate::input::Input;
use crate::instrument::Call;
use crate::summary::grouped;

/// What is taken from recordings.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[non_exhaustive]
pub struct Options {
    /// End start-up at a method's first call (NAME or RECORD::NAME), after a time (800ms, 2s), or at a time of day
    #[arg(long, value_name = "METHOD|TIME")]
    pub until: Option<Until>,
    /// Leave out what only workers ran, which otherwise follows what the main thread ran
    #[arg(long)]
    pub no_workers: bool,
}

/// A profile made of recordings. It displays as a summary.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// Its `code_item` lines.
    #[serde(skip)]
    pub profile: Profile,
    /// How many methods it names.
    pub methods: usize,
    /// How many launches the recordings held.
    pub launches: usize,
    /// How many worker threads those had.
    pub workers: usize,
    /// Gaps in logs, and what was left out, each after the name of its file.
    pub warnings: Vec<String>,
}

/// A method's first call.
struct Event<'a> {
    record: &'a [u8],
    method: Cow<'a, [u8]>,
    /// In milliseconds, from any start that the threads of a launch share.
    time: Option<f64>,
    /// The time of day on the log's line, in milliseconds.
    clock: Option<f64>,
}

impl<'a> Event<'a> {
    fn new(record: &'a [u8], method: &'a [u8]) -> Self {
        Self { record, method: names::method_key(method), time: None, clock: None }
    }

    fn of(graph: &Graph<'a>, method: MethodId) -> Self {
        Self::new(graph.record_name(graph.owner(method)), graph.name(method))
    }
}

/// What one thread ran.
#[derive(Default)]
struct Thread<'a> {
    /// Equal for the threads of one launch.
    launch: u64,
    is_worker: bool,
    /// Whether the order of the events says nothing about time.
    is_unordered: bool,
    events: Vec<Event<'a>>,
}

/// The VM calls a file that is not merged `_GLOBAL::func_main_0`.
fn record_of_entry(entry: &[u8]) -> &[u8] {
    entry.strip_suffix(MODULE_BODY.as_bytes()).and_then(|rest| rest.strip_suffix(b"::")).unwrap_or(entry)
}

#[derive(Clone, Copy)]
pub(super) enum TextKind {
    Reports,
    CpuProfile,
    LazyImportDump,
    ModuleTrace,
}

impl TextKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Reports => "the log of an instrumented app",
            Self::CpuProfile => "a .cpuprofile",
            Self::LazyImportDump => "a lazy-import dump",
            Self::ModuleTrace => "a module trace",
        }
    }
}

/// A log that holds several kinds counts as the one that says most.
pub(super) fn text_kind(text: &str) -> Option<TextKind> {
    if memchr::memmem::find_iter(text.as_bytes(), Call::MARK).any(|at| Call::starts(&text[at..])) {
        Some(TextKind::Reports)
    } else if text.trim_start().starts_with('{') && text.contains("\"nodes\"") {
        Some(TextKind::CpuProfile)
    } else if text.contains(modules::HILOG_MARK) || text.contains(modules::HITRACE_MARK) {
        Some(TextKind::ModuleTrace)
    } else {
        crate::text_file::lines(text).find_map(|(_, line)| modules::dump_row(line)).map(|_| TextKind::LazyImportDump)
    }
}

/// Makes one profile of `recordings`: logs of an instrumented app, `.ap` and `.cpuprofile` files, lazy-import dumps
/// and module traces. Their launches are combined as by [`Profile::merge`].
///
/// `bytecode` holds the app's `.abc` files. Logs and `.cpuprofile` files need them; from the other kinds, they filter
/// out what belongs to other code.
///
/// ```
/// use pandalink::{ImportOptions, Input, import_profile};
///
/// let dump = Input::from_bytes("dump.txt", b"used file 1: demo/main, cost time: 0.5ms".to_vec());
/// let imported = import_profile(&[dump], &[], &ImportOptions::default())?;
/// assert_eq!(imported.profile.to_string(), "code_item:demo/main::func_main_0\n");
/// # Ok::<(), pandalink::Error>(())
/// ```
pub fn import(recordings: &[Input], bytecode: &[Input], options: &Options) -> Result<Imported> {
    let arena = Herd::new();
    let bytecode = Bytecode::read(bytecode, &arena)?;
    let (mut imported, mut launches) = (Imported::default(), Vec::new());
    for recording in recordings {
        let (mut warnings, bytes) = (Vec::new(), recording.bytes());
        let text;
        let threads = if bytes.starts_with(MAGIC) {
            ap::read(bytes).and_then(|thread| bytecode.keep_known(vec![thread], &mut warnings))
        } else {
            // Other programs' lines may hold any bytes, so those that are not text are no error.
            text = encoding_rs::UTF_8.decode(bytes).0;
            read_text(&text, &bytecode, &mut warnings)
        };
        let found = threads.and_then(|threads| imported.launches(threads, options, &mut warnings));
        launches.extend(found.map_err(|error| error.in_file(recording.name()))?);
        imported.warnings.extend(warnings.iter().map(|warning| format!("{}: {warning}", recording.name())));
    }
    imported.launches = launches.len();
    let profile = <[_; 1]>::try_from(launches).map_or_else(|launches| Profile::merge(&launches), |[only]| only);
    Ok(Imported { methods: profile.len(), profile, ..imported })
}

fn read_text<'a, 'data: 'a>(
    text: &'a str,
    bytecode: &Bytecode<'data>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Thread<'a>>> {
    match text_kind(text) {
        Some(kind @ (TextKind::Reports | TextKind::CpuProfile)) if bytecode.graphs.is_empty() => Err(Error::new(
            format_args!("{} does not hold the methods' full names", kind.name()),
            "name the bytecode that ran with --abc",
        )),
        Some(TextKind::Reports) => reports::read(text, bytecode, warnings),
        Some(TextKind::CpuProfile) => Ok(vec![cpu::read(text, &bytecode.graphs, warnings)?]),
        Some(TextKind::LazyImportDump) => bytecode.keep_known(modules::read_dump(text), warnings),
        Some(TextKind::ModuleTrace) => bytecode.keep_known(modules::read_trace(text), warnings),
        None if Profile::parse("", text).is_ok_and(|profile| !profile.is_empty()) => {
            Err(Error::new("this is a profile already", "combine profiles with `pandalink profile merge`"))
        }
        None => Err(Error::new(
            "this holds no report of an instrumented app and no module trace, and is no .ap file, .cpuprofile or \
             lazy-import dump",
            "if it is a log, check that the instrumented build ran, and unpack it if it is compressed",
        )),
    }
}

impl Imported {
    /// One profile for each launch.
    fn launches(
        &mut self,
        mut threads: Vec<Thread>,
        options: &Options,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Profile>> {
        threads.retain(|thread| !thread.events.is_empty());
        let events = threads.iter().flat_map(|thread| &thread.events);
        if events.map(|event| event.record.len() + event.method.len()).sum::<usize>() > MAX_TEXT {
            return Err(Error::new("its names take more than 512 MiB", "import fewer launches at a time"));
        }
        threads.sort_by_key(|thread| (thread.launch, thread.is_worker));
        let (mut profiles, mut unended, mut unwritable) = (Vec::new(), 0, 0);
        for launch in threads.chunk_by_mut(|a, b| a.launch == b.launch) {
            // In the FA model, an app's own code does not run on its process's first thread.
            launch[0].is_worker = false;
            unended += usize::from(!options.until.as_ref().map_or(Ok(true), |until| until.cut(launch))?);
            self.workers += launch.iter().filter(|thread| thread.is_worker).count();
            let mut profile = Profile::default();
            let wanted = launch.iter().filter(|thread| !(thread.is_worker && options.no_workers));
            for event in wanted.flat_map(|thread| &thread.events) {
                if names::fits_before_colons(event.record) && names::fits_a_line(&event.method) {
                    profile.add(LineKind::Code, event.record, &event.method, profile.len() as u32 + 1);
                } else {
                    unwritable += 1;
                }
            }
            profiles.push(profile);
        }
        match &options.until {
            Some(until) if unended > 0 && unended == profiles.len() => return Err(until.never_reached()),
            _ if unended > 0 => warnings.push(format!("kept all of {unended} launches that never reached --until")),
            _ => {}
        }
        if unwritable > 0 {
            warnings.push(format!("left out {unwritable} methods whose names a line cannot hold"));
        }
        profiles.retain(|profile| !profile.is_empty());
        if profiles.is_empty() {
            return Err(Error::new("it names no method of the app", "record again, and check --abc and --until"));
        }
        Ok(profiles)
    }
}

impl fmt::Display for Imported {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.launches == 1 { "" } else { "es" };
        write!(out, "{} methods from {} launch{plural}", grouped(self.methods as u64), self.launches)?;
        match self.workers {
            0 => writeln!(out),
            1 => writeln!(out, " with 1 worker"),
            workers => writeln!(out, " with {workers} workers"),
        }
    }
}
