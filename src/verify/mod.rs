//! Checks a file, and proves that it means what its inputs mean.

mod against;
mod structure;

use std::fmt;

use bumpalo_herd::Herd;
use foldhash::HashSet;

use crate::error::{Error, Result};
use crate::input::Input;
use crate::merge::symbols;
use crate::{link, package};
#[cfg(test)]
pub use structure::check_methods;

/// How many findings of a kind are displayed.
const SHOWN: usize = 20;

/// What [`verify`] found. It displays as the command's output.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verdict {
    /// The file's name.
    pub file: String,
    /// How many classes the file has.
    pub classes: usize,
    /// How many methods the file has.
    pub methods: usize,
    /// How many inputs the file was compared with.
    pub inputs: usize,
    /// What is wrong with the file, or differs from the inputs.
    pub faults: Vec<String>,
    /// What is odd but harmless, and faults that the inputs have too.
    pub notes: Vec<String>,
    /// How many methods could not be compared, because a pass rewrote their code or removed them.
    pub rewritten_code: usize,
    /// How many more have the same code as in the inputs, but debug info that a pass rewrote.
    pub rewritten_debug_info: usize,
}

impl Verdict {
    /// Whether the file is sound, and proven the same as any inputs.
    pub fn passed(&self) -> bool {
        self.faults.is_empty() && self.not_compared() == 0
    }

    fn not_compared(&self) -> usize {
        self.rewritten_code + self.rewritten_debug_info
    }
}

/// Checks `file`, and compares it with the inputs that it was linked from, if any are given. A package is compared
/// with the package that it was made from.
///
/// A file that cannot even be read is an error. Everything else is in the verdict.
pub fn verify(file: &Input, against: &[Input]) -> Result<Verdict> {
    let mut verdict = Verdict { file: file.name().to_owned(), inputs: against.len(), ..Verdict::default() };
    let parts: Vec<(Input, Vec<Input>)> = match against {
        [original] if file.is_package() && original.is_package() => {
            let comparison = package::compare(file, original)?;
            (verdict.faults, verdict.notes) = (comparison.faults, comparison.notes);
            comparison.pairs.into_iter().map(|(file, original)| (file, vec![original])).collect()
        }
        _ => {
            let inputs: Vec<_> = against.iter().map(|input| input.clone().unpack()).collect::<Result<_>>()?;
            let (files, inputs) = (file.clone().unpack()?, inputs.concat());
            if files.len() > 1 && !inputs.is_empty() {
                let error =
                    Error::new("it holds several .abc files", "compare it with the one package it was made from");
                return Err(error.in_file(file.name()));
            }
            files.into_iter().map(|file| (file, inputs.clone())).collect()
        }
    };
    for (part, inputs) in &parts {
        let old = (verdict.faults.len(), verdict.notes.len());
        verify_bytecode(part, inputs, &mut verdict)?;
        let findings = verdict.faults[old.0..].iter_mut().chain(&mut verdict.notes[old.1..]);
        findings.filter(|_| parts.len() > 1).for_each(|finding| *finding = format!("{}: {finding}", part.name()));
    }
    Ok(verdict)
}

fn verify_bytecode(file: &Input, against: &[Input], verdict: &mut Verdict) -> Result<()> {
    let arena = Herd::new();
    let inputs = (!against.is_empty()).then(|| link::read_all(against, &arena));
    // Linking renumbers operands, after which code may fit a second instruction set.
    let isa = inputs.iter().flatten().find_map(|inputs| symbols::default_set(inputs));
    let graph = link::read_all_with_hint(std::slice::from_ref(file), &arena, isa)?.remove(0);
    verdict.classes += graph.classes.len();
    verdict.methods += graph.all_methods().count();
    structure::check_indexes(&graph, verdict);
    let mut code_faults = structure::check_methods(&graph);
    if let Some(mut inputs) = inputs.transpose()? {
        if !code_faults.is_empty() {
            // The compiler made these, and not the link.
            let old: HashSet<_> = inputs.iter().flat_map(structure::check_methods).collect();
            let inherited = code_faults.extract_if(.., |fault| old.contains(fault));
            verdict.notes.extend(inherited.map(|fault| format!("{fault}, as in the input")));
        }
        if !graph.format.is_dynamic() {
            inputs = vec![symbols::link_like(&graph, inputs)?];
        }
        against::compare(&graph, &inputs, verdict);
    }
    verdict.faults.extend(code_faults);
    Ok(())
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (kind, findings) in [("note", &self.notes), ("fault", &self.faults)] {
            findings.iter().take(SHOWN).try_for_each(|finding| writeln!(out, "{kind}: {finding}"))?;
            if findings.len() > SHOWN {
                writeln!(out, "{kind}: and {} more", findings.len() - SHOWN)?;
            }
        }
        let outcome = match (self.faults.len(), self.inputs) {
            (0, 0) => "sound".to_owned(),
            (0, _) if self.not_compared() > 0 => format!(
                "sound, but not proven the same as its inputs: {} methods could not be compared, because passes \
                 rewrote the code of {} and the debug info of {} more",
                self.not_compared(),
                self.rewritten_code,
                self.rewritten_debug_info
            ),
            (0, _) => "sound, and the same as its inputs".to_owned(),
            (1, _) => "1 fault".to_owned(),
            (faults, _) => format!("{faults} faults"),
        };
        writeln!(out, "{}: {outcome} ({} classes, {} methods)", self.file, self.classes, self.methods)
    }
}
