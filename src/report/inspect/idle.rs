//! Finds the modules that start-up evaluates without calling anything in them.

use crate::dump::source_name;
use crate::format::known::ENTRY_METHODS;
use crate::format::text;
use crate::merge::records::{self, How};
use crate::report::survey::{By, FileSurvey, Key, Survey};

/// The methods that run as part of evaluating a module, dynamic and static.
const EVALUATION: [&str; 5] = [ENTRY_METHODS[0], ENTRY_METHODS[1], "static_initializer", "<cctor>", "_$init$_"];

/// A module that start-up evaluates without calling anything in it: a candidate for `import lazy`.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct IdleModule {
    /// The module.
    pub name: String,
    /// The bytes that only it uses.
    pub bytes: u64,
    /// Those of them that evaluating it reads.
    pub hot_bytes: u64,
    /// The evaluated modules that import it eagerly. An entry has none.
    pub imported_by: Vec<String>,
}

/// Those that cost most come first.
pub fn find(survey: &Survey) -> Vec<IdleModule> {
    let mut idle: Vec<_> = survey.files.iter().filter(|file| !file.marks.hot.is_empty()).flat_map(in_file).collect();
    idle.sort_by(|a, b| (b.hot_bytes, &a.name).cmp(&(a.hot_bytes, &b.name)));
    idle
}

fn in_file(file: &FileSurvey) -> Vec<IdleModule> {
    let (graph, names) = (&file.graph, &file.owners.modules.list);
    let module_of = |id| file.owners.items.0[id as usize].module as usize;
    let (mut runs, mut is_called) = (vec![false; names.len()], vec![false; names.len()]);
    for (_, method) in file.marks.methods(graph) {
        runs[module_of(method.0.0)] = true;
        is_called[module_of(method.0.0)] |= !EVALUATION.contains(&source_name(&text::to_str(graph.name(method))));
    }
    let unmeasured = |name: &String| IdleModule { name: name.clone(), bytes: 0, hot_bytes: 0, imported_by: Vec::new() };
    let mut idle: Vec<_> =
        (0..names.len()).map(|n| (runs[n] && !is_called[n]).then(|| unmeasured(&names[n]))).collect();
    for tile in &file.tiles {
        if let Key::Module(number) = Key::of(tile, By::Module)
            && let Some(module) = &mut idle[number as usize]
        {
            module.bytes += tile.span.len() as u64;
            module.hot_bytes += u64::from(file.heat.later.count(tile.span.clone()));
        }
    }
    for link in records::imports(graph) {
        let importer = module_of(link.importer.0.0);
        if let Some(module) = &mut idle[module_of(link.target.0.0)]
            && link.how == How::Static
            && runs[importer]
        {
            module.imported_by.push(names[importer].clone());
        }
    }
    let mut idle: Vec<_> = idle.into_iter().flatten().collect();
    for module in &mut idle {
        module.imported_by.sort();
        module.imported_by.dedup();
    }
    idle
}
