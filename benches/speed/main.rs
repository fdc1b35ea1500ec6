//! Times every command and pass, through the command line and the library, beside `gzip -1` on the same bytes, and
//! beside es2abc and ark_link where they are on `PATH`. `docs/performance.md` has the method.
//!
//! `cargo bench -- WORD...` runs the rows whose label holds every word. The rows of `scale` run only by that name.

mod jobs;
mod measure;
mod scale;
mod subjects;

use std::fs::File;
use std::path::{Path, PathBuf};

use jobs::{Job, PANDALINK};
use subjects::Subject;

const MEBIBYTE: f64 = (1 << 20) as f64;

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let folder = tempfile::tempdir().expect("a temporary folder");
    let subjects = if words.iter().any(|word| word == "scale") { scale::all(folder.path()) } else { subjects::all() };
    let mut rows = Vec::new();
    for (number, subject) in subjects.iter().enumerate() {
        let mut jobs = jobs::all(subject, &folder.path().join(number.to_string()));
        jobs.retain(|job| words.iter().all(|word| format!("{} {}", subject.name, job.name).contains(word)));
        // A child's peak is never below its parent's, so these come before any call of the library.
        rows.extend(jobs.into_iter().filter_map(|job| Some((subject, job.peak_bytes()?, job))));
    }

    for arguments in ["--version", "completions bash", "man"] {
        let command = Vec::from_iter([PANDALINK].into_iter().chain(arguments.split(' ')).map(Into::into));
        println!("pandalink {arguments}: {:.2} ms\n", measure::command(&command, || ()));
    }
    println!("| Input | Job | gzip -1, ms | Command, ms | x gzip | Library, ms | x gzip | Peak MiB | 3 x input + 16 |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    rows.iter().for_each(|(subject, peak_bytes, job)| print_row(subject, job, *peak_bytes, folder.path()));
}

fn print_row(subject: &Subject, job: &Job, peak_bytes: u64, folder: &Path) {
    // Measured anew for each row, since a shared machine's speed drifts.
    let joined = folder.join("joined");
    let size = join(subject.inputs.iter().chain(&job.also_reads), &joined).expect("room for a copy of the inputs");
    let gzip = measure::command(&["gzip".into(), "-1c".into(), joined.into()], || ());

    let cells = |time: Option<f64>| time.map_or(" | ".to_owned(), |time| format!("{time:.1} | {:.2}", time / gzip));
    let command = cells(Some(measure::command(&job.command, || job.remove_output())));
    let library = cells(job.library.as_ref().map(|call| measure::call(call, || job.remove_output())));
    let (peak, budget) = (peak_bytes as f64 / MEBIBYTE, 3.0 * size as f64 / MEBIBYTE + 16.0);
    println!("| {} | {} | {gzip:.1} | {command} | {library} | {peak:.1} | {budget:.1} |", subject.name, job.name);
}

fn join<'a>(files: impl Iterator<Item = &'a PathBuf>, path: &Path) -> std::io::Result<u64> {
    let mut joined = File::create(path)?;
    files.map(|file| std::io::copy(&mut File::open(file)?, &mut joined)).sum()
}
