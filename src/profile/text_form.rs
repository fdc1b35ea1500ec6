//! Reads and writes profiles as text: one `kind:name` a line.

use std::fmt;
use std::path::Path;

use super::{Line, LineKind, MAX_TEXT, Profile, names};
use crate::error::{Error, Result};
use crate::format::header::MAGIC;
use crate::format::text;
use crate::input::Bytes;
use crate::text_file;

/// A later form of the text will start with this comment and its number. Text without it is version 1.
const VERSION_MARK: &str = "# pandalink profile ";
const KINDS: &str = "start it with class_item:, code_item:, string_item: or string_json:";
const IMPORT: &str = "turn it into one with `pandalink profile import`";

impl Profile {
    /// Reads several files as one, in order.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut profile = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let name = path.display().to_string();
            let bytes = Bytes::load(path).map_err(|error| Error::io("read it", path, &error))?;
            let bytes = bytes.as_ref();
            if bytes.starts_with(MAGIC) {
                let advice = format_args!("if it is an .ap file, {IMPORT}");
                return Err(Error::new("this is a binary file of the VM, not a profile", advice).in_file(name));
            }
            profile.extend(&name, &text_file::decode(bytes).map_err(|error| error.in_file(&name))?)?;
        }
        Ok(profile)
    }

    /// Parses a profile that is already in memory. Messages call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut profile = Self::default();
        profile.extend(name, text.trim_start_matches('\u{feff}')).map(|()| profile)
    }

    fn extend(&mut self, file: &str, text: &str) -> Result<()> {
        if self.texts.len() + text.len() > MAX_TEXT {
            return Err(Error::new("the profile is larger than 512 MiB", "check that it is a profile").in_file(file));
        }
        let version = text.strip_prefix(VERSION_MARK).and_then(|rest| rest.lines().next()?.trim().parse::<u32>().ok());
        if let Some(version @ 2..) = version {
            let cause = format_args!("this is a profile of version {version}, and only version 1 is known");
            return Err(Error::new(cause, "update pandalink").at_line(1).in_file(file));
        }
        self.files.push((file.to_owned(), self.lines.len() as u32));
        // No line that names something is shorter, so a file of blank lines reserves little.
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count().min(text.len() / 12) + 1;
        self.texts.reserve(text.len());
        self.lines.reserve(lines);
        self.string_index.reserve(memchr::memmem::find_iter(text.as_bytes(), "string_item:").count());
        text_file::lines(text).try_for_each(|(number, line)| {
            self.parse_line(line, number as u32).map_err(|error| explain(error, text).at_line(number).in_file(file))
        })
    }

    #[inline]
    fn parse_line(&mut self, line: &str, number: u32) -> Result<()> {
        if let Some(string) = line.strip_prefix("string_item:") {
            self.add(LineKind::String, &[], &text::to_mutf8(string.as_bytes()), number);
        } else if let Some(name) = line.strip_prefix("code_item:") {
            let name = name.as_bytes().trim_ascii_start();
            let colons = memchr::memchr_iter(b':', name).find(|&at| name.get(at + 1) == Some(&b':'));
            let (record, method) = colons.map_or((name, &[][..]), |at| (&name[..at], &name[at + 2..]));
            self.add(LineKind::Code, record.trim_ascii_end(), &names::method_key(method), number);
        } else if let Some(record) = line.strip_prefix("class_item:") {
            self.add(LineKind::Class, record.trim().as_bytes(), &[], number);
        } else if let Some(json) = line.strip_prefix("string_json:") {
            // As bytes, so that a lone surrogate gets through.
            let value = serde_json::from_str::<serde_bytes::ByteBuf>(json).ok();
            let value = value.filter(|_| json.trim_start().starts_with('"'));
            let wrong =
                || Error::new(format_args!("{} is not a JSON string", excerpt(json)), "put it in double quotes");
            self.add(LineKind::String, &[], &text::to_mutf8(&value.ok_or_else(wrong)?), number);
        } else {
            return Err(match line.split_once(':') {
                Some((kind, _)) => Error::new(format_args!("unknown kind {}", excerpt(kind)), KINDS),
                None => Error::new(format_args!("{} has no colon", excerpt(line)), KINDS),
            });
        }
        Ok(())
    }

    /// The line as a file holds it.
    pub(super) fn spell(&self, line: &Line) -> String {
        let name = self.text(line.name);
        match line.kind {
            LineKind::Class => {
                ["class_item:", &text::to_str(self.text(self.records[line.record as usize].key))].concat()
            }
            LineKind::Code => ["code_item:", &text::to_str(self.record_of(line)), "::", &text::to_str(name)].concat(),
            LineKind::String if names::fits_a_line(name) => ["string_item:", &text::to_str(name)].concat(),
            LineKind::String => ["string_json:", &text::quote(name)].concat(),
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| out.write_str(&self.spell(line)).and_then(|()| out.write_str("\n")))
    }
}

fn excerpt(text: &str) -> String {
    text::quote(&text.as_bytes()[..text.floor_char_boundary(40)])
}

/// People pass a recording where its profile belongs, or a file that is no text.
#[cold]
fn explain(error: Error, text: &str) -> Error {
    match super::import::text_kind(text) {
        Some(kind) => Error::new(format_args!("this is {}, not a profile", kind.name()), IMPORT),
        None if text.contains('\0') => {
            Error::new("this is binary, or UTF-16 without a byte order mark", "if it is a profile, save it as UTF-8")
        }
        None => error,
    }
}
