//! Where start-up ends.

use std::str::FromStr;

use super::stamp::time_of_day;
use super::{Event, Thread};
use crate::error::{Error, Result};
use crate::format::known::MODULE_BODY;
use crate::format::text;
use crate::profile::names;

/// Where to cut a recording. It parses from `800ms`, `1.5s`, `19:42:24.5` or a method's name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Until {
    /// So many milliseconds after the launch's first report.
    Elapsed(f64),
    /// A time on the log's clock, in milliseconds since midnight.
    Clock(f64),
    /// The first call of a method, which is kept: `name`, `record::name`, or a module's `record`.
    Method(String),
}

impl FromStr for Until {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let number = |text: &str| text.trim_end().parse::<f64>().ok().filter(|n| n.is_finite() && *n >= 0.0);
        let seconds = || text.strip_suffix('s').and_then(number).map(|seconds| seconds * 1000.0);
        if let Some(milliseconds) = text.strip_suffix("ms").and_then(number).or_else(seconds) {
            Ok(Self::Elapsed(milliseconds))
        } else if let Some(clock) = time_of_day(text) {
            Ok(Self::Clock(clock))
        } else if text.is_empty() || text.parse::<f64>().is_ok_and(f64::is_finite) {
            Err("give a time with its unit (800ms, 2s), a time of day (19:42:24.5) or a method")
        } else {
            Ok(Self::Method(text.strip_prefix("code_item:").unwrap_or(text).to_owned()))
        }
    }
}

impl Until {
    /// Cuts the threads of one launch, and tells whether the end was found in it.
    pub(super) fn cut(&self, threads: &mut [Thread]) -> Result<bool> {
        let lacks = |what| Error::new(format_args!("--until needs {what}, and this file has none"), "import it apart");
        let events = || threads.iter().flat_map(|thread| &thread.events);
        let (end, moment): (_, fn(&Event) -> Option<f64>) = match self {
            Self::Elapsed(elapsed) => {
                let start = events().filter_map(|event| event.time).reduce(f64::min).ok_or_else(|| lacks("times"))?;
                (start + elapsed, |event| event.time)
            }
            Self::Clock(clock) => {
                events().find_map(|event| event.clock).ok_or_else(|| lacks("hilog's times of day"))?;
                (*clock, |event| event.clock)
            }
            Self::Method(_) if threads.iter().any(|thread| thread.is_unordered) => return Err(lacks("an order")),
            Self::Method(name) => {
                let is_named = names_method(name);
                let find = |thread: &Thread| thread.events.iter().position(&is_named);
                let found = threads.iter().enumerate().find_map(|(thread, events)| Some((thread, find(events)?)));
                let Some((thread, last)) = found else { return Ok(false) };
                threads[thread].events.truncate(last + 1);
                (threads[thread].events[last].time.unwrap_or(f64::INFINITY), |event| event.time)
            }
        };
        for thread in threads {
            let after = thread.events.iter().position(|event| moment(event).is_some_and(|moment| moment > end));
            thread.events.truncate(after.unwrap_or(usize::MAX));
        }
        Ok(true)
    }

    pub(super) fn never_reached(&self) -> Error {
        let name = if let Self::Method(name) = self { name.as_bytes() } else { &[] };
        let cause = format_args!("--until names {}, which did not run", text::quote(name));
        Error::new(cause, "import without --until to see what did")
    }
}

fn names_method(name: &str) -> impl Fn(&Event) -> bool {
    let (record, method) = name.split_once("::").map_or((None, name), |(record, method)| (Some(record), method));
    let (key, method) = (names::record_key(record.unwrap_or(name).as_bytes()), names::method_key(method.as_bytes()));
    move |event| {
        let is_record = || names::record_key(event.record) == key;
        let forms = [&event.method, names::short(&event.method), names::without_signature(&event.method)];
        match (record, forms.contains(&&*method)) {
            (Some(_), is_method) => is_method && is_record(),
            (None, is_method) => is_method || (*event.method == *MODULE_BODY.as_bytes() && is_record()),
        }
    }
}
