//! The commands that make and check profiles.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::IsaHint;
use super::link::Job;
use crate::error::Result;
use crate::input::Input;
use crate::output::Staged;
use crate::profile::{self, ImportOptions, Profile, Requirements};
use crate::summary::counted;

const EXAMPLES: &str = "\
Examples:
  pandalink instrument app.abc -o traced.abc                    Make a build that logs first calls
  pandalink profile import run.log --abc app.abc -o hot.txt     Turn its log into a profile
  pandalink profile merge phone.txt tablet.txt -o hot.txt       Combine runs
  pandalink profile check hot.txt app.abc --min-match 90        See whether it still fits";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make every method log its first call, in order to record a profile
    #[command(after_help = EXAMPLES)]
    #[command(mut_arg("output", |output| output.required(true).help("Where to write the result")))]
    #[command(mut_arg("inputs", |inputs| inputs.help("Bytecode or a package to instrument; @FILE names a list")))]
    Instrument {
        #[command(flatten)]
        job: Job,
        #[command(flatten)]
        hint: IsaHint,
    },
    /// Make, combine and check start-up profiles
    #[command(subcommand, after_help = EXAMPLES)]
    Profile(Action),
}

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make a profile of what a device or a VM recorded
    Import {
        /// Logs of an instrumented app, .ap or .cpuprofile files, lazy-import dumps, hilog or hitrace module traces
        #[arg(value_name = "FILE", required = true)]
        recordings: Vec<PathBuf>,
        /// The bytecode or package that ran, instrumented or not; logs and .cpuprofile files need it
        #[arg(long, value_name = "FILE")]
        abc: Vec<PathBuf>,
        #[command(flatten)]
        hint: IsaHint,
        #[command(flatten)]
        options: ImportOptions,
        #[command(flatten)]
        destination: Destination,
        /// Print the report as JSON on stdout, in place of the summary
        #[arg(long, requires = "output")]
        json: bool,
    },
    /// Combine runs: what all use comes first, in order of first use, and what few use comes last
    Merge {
        /// The profile of each run
        #[arg(value_name = "FILE", required = true)]
        runs: Vec<PathBuf>,
        #[command(flatten)]
        destination: Destination,
    },
    /// Report how much of a profile matches, and list the stale lines with their likely new names
    Check {
        /// The profile
        #[arg(id = "profiles", value_name = "PROFILE")]
        profile: PathBuf,
        /// The bytecode or package to match it against; @FILE names a list
        #[arg(value_name = "FILE", required = true)]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        hint: IsaHint,
        #[command(flatten)]
        requirements: Requirements,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Destination {
    /// Where to write the profile [default: stdout]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print no summary
    #[arg(short, long)]
    quiet: bool,
}

impl Destination {
    fn write(&self, profile: &Profile) -> Result<()> {
        match &self.output {
            Some(path) => Staged::with_text(path, &[profile.to_string()])?.commit(),
            None => super::print(|out| write!(out, "{profile}")),
        }
    }

    fn summarise(&self, summary: impl std::fmt::Display) {
        if !self.quiet {
            super::note(format_args!("{}: {summary}", self.output.as_deref().unwrap_or(Path::new("stdout")).display()));
        }
    }
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Instrument { job, hint } => {
            let mut options = crate::Options { instrument: true, ..Default::default() };
            options.symbols.isa = hint.isa;
            job.run(&options)
        }
        Command::Profile(action) => act(action).map(|()| ExitCode::SUCCESS),
    }
}

fn act(action: Action) -> Result<()> {
    match action {
        Action::Import { recordings, abc, hint, options, destination, json } => {
            let recordings = recordings.iter().map(Input::open).collect::<Result<Vec<_>>>()?;
            let bytecode = hint.open_all(&abc)?;
            let imported = profile::import(&recordings, &bytecode, &options)?;
            drop((recordings, bytecode));
            destination.write(&imported.profile)?;
            if json {
                return super::print_json(&imported);
            }
            imported.warnings.iter().for_each(|warning| super::note(format_args!("warning: {warning}\n")));
            destination.summarise(imported);
        }
        Action::Merge { runs, destination } => {
            let runs = runs.iter().map(|path| Profile::load(&[path])?.if_not_empty()).collect::<Result<Vec<_>>>()?;
            let merged = Profile::merge(&runs);
            destination.write(&merged)?;
            destination.summarise(format_args!(
                "{} from {}\n",
                counted(merged.len(), "name"),
                counted(runs.len(), "run")
            ));
        }
        Action::Check { profile, inputs, hint, requirements, json } => {
            let check = Profile::load(&[profile])?.check(&hint.open_all(&inputs)?)?;
            if json { super::print_json(&check) } else { super::print(|out| write!(out, "{check}")) }?;
            check.judge(&requirements)?;
        }
    }
    Ok(())
}
