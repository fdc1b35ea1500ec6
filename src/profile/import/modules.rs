//! Sources that name only modules: the lazy-import dump, and the VM's module traces in hilog and hitrace.

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::stamp::Stamp;
use super::{Event, Thread};
use crate::format::known::MODULE_BODY;
use crate::text_file;

pub const HILOG_MARK: &str = "current executing file's name ";
pub const HITRACE_MARK: &str = "JSPandaFileExecutor::Execute:";
const SUMMARY_MARK: &str = "<----Summary---->";

fn body_of(entry: &str) -> Option<Event<'_>> {
    // A bare function name stands for a file of the system's, and `@ohos:hilog` or the like for native code.
    let is_module = !entry.is_empty() && entry != MODULE_BODY && !(entry.starts_with('@') && entry.contains(':'));
    is_module.then(|| Event::new(super::record_of_entry(entry.as_bytes()), MODULE_BODY.as_bytes()))
}

/// The record of `used file 1: RECORD, cost time: 0.545ms`. An "unused" module ran too; only its exports went unused.
pub fn dump_row(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let (number, rest) = line.strip_prefix("un").unwrap_or(line).strip_prefix("used file ")?.split_once(": ")?;
    number.parse::<u32>().ok().and(rest.rsplit_once(", cost time: ")).map(|(record, _)| record)
}

/// Each launch appends a summary and its rows, which are sorted by cost.
pub fn read_dump(text: &str) -> Vec<Thread<'_>> {
    let thread = |(launch, rows)| {
        let events = text_file::lines(rows).filter_map(|(_, line)| dump_row(line)).filter_map(body_of).collect();
        Thread { launch, events, is_unordered: true, ..Thread::default() }
    };
    (0..).zip(text.split(SUMMARY_MARK)).map(thread).collect()
}

/// The switch that turns these traces on is system-wide, so each process counts as a launch of its own.
pub fn read_trace(text: &str) -> Vec<Thread<'_>> {
    let (mut threads, mut positions) = (Vec::<Thread>::new(), HashMap::default());
    let [hilog, hitrace] = [HILOG_MARK, HITRACE_MARK].map(Finder::new);
    for (_, line) in text_file::lines(text) {
        let split =
            |mark: &Finder| mark.find(line.as_bytes()).map(|at| (&line[..at], &line[at + mark.needle().len()..]));
        // Newer versions of hitrace put a level and tags after a slice's name.
        let slice = || split(&hitrace).map(|(prefix, name)| (prefix, name.split('|').next().unwrap_or("")));
        let Some((prefix, entry)) = split(&hilog).or_else(slice) else { continue };
        // Colours end in an escape sequence.
        let Some(event) = body_of(entry.split('\x1b').next().unwrap_or("").trim()) else { continue };
        let stamp = Stamp::of(prefix);
        let (process, thread) = stamp.ids.unwrap_or_default();
        let position = *positions.entry((process, thread)).or_insert(threads.len());
        if position == threads.len() {
            threads.push(Thread { launch: process.into(), is_worker: process != thread, ..Thread::default() });
        }
        threads[position].events.push(Event { time: stamp.uptime.or(stamp.clock), clock: stamp.clock, ..event });
    }
    threads
}
