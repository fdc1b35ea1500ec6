//! A profile-guided linker for Ark (Panda) `.abc` bytecode.
//!
//! [`link_files`] does what the command does. [`link`] does the same in memory:
//!
//! ```
//! use pandalink::{Input, Options, Profile};
//!
//! let inputs = [Input::open("fixtures/demo/api20.abc")?];
//! let mut options = Options::default();
//! options.profile = Some(Profile::load(&["profiles/demo.txt"])?);
//!
//! let linked = pandalink::link(&inputs, &options)?;
//! assert_eq!(linked.report.bytes_after, linked.bytes.len() as u64);
//!
//! let output = Input::from_bytes("out.abc", linked.bytes);
//! assert!(pandalink::verify(&output, &inputs)?.passed());
//! # Ok::<(), pandalink::Error>(())
//! ```
//!
//! Work runs on the current [rayon] thread pool. The output does not depend on the number of threads.

#![deny(unsafe_code)]
#![warn(missing_docs)]

#[doc(hidden)]
pub mod cli;
mod clock;
mod dump;
mod edit;
mod error;
mod format;
mod graph;
mod graph_dump;
mod index;
mod input;
mod instrument;
mod job;
mod layout;
mod link;
mod merge;
mod output;
mod package;
mod passes;
mod prefetch;
mod profile;
mod read;
mod report;
mod retrace;
mod sort;
mod startup;
mod summary;
mod text_file;
mod verify;
mod write;

pub use clock::Phase;
pub use dump::api::*;
pub use error::{Error, Result};
pub use format::InstructionSet;
pub use input::Input;
pub use job::api::*;
pub use layout::Layout;
pub use link::Options;
pub use merge::symbols::{Options as StaticOptions, Report as StaticReport};
pub use passes::api::*;
pub use profile::api::*;
pub use report::api::*;
pub use startup::pages::Pages;
pub use summary::Report;
pub use verify::{Verdict, verify};
