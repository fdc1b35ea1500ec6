//! `.ap` files, which the VM's own profiler writes for the AOT compiler. They name the methods that got hot, in no
//! order.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use scroll::Pread;

use super::{Event, Thread};
use crate::error::{Error, Result};
use crate::format::header::MAGIC;

const VERSIONS: RangeInclusive<u8> = 8..=16;
/// From this version, a record's name is a key into a pool.
const RECORD_POOL: u8 = 9;
/// From this version, the header holds the AOT compiler's version too.
const AOT_VERSION: u8 = 13;
const RECORDS_SECTION: u32 = 1;
const RECORD_NAMES_SECTION: u32 = 3;
/// A method's size, offset, count and mode come before its name.
const METHOD_NAME_AT: usize = 13;
/// A type entry's kind follows its size.
const TYPE_KIND_AT: usize = 4;
/// The kind of entry that describes a property access.
const ACCESS: u8 = 4;
/// Far above any real name.
const MAX_NAME: usize = 4096;
const AGAIN: &str = "the file is damaged: copy it from the device again";

/// The methods of an `.ap` file, record by record.
pub fn read(file: &[u8]) -> Result<Thread<'_>> {
    let version = check_header(file)?;
    let section = |number: u32| -> Result<(Reader, u32)> {
        let mut header = Reader { file, at: if version >= AOT_VERSION { 32 } else { 28 } };
        if header.u32()? <= number {
            return Err(header.damaged("a section is missing"));
        }
        header.take(12 * number as usize)?;
        let Section { offset, count, .. } = header.section()?;
        Ok((Reader { file, at: offset as usize }, count))
    };
    let mut names = HashMap::default();
    if version >= RECORD_POOL {
        let (mut pool, _) = section(RECORD_NAMES_SECTION)?;
        for _ in 0..pool.section()?.count {
            names.insert(pool.u32()?, pool.name()?);
        }
    }
    let mut events = Vec::new();
    let (mut records, count) = section(RECORDS_SECTION)?;
    for _ in 0..count {
        let record = if version >= RECORD_POOL {
            let key = records.u32()?;
            *names.get(&key).ok_or_else(|| records.damaged("a record has no name"))?
        } else {
            records.name()?
        };
        let Section { size, count, .. } = records.section()?;
        // Writers before version 12 leave the size at 0. They write no chains either.
        let mut part = (size > 0).then(|| records.part(size)).transpose()?;
        let methods = part.as_mut().unwrap_or(&mut records);
        for _ in 0..count {
            events.push(Event::new(super::record_of_entry(record), method(methods, size > 0)?));
        }
    }
    Ok(Thread { events, is_unordered: true, ..Thread::default() })
}

/// Returns the name, and skips the types that the profiler saw in the method.
fn method<'a>(reader: &mut Reader<'a>, has_chains: bool) -> Result<&'a [u8]> {
    let mut head = reader.sized()?;
    head.take(METHOD_NAME_AT)?;
    let _code_checksum = reader.u32()?;
    for _ in 0..reader.u32()? {
        let mut entry = reader.sized()?;
        if entry.take(TYPE_KIND_AT + 1)?[TYPE_KIND_AT] == ACCESS {
            while has_chains && is_prototype_chain(reader) {
                reader.sized()?;
            }
        }
    }
    head.name()
}

/// From version 12, chains that no count includes may follow an access. Where the access says so differs with the
/// release and the device's pointer size, but only a chain is a size, a count and that many pairs of keys.
fn is_prototype_chain(reader: &Reader) -> bool {
    let word = |at| reader.file.pread_with::<u32>(at, scroll::LE).ok().map(u64::from);
    word(reader.at).zip(word(reader.at + 4)).is_some_and(|(size, count)| size == 8 + 8 * count.max(1))
}

/// Returns the version.
fn check_header(file: &[u8]) -> Result<u8> {
    let mut header = Reader { file, at: MAGIC.len() };
    let version = header.take(4)?;
    let &[0, 0, 0, version] = version else {
        return Err(Error::new("this is bytecode, not an .ap profile", "name the app's bytecode with --abc"));
    };
    if !VERSIONS.contains(&version) {
        let cause = format_args!("this is an .ap profile of version {version}, and only 8 to 16 are known");
        return Err(Error::new(cause, "record with `pandalink instrument` instead"));
    }
    let (checksum, size) = (header.u32()?, header.u32()?);
    if size as usize != file.len() {
        return Err(Error::new(format_args!("the header says {size} bytes, but there are {}", file.len()), AGAIN));
    }
    let mut actual = simd_adler32::Adler32::from_checksum(0);
    actual.write(&file[8..12]);
    actual.write(&file[16..]);
    if actual.finish() != checksum {
        return Err(Error::new("the checksum is wrong", AGAIN));
    }
    Ok(version)
}

struct Section {
    offset: u32,
    size: u32,
    count: u32,
}

struct Reader<'a> {
    /// Up to the end of the part that is being read.
    file: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn damaged(&self, cause: &str) -> Error {
        Error::new(cause, AGAIN).at_offset(self.at)
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let bytes = self.file.get(self.at..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| self.damaged("an entry runs past the end of its part of the file"))?;
        self.at += length;
        Ok(bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.take(4).map(|bytes| u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]))
    }

    fn section(&mut self) -> Result<Section> {
        Ok(Section { offset: self.u32()?, size: self.u32()?, count: self.u32()? })
    }

    fn part(&mut self, size: u32) -> Result<Self> {
        let at = self.at;
        self.take(size as usize)?;
        Ok(Self { file: &self.file[..self.at], at })
    }

    /// An entry that starts with its own size.
    fn sized(&mut self) -> Result<Self> {
        let size = (Reader { ..*self }).u32()?;
        self.part(size)
    }

    fn name(&mut self) -> Result<&'a [u8]> {
        let rest = self.file.get(self.at..).unwrap_or_default();
        let end = memchr::memchr(0, &rest[..rest.len().min(MAX_NAME)]);
        let end = end.ok_or_else(|| self.damaged("a name has no end"))?;
        self.take(end + 1).map(|name| &name[..end])
    }
}
