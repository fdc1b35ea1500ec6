//! The rules for joining dynamic files, whose classes are records: mostly modules, which import each other by name.

mod context;
mod formats;
mod modules;
mod names;
mod near_misses;
mod reach;
mod repeats;
mod report;
mod requests;
mod resolve;
mod rewrite;
mod roots;
mod versions;

use std::path::PathBuf;

pub use formats::common_format;
pub use names::package_of;
pub use report::*;
pub use requests::How;
pub use roots::check_roots;

use crate::error::Result;
use crate::format::text;
use crate::graph::{ClassId, Graph};
use context::Context;
use modules::{Language, Modules};
use resolve::{Resolver, Target};

/// How inputs are joined.
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
#[command(group(clap::ArgGroup::new("roots").multiple(true)))]
#[non_exhaustive]
pub struct Options {
    /// A module that is loaded by name; an import that it reaches and that resolves to nothing is an error
    #[arg(long = "entry", value_name = "RECORD", group = "roots", help_heading = HEADING)]
    pub entries: Vec<String>,
    /// Drop the modules that no entry reaches
    #[arg(long, requires = "roots", help_heading = HEADING)]
    pub gc: bool,
    /// Modules that --gc keeps besides, with what they import; * and ? are wildcards
    #[arg(long, value_name = "PATTERN", requires = "gc", help_heading = HEADING)]
    pub keep: Vec<String>,
    /// A package that the inputs may import without holding it; * and ? are wildcards
    #[arg(long, value_name = "PACKAGE", help_heading = HEADING)]
    pub external: Vec<String>,
    /// Refuse bytecode that a device of this API level cannot load
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(9..), help_heading = HEADING)]
    pub target_api: Option<u32>,
    /// Take entries, shared packages and package versions from the JSON that the build writes for es2abc
    #[arg(long, value_name = "FILE", group = "roots", help_heading = HEADING)]
    pub compile_context_info: Option<PathBuf>,
    #[arg(skip)]
    pub(crate) package: InPackage,
}

/// What the link of one file must know about the package that holds it.
#[derive(Clone, Debug, Default)]
pub struct InPackage {
    /// An entry may lie in another file. The caller runs [`check_roots`].
    pub is_part: bool,
    /// What the package's files import from each other, which `--gc` must keep.
    pub imports: Vec<String>,
    /// An option for one flavour is then meant for the files of that flavour.
    pub has_both_flavours: bool,
}

const HEADING: &str = "Merging";

impl Options {
    /// The first of these options that is set, for a link that has no use for any.
    pub(crate) fn first_given(&self) -> Option<&'static str> {
        let given = [
            (!self.entries.is_empty(), "--entry"),
            (self.gc, "--gc"),
            (!self.keep.is_empty(), "--keep"),
            (!self.external.is_empty(), "--external"),
            (self.target_api.is_some(), "--target-api"),
            (self.compile_context_info.is_some(), "--compile-context-info"),
        ];
        given.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    pub(crate) fn has_roots(&self) -> bool {
        !self.entries.is_empty() || self.gc || self.compile_context_info.is_some()
    }
}

/// Leaves one class of each name, checks the imports, and drops what was asked.
pub fn merge(graph: &mut Graph, options: &Options, report: &mut Report) -> Result<()> {
    let context = options.compile_context_info.as_deref().map(Context::load).transpose()?;
    if let Some(context) = &context {
        rewrite::apply(graph, context, report);
    }
    repeats::keep_once(graph, report)?;
    if options.has_roots() {
        reach::follow_entries(graph, options, context.as_ref(), report)?;
    }
    let records = names::versioned_records(graph);
    report.package_versions = versions::coexisting(graph, &records);
    if report.imports.is_none() && records.iter().any(|(_, name)| names::without_version(name).is_some()) {
        report.near_misses = near_misses::find(graph, options, !report.package_versions.is_empty());
    }
    Ok(())
}

/// An import of one module by another of the same graph.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub importer: ClassId,
    pub target: ClassId,
    pub how: How,
}

/// The imports that resolve, by importer. The graph need not have been merged.
pub fn imports(graph: &Graph) -> Vec<Link> {
    let modules = Modules::new(graph);
    let resolver = Resolver::new(&modules, &[]);
    let mut links = Vec::new();
    for (module, request) in requests::of_all(graph, &modules) {
        if let Target::Module(target) = resolver.resolve(module, &request.text, request.how) {
            links.push(Link { importer: module.class, target: modules.list[target].class, how: request.how });
        }
    }
    links
}

/// The requests that another file must answer, such as a shared package's.
pub fn imports_from_other_files(graph: &Graph) -> Vec<String> {
    let modules = Modules::new(graph);
    let resolver = Resolver::new(&modules, &[]);
    let mut leaving = Vec::new();
    for (module, request) in requests::of_all(graph, &modules) {
        let target = resolver.resolve(module, &request.text, request.how);
        if matches!(target, Target::External | Target::Missing(_)) && !request.text.starts_with('.') {
            leaving.push(resolver.translate(&request.text, request.how).into_owned());
        }
    }
    leaving
}

/// Finds the module that an importer's static request names, if that is certain.
pub type Resolve<'a> = &'a (dyn Fn(ClassId, &[u8]) -> Option<ClassId> + Sync);

pub fn with_resolver(graph: &Graph, work: impl FnOnce(Resolve)) {
    let modules = Modules::new(graph);
    let resolver = Resolver::new(&modules, &[]);
    work(&|importer, request| {
        let importer = &modules.list[modules.find(&text::to_str(graph.record_name(importer)))?];
        let Target::Module(target) = resolver.resolve(importer, &text::to_str(request), How::Static) else {
            return None;
        };
        Some(&modules.list[target]).filter(|module| module.language == Language::EcmaScript).map(|module| module.class)
    });
}
