//! Follows imports from the entries, to find those that resolve to nothing and the modules that nothing loads.

use foldhash::HashSet;

use super::context::Context;
use super::modules::{Language, Modules, is_annotation};
use super::names::package_of;
use super::resolve::{Resolver, Target};
use super::roots::{self, Roots};
use super::{How, Imports, Options, Report, Unresolved, requests};
use crate::error::{Error, Result};
use crate::format::text;
use crate::graph::{Graph, MethodId};

/// How many findings a message lists.
const SHOWN: usize = 20;

pub fn follow_entries(
    graph: &mut Graph,
    options: &Options,
    context: Option<&Context>,
    report: &mut Report,
) -> Result<()> {
    let modules = Modules::new(graph);
    let roots = Roots::find(&modules, options, context);
    report.unmatched = roots.unmatched;
    if !options.package.is_part {
        roots::check_spelling(&modules, options)?;
        roots::check_roots(options, &[report])?;
    }
    // No entry lies in this file of a package, so nothing is known about how it is used.
    if roots.entries.is_empty() {
        return Ok(());
    }
    let shared_packages = context.into_iter().flat_map(|context| &context.hsp_pkg_names);
    let resolver = Resolver::new(&modules, &Vec::from_iter(options.external.iter().chain(shared_packages).cloned()));
    let mut walk = Walk::new(graph, &modules, &resolver);
    walk.follow(roots.entries.iter().chain(&roots.kept).copied().collect());
    if let Some(&(importer, _)) = walk.unresolved.first() {
        let input = graph.source_of(modules.list[importer].class).map_or("", |(source, _)| source.name);
        return Err(unresolved_error(&walk.unresolved).in_file(input));
    }
    if !options.package.imports.is_empty() {
        // What is external to the importer's file may be this very file.
        let (inward, importer) = (Resolver::new(&modules, &[]), &modules.list[roots.entries[0]]);
        options.package.imports.iter().for_each(|request| walk.guess(inward.resolve(importer, request, How::Static)));
    }
    walk.follow_guesses(context.is_some());
    // The build lists the targets of computed imports among its entries.
    if options.gc && options.keep.is_empty() && context.is_none() && !walk.computed.is_empty() {
        return Err(computed_error(graph, &walk.computed));
    }
    let Walk { reached, computed, .. } = walk;
    report.imports = Some(Imports {
        entries: roots.entries.len(),
        modules: reached.len(),
        reached: reached.iter().filter(|&&is_reached| is_reached).count(),
        computed: computed.into_iter().map(|method| graph.label(method)).collect(),
    });
    if options.gc {
        report.dropped = Some(drop_unreached(graph, &modules, &reached));
    }
    Ok(())
}

