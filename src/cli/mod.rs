//! The command line. Summaries go to stderr, requested data to stdout.

mod ark_link;
mod link;
mod manuals;
mod profile;
mod progress;
mod reports;
mod traces;

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::{Error, Result};
use crate::format::{InstructionSet, Isa};
use crate::input::{self, Input};

const EXAMPLES: &str = "\
Examples:
  pandalink --profile hot.txt -o out.abc modules.abc    Order a file for start-up
  pandalink --small -o out.hap in.hap                   Shrink a package, and write a retrace map
  pandalink -o app.abc @inputs.txt                      Link the files that a list names
  pandalink instrument modules.abc -o traced.abc        Make a file that records a profile
  pandalink inspect modules.abc --by package            See why a file is big
  pandalink verify out.abc --against modules.abc        Prove that nothing changed

Exit status: 0 done, 1 the input was refused or a check failed, 2 usage.";

/// Links Ark (Panda) .abc bytecode into a file that is smaller and starts with fewer page faults
#[derive(Parser)]
#[command(name = "pandalink", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    link: link::Arguments,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", global = true, help_heading = None::<&str>)]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Reports(Box<reports::Command>),
    #[command(flatten)]
    Traces(traces::Command),
    #[command(flatten)]
    Profile(profile::Command),
    #[command(flatten)]
    Manuals(manuals::Command),
}

/// For the commands that have no other use for the instruction set.
#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub struct IsaHint {
    /// The instruction set of static inputs that leave theirs open
    #[arg(long, value_enum, value_name = "RELEASE")]
    isa: Option<InstructionSet>,
}

impl IsaHint {
    fn open(self, path: impl AsRef<Path>) -> Result<Input> {
        Ok(Input::open(path)?.with_isa(self.isa))
    }

    /// Expands lists, and leaves containers as they are.
    fn open_files(self, paths: &[PathBuf]) -> Result<Vec<Input>> {
        let files = input::open_files(&input::expand_lists(paths)?)?;
        Ok(files.into_iter().map(|file| file.with_isa(self.isa)).collect())
    }

    /// The bytecode that those files hold.
    fn open_all(self, paths: &[PathBuf]) -> Result<Vec<Input>> {
        input::unpack_all(self.open_files(paths)?)
    }
}

/// Runs the process's command line.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse_from(ark_link::attach_switch_values(std::env::args_os()));
    progress::start();
    let is_small = arguments.command.is_none() && arguments.link.is_small();
    start_threads(arguments.threads.map_or(usize::from(is_small), NonZeroUsize::get), is_small);
    let outcome = match arguments.command {
        None => link::run(arguments.link),
        Some(Command::Reports(command)) => reports::run(*command),
        Some(Command::Traces(command)) => traces::run(command),
        Some(Command::Profile(command)) => profile::run(command),
        Some(Command::Manuals(command)) => manuals::run(command),
    };
    progress::stop();
    outcome.unwrap_or_else(|error| {
        note(format_args!("error: {error}\n"));
        ExitCode::FAILURE
    })
}

/// 0 is one for each core.
fn start_threads(count: usize, is_small: bool) {
    let prepare = move |thread| {
        if !is_small {
            grow_heap();
        }
        // The first thread will need this table once it has opened the inputs.
        if thread == 1 {
            Isa::dynamic();
        }
    };
    prepare(0);
    // If no thread can be started, rayon does the work on this one.
    let _ =
        rayon::ThreadPoolBuilder::new().num_threads(count).use_current_thread().start_handler(prepare).build_global();
}

/// glibc grows a thread's heap in small steps, and gives large blocks back to the system until it has seen a larger one
/// freed. Both cost system calls and page faults. These blocks are never touched.
fn grow_heap() {
    if cfg!(target_env = "gnu") {
        for size in [31 << 20, 30 << 20] {
            let mut block = Vec::<u8>::new();
            std::hint::black_box((block.try_reserve(size).is_ok(), block));
        }
    }
}

/// Writes to stderr. Failing to is no reason to fail.
fn note(text: impl std::fmt::Display) {
    progress::stop();
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

/// Writes to stdout. A closed pipe is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    progress::stop();
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write it", "stdout".as_ref(), &error))
        }
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(|out| serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from).and_then(|()| writeln!(out)))
}

fn status(passed: bool) -> ExitCode {
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
