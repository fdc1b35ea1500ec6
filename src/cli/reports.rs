//! The commands that show what a file holds.

use std::ffi::OsStr;
use std::fmt::{self, Formatter};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use bumpalo_herd::Herd;

use crate::dump::{self, Listing};
use crate::error::{Error, Result};
use crate::output::Staged;
use crate::report::Look;
use crate::{DiffOptions, Input, InspectOptions, Profile, input};

const INSPECT_EXAMPLES: &str = "\
Examples:
  pandalink inspect app.abc --by module                 Find what makes a file big
  pandalink inspect app.hap --profile hot.txt           See what start-up reads
  pandalink inspect app.abc --why deposit               Trace a method or a string
  pandalink inspect app.abc --html map.html             Draw the pages and a treemap";

const DIFF_EXAMPLES: &str = "\
Examples:
  pandalink diff old.abc new.abc --max-growth 2%
  pandalink diff old.hap new.hap --profile hot.txt --max-pages later=400

A difference is no failure: the status is 1 only if a budget is exceeded or an input is refused.";

const DUMP_EXAMPLES: &str = "\
Examples:
  pandalink dump app.abc --filter 'demo/account::*'
  pandalink dump app.abc --no-offsets > app.txt";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show where a file's bytes go, and what start-up reads
    #[command(after_help = INSPECT_EXAMPLES)]
    Inspect {
        /// Bytecode, or a package or archive that holds some; @FILE names a list of inputs
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        options: InspectOptions,
        #[command(flatten)]
        common: Common,
    },
    /// Compare two builds by name and meaning, and check budgets
    #[command(after_help = DIFF_EXAMPLES)]
    Diff {
        /// The earlier build: bytecode, a package or an archive, or @FILE for a list of those
        old: PathBuf,
        /// The later build
        new: PathBuf,
        #[command(flatten)]
        options: DiffOptions,
        #[command(flatten)]
        common: Common,
    },
    /// List a file's items, with disassembly
    #[command(after_help = DUMP_EXAMPLES)]
    Dump {
        /// Bytecode, or a package or archive that holds some; @FILE names a list of inputs
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        options: dump::Options,
    },
}

/// What `inspect` and `diff` both take.
#[derive(clap::Args)]
#[group(skip)]
pub struct Common {
    /// A start-up profile; several are read as one, in order
    #[arg(long = "profile", value_name = "FILE")]
    profiles: Vec<PathBuf>,
    /// How many rows a table shows before it sums up the rest; 0 shows all
    #[arg(long, value_name = "N", default_value_t = Look::TOP)]
    top: usize,
    /// Print the whole report as JSON, in place of the tables
    #[arg(long)]
    json: bool,
    /// Also write a page with a map of the file's pages, a treemap and search; it needs no network
    #[arg(long = "html", value_name = "FILE")]
    page: Option<PathBuf>,
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Inspect { files, mut options, common } => {
            let inputs = open(&files)?;
            (options.profile, options.html) = (common.profile()?, common.page.is_some());
            let inspection = crate::inspect(&inputs, &options)?;
            common.deliver(&inspection, inspection.html.as_deref(), |out, look| inspection.write(out, look))?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Diff { old, new, mut options, common } => {
            let (old, new) = (open(&[old])?, open(&[new])?);
            (options.profile, options.html) = (common.profile()?, common.page.is_some());
            let difference = crate::diff(&old, &new, &options)?;
            common.deliver(&difference, difference.html.as_deref(), |out, look| difference.write(out, look))?;
            let exceeded = difference.budgets.iter().filter(|budget| budget.exceeded);
            exceeded.for_each(|budget| super::note(format_args!("error: {budget}\n")));
            Ok(super::status(difference.passed()))
        }
        Command::Dump { files, options } => {
            let (inputs, arena) = (open(&files)?, Herd::new());
            let listing = Listing::new(&inputs, &options, &arena)?;
            super::print(|out| listing.write(out)).map(|()| ExitCode::SUCCESS)
        }
    }
}

fn open(arguments: &[PathBuf]) -> Result<Vec<Input>> {
    input::open_all(&input::expand_lists(arguments)?)
}

/// `--html` takes a value, so `inspect --html a.abc b.abc` would otherwise destroy an input.
fn check_page(path: &Path) -> Result<()> {
    let is_page = |ending: &OsStr| ["html", "htm"].iter().any(|known| ending.eq_ignore_ascii_case(known));
    if path.extension().is_some_and(is_page) || !fs::metadata(path).is_ok_and(|old| old.is_file() && old.len() > 0) {
        return Ok(());
    }
    Err(Error::new("the page would replace this file", "give --html a name that ends in .html").in_file(path.display()))
}

impl Common {
    fn profile(&self) -> Result<Option<Profile>> {
        (!self.profiles.is_empty()).then(|| Profile::load(&self.profiles)).transpose()
    }

    fn deliver(
        &self,
        report: &impl serde::Serialize,
        html: Option<&str>,
        tables: impl Fn(&mut Formatter, Look) -> fmt::Result,
    ) -> Result<()> {
        if let Some((path, html)) = self.page.as_ref().zip(html) {
            check_page(path)?;
            Staged::with_text(path, &[html])?.commit()?;
        }
        if self.json {
            return super::print_json(report);
        }
        let stdout = std::io::stdout();
        let look = Look {
            width: terminal_size::terminal_size_of(&stdout).map(|(width, _)| width.0.into()),
            colour: matches!(AutoStream::choice(&stdout), ColorChoice::Always | ColorChoice::AlwaysAnsi),
            top: if self.top == 0 { usize::MAX } else { self.top },
        };
        super::print(|out| write!(out, "{}", fmt::from_fn(|out| tables(out, look))))
    }
}