struct Walk<'a> {
    graph: &'a Graph<'a>,
    modules: &'a Modules<'a>,
    resolver: &'a Resolver<'a>,
    reached: Vec<bool>,
    /// Modules that may be loaded, though no import is known to name them.
    guesses: Vec<usize>,
    /// The first module of each package that is among the guesses as a whole.
    guessed_packages: HashSet<usize>,
    has_common_js: bool,
    unresolved: Vec<(usize, Unresolved)>,
    computed: Vec<MethodId>,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph<'a>, modules: &'a Modules<'a>, resolver: &'a Resolver<'a>) -> Self {
        let reached = vec![false; modules.list.len()];
        let (guesses, guessed_packages, unresolved, computed) = Default::default();
        Self {
            graph,
            modules,
            resolver,
            reached,
            guesses,
            guessed_packages,
            has_common_js: false,
            unresolved,
            computed,
        }
    }

    fn follow(&mut self, mut queue: Vec<usize>) {
        let mut next = 0;
        while let Some(&number) = queue.get(next) {
            next += 1;
            if std::mem::replace(&mut self.reached[number], true) {
                continue;
            }
            let module = &self.modules.list[number];
            let requests = requests::of(self.graph, module);
            self.computed.extend(requests.computed);
            for request in requests.named {
                match self.resolver.resolve(module, &request.text, request.how) {
                    Target::Module(target) => queue.push(target),
                    Target::Missing(record) => {
                        self.unresolved.push((number, self.resolver.unresolved(module, &request.text, record)));
                    }
                    other => self.guess(other),
                }
            }
            self.has_common_js |= module.language == Language::CommonJs;
            for text in requests::possibly_required(self.graph, module) {
                self.guess(self.resolver.resolve(module, &text, How::Static));
            }
        }
    }

    fn guess(&mut self, target: Target) {
        match target {
            Target::Module(number) => self.guesses.push(number),
            Target::OneOf(numbers) if self.guessed_packages.insert(numbers[0]) => self.guesses.extend(numbers),
            _ => {}
        }
    }

    /// Any call of `require` may be computed, so one CommonJS module keeps all that it could load: every CommonJS
    /// and JSON module. es2abc keeps those always.
    fn follow_guesses(&mut self, like_es2abc: bool) {
        let list = &self.modules.list;
        let mut requirable: Vec<_> =
            (0..list.len()).filter(|&number| list[number].language != Language::EcmaScript).collect();
        loop {
            if like_es2abc || self.has_common_js {
                self.guesses.append(&mut requirable);
            }
            if self.guesses.is_empty() {
                return;
            }
            let guesses = std::mem::take(&mut self.guesses);
            self.follow(guesses);
        }
    }
}

fn unresolved_error(unresolved: &[(usize, Unresolved)]) -> Error {
    // One line for each missing record. A wrong version is the likeliest slip, and must not be among those left out.
    let mut seen = HashSet::default();
    let mut imports: Vec<_> = unresolved.iter().map(|(_, import)| import).collect();
    imports.retain(|import| seen.insert(&import.record));
    imports.sort_by_key(|import| import.other_versions.is_empty());
    let (cause, lines) = match unresolved {
        [(_, import)] => (import.to_string(), Vec::new()),
        _ => (
            format!("{} imports resolve to nothing", unresolved.len()),
            listed(imports.iter().map(ToString::to_string)),
        ),
    };
    let package =
        package_of(&imports[0].record).map_or_else(|| "PACKAGE".to_owned(), |(name, _)| text::show(name.as_bytes()));
    let advice = match imports[0].other_versions.is_empty() {
        true => format!("add the input that has it, or pass --external {package} if the device finds it elsewhere"),
        false => "add the version that is asked for, or rewrite versions with --compile-context-info".to_owned(),
    };
    Error::new(cause, advice).with_list(lines)
}

fn computed_error(graph: &Graph, methods: &[MethodId]) -> Error {
    Error::new(
        "--gc cannot tell what the computed import() in these methods loads",
        "name what it may load with --keep PATTERN, or name its own module if it loads nothing from these inputs",
    )
    .with_list(listed(methods.iter().map(|&method| graph.label(method))))
}

fn listed(lines: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = Some(lines.len().saturating_sub(SHOWN)).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    lines.take(SHOWN).chain(more).collect()
}

/// Returns the names of the dropped modules. Aliases and the compiler's classes stay.
fn drop_unreached(graph: &mut Graph, modules: &Modules, reached: &[bool]) -> Vec<String> {
    let all = graph.classes.clone();
    let is_root = |&class: &_| {
        let name = text::to_str(graph.record_name(class));
        // A user annotation is named after its module: `record.Name`, or `record.namespace.Name`.
        let stems = || name.rmatch_indices('.').map(|(at, _)| &name[..at]).filter(|_| is_annotation(graph, class));
        modules.find(&name).or_else(|| stems().find_map(|stem| modules.find(stem))).is_none_or(|number| reached[number])
    };
    graph.classes = all.iter().copied().filter(is_root).collect();
    // What a kept class refers to stays too, whatever imports say.
    let live = graph.reached();
    graph.classes = all.into_iter().filter(|&class| live[class]).collect();
    modules.list.iter().filter(|module| !live[module.class]).map(|module| module.name.to_string()).collect()
}
