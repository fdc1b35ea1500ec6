//! The file header and the index region headers.

use std::ops::Range;

use super::bytes::{Cursor, Sink};
use super::{Flavour, Table, Version, metadata, text};
use crate::error::{Error, Result};

/// How bytecode starts, and the VM's `.ap` files too.
pub const MAGIC: &[u8; 8] = b"PANDA\0\0\0";
/// The checksum, an Adler-32, lies after the magic and covers everything after itself.
pub const CHECKSUM: Range<usize> = 8..12;
/// Both words of a table that the version does not have.
const ABSENT: u32 = u32::MAX;
const DYNAMIC_SIZE: u32 = 60;
/// The static header adds a flag, and later the export table.
const STATIC_SIZES: [u32; 2] = [64, 72];

/// An array of 32-bit words in the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Index {
    pub count: u32,
    pub offset: u32,
}

impl Index {
    pub const ABSENT: Self = Self { count: ABSENT, offset: ABSENT };

    fn read(cursor: &mut Cursor, entry_size: u64, what: &str) -> Result<Self> {
        let at = cursor.at;
        let index = Self { count: cursor.u32()?, offset: cursor.u32()? };
        if index.len() > 0 && u64::from(index.offset) + u64::from(index.count) * entry_size > cursor.data.len() as u64 {
            return Err(Error::damaged(at, format_args!("the {what} runs past the end of the file")));
        }
        Ok(index)
    }

    fn write(self, out: &mut Vec<u8>) {
        out.put_u32(self.count);
        out.put_u32(self.offset);
    }

    pub fn len(self) -> usize {
        if self == Self::ABSENT { 0 } else { self.count as usize }
    }

    /// Where entry `number` lies.
    pub fn position(self, number: usize) -> usize {
        self.offset as usize + 4 * number
    }

    pub fn entries(self, file: &[u8]) -> impl ExactSizeIterator<Item = u32> {
        let bytes = if self.len() == 0 { &[] } else { &file[self.position(0)..self.position(self.len())] };
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
    }
}

/// A stretch of the file whose 16-bit ids resolve through the same tables.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub span: Range<u32>,
    pub tables: [Index; 4],
}

impl Region {
    pub const SIZE: usize = 40;

    pub fn table(&self, table: Table) -> Index {
        self.tables[table as usize]
    }

    fn read(cursor: &mut Cursor) -> Result<Self> {
        let mut region = Self { span: cursor.u32()?..cursor.u32()?, ..Self::default() };
        for table in &mut region.tables {
            *table = Index::read(cursor, 4, "table of an index region")?;
        }
        Ok(region)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_u32(self.span.start);
        out.put_u32(self.span.end);
        self.tables.iter().for_each(|table| table.write(out));
    }
}

/// Where a file keeps its tables.
#[derive(Clone, Debug)]
pub struct Header {
    pub flavour: Flavour,
    pub version: Version,
    pub checksum: u32,
    pub file_size: u32,
    pub foreign: Range<u32>,
    pub classes: Index,
    /// The classes of a static file that stand for modules.
    pub exports: Index,
    /// What the static compiler reads when it imports the file. It follows the exports.
    pub metadata: Range<u32>,
    pub has_indexed_metadata: bool,
    pub programs: Index,
    pub literals: Index,
    pub region_index: Index,
    pub regions: Vec<Region>,
}

impl Header {
    /// The header of a file without items.
    pub fn new(flavour: Flavour, version: Version) -> Self {
        let none = Index::default();
        Self {
            flavour,
            version,
            checksum: 0,
            file_size: 0,
            foreign: 0..0,
            classes: none,
            exports: none,
            metadata: 0..0,
            has_indexed_metadata: false,
            programs: none,
            literals: none,
            region_index: none,
            regions: Vec::new(),
        }
    }

    pub fn size(&self) -> u32 {
        match self.flavour {
            Flavour::Dynamic => DYNAMIC_SIZE,
            Flavour::Static => STATIC_SIZES[usize::from(self.has_exports())],
        }
    }

    pub fn has_exports(&self) -> bool {
        self.flavour == Flavour::Static && self.version >= Version::STATIC_WITH_EXPORTS
    }

    /// The words before the exports: a flag for metadata and, if it is set, its size or, if it is indexed, theirs.
    pub fn export_prefix(&self) -> Vec<u32> {
        match self.metadata.len() as u32 {
            _ if self.flavour == Flavour::Dynamic || self.version < Version::STATIC_WITH_METADATA => vec![],
            _ if self.has_indexed_metadata => vec![1, 4 * self.exports.count],
            0 => vec![0],
            size => vec![1, size],
        }
    }

    /// From 0.1.0.7 the header gives the size in bytes of prefix, exports and metadata together.
    fn read_exports(&mut self, cursor: &mut Cursor) -> Result<()> {
        if self.version < Version::STATIC_WITH_METADATA {
            return Index::read(cursor, 4, "export table").map(|exports| self.exports = exports);
        }
        let whole = Index::read(cursor, 1, "export table")?;
        let mut data = Cursor::new(cursor.data, whole.offset as usize);
        let stated = if data.u32()? == 1 { Some(data.u32()?) } else { None };
        let (start, end) = (data.at as u32, whole.offset.saturating_add(whole.len() as u32));
        let other = end.checked_sub(start).and_then(|both| both.checked_sub(stated.unwrap_or(0)));
        let other = other
            .ok_or_else(|| Error::damaged(whole.offset as usize, "the export table is too short for its parts"))?;
        // Only the content tells which of the two sizes is stated.
        let are_exports = |&size: &u32| {
            size.is_multiple_of(4)
                && metadata::index_rows(&cursor.data[(start + size) as usize..end as usize]).is_some()
                && check_exports(cursor.data, Index { count: size / 4, offset: start }).is_ok()
        };
        let stated_exports = stated.filter(are_exports);
        let size = stated_exports.unwrap_or(other);
        self.exports = Index { count: size / 4, offset: start };
        (self.metadata, self.has_indexed_metadata) = (start + size..end, stated_exports.is_some());
        Ok(())
    }

    fn write_exports(&self, out: &mut Vec<u8>) {
        let prefix = 4 * self.export_prefix().len() as u32;
        let count = prefix + 4 * self.exports.count + self.metadata.len() as u32;
        if prefix == 0 { self.exports } else { Index { count, offset: self.exports.offset - prefix } }.write(out);
    }

    /// Refuses by name whatever is not bytecode of a known version. The checksum is left to [`Self::check_sum`].
    pub fn read(file: &[u8]) -> Result<Self> {
        let (flavour, version) = identify(file)?;
        let mut header = Self::new(flavour, version);
        header.checksum = Cursor::new(file, CHECKSUM.start).u32()?;
        let mut cursor = Cursor::new(file, 16);
        header.file_size = cursor.u32()?;
        if header.file_size as usize != file.len() {
            let fault = if file.len() < header.file_size as usize { "is truncated" } else { "has bytes appended" };
            let (stated, real) = (header.file_size, file.len());
            return Err(Error::damaged(
                16,
                format_args!("the file {fault}: its header says {stated} bytes, but it has {real}"),
            ));
        }
        let foreign = cursor.u32()?;
        header.foreign = foreign..foreign.saturating_add(cursor.u32()?);
        if flavour == Flavour::Static && cursor.u32()? != 0 {
            return Err(Error::new(
                "the file was quickened, which renumbers its opcodes",
                "link it before ark_quick runs",
            ));
        }
        header.classes = Index::read(&mut cursor, 4, "class index")?;
        if flavour == Flavour::Static && header.classes.offset != header.size() {
            return Err(Error::unsupported(cursor.at - 4, format_args!("the header is not that of version {version}")));
        }
        if header.has_exports() {
            header.read_exports(&mut cursor)?;
        }
        header.programs = Index::read(&mut cursor, 4, "line program index")?;
        header.literals = Index::read(&mut cursor, 4, "literal index")?;
        header.region_index = Index::read(&mut cursor, Region::SIZE as u64, "list of index regions")?;
        cursor.at = header.region_index.offset as usize;
        for _ in 0..header.region_index.len() {
            let (at, region) = (cursor.at, Region::read(&mut cursor)?);
            let free_from = header.regions.last().map_or(0, |last| last.span.end);
            if region.span.start < free_from || region.span.end < region.span.start {
                return Err(Error::damaged(at, "index regions overlap or are out of order"));
            }
            header.regions.push(region);
        }
        Ok(header)
    }

    pub fn check_sum(&self, file: &[u8]) -> Result<()> {
        let (stored, real) = (self.checksum, simd_adler32::adler32(&&file[CHECKSUM.end..]));
        if stored == real {
            return Ok(());
        }
        let cause = format!("wrong checksum: the header says {stored:#010x}, but the content gives {real:#010x}");
        Err(Error::damaged(CHECKSUM.start, cause))
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.put(MAGIC);
        out.put_u32(self.checksum);
        out.put(&self.version.0);
        out.put_u32(self.file_size);
        out.put_u32(self.foreign.start);
        out.put_u32(self.foreign.len() as u32);
        if self.flavour == Flavour::Static {
            // Not quickened.
            out.put_u32(0);
        }
        self.classes.write(out);
        if self.has_exports() {
            self.write_exports(out);
        }
        for index in [self.programs, self.literals, self.region_index] {
            index.write(out);
        }
    }

    /// The number of the region that holds `offset`.
    pub fn region_at(&self, offset: u32) -> Option<usize> {
        let number = self.regions.partition_point(|region| region.span.end <= offset);
        self.regions.get(number).filter(|region| region.span.start <= offset).map(|_| number)
    }
}

/// Upstream's writers export exactly the local classes of such names.
pub fn is_exported(descriptor: &[u8]) -> bool {
    memchr::memmem::find(descriptor, b"ETSGLOBAL").is_some()
}

/// Refuses a table that lists anything else.
pub fn check_exports(file: &[u8], exports: Index) -> Result<()> {
    let mut offsets: Vec<_> = exports.entries(file).map(|offset| offset as usize).collect();
    offsets.sort_unstable();
    offsets.dedup();
    // Each name must end before the next starts, so no byte is read twice.
    let limits = offsets.iter().skip(1).map(|&next| next.min(file.len())).chain([file.len()]);
    for (&offset, limit) in offsets.iter().zip(limits) {
        let name = Cursor::new(file, offset).text_before(limit)?;
        if !is_exported(name) {
            let cause = format!("the export table lists {}, which is no module's class", text::show(name));
            return Err(Error::unsupported(exports.offset as usize, cause));
        }
    }
    Ok(())
}

fn identify(file: &[u8]) -> Result<(Flavour, Version)> {
    const GIVE_BYTECODE: &str = "give it an .abc file from the ArkTS compiler";
    if file.starts_with(b"dex\n") || file.starts_with(b"cdex") {
        return Err(Error::new("this is an Android DEX file, not Ark bytecode", GIVE_BYTECODE));
    }
    if file.is_empty() {
        return Err(Error::new("the file is empty", GIVE_BYTECODE));
    }
    if !file.starts_with(MAGIC) && !MAGIC.starts_with(file) {
        return Err(Error::new("this is not Ark bytecode: it does not start with \"PANDA\"", GIVE_BYTECODE));
    }
    let Some(head) = file.first_chunk::<{ DYNAMIC_SIZE as usize }>() else {
        return Err(Error::damaged(file.len(), "the file is truncated inside its header"));
    };
    let words = head.as_chunks::<4>().0;
    let version = Version(words[3]);
    // The class index follows the header, so its offset gives the header's size away.
    let (may_be_dynamic, may_be_static) =
        (u32::from_le_bytes(words[8]) == DYNAMIC_SIZE, STATIC_SIZES.contains(&u32::from_le_bytes(words[9])));
    // A static file of 60 classes passes both tests, and so does a dynamic one of 72 line programs.
    let is_static = may_be_static && (!may_be_dynamic || version.is_known(Flavour::Static));
    let flavour = if is_static { Flavour::Static } else { Flavour::Dynamic };
    if version.is_known(flavour) {
        return Ok((flavour, version));
    }
    Err(match (words[2], version.0) {
        // A profile has the same magic, but its version stands where the checksum would.
        ([0, 0, 0, 1..=64], _) => Error::new(
            "this is an .ap profile, not Ark bytecode",
            "turn it into a start-up profile with `pandalink profile import`",
        ),
        (_, [0, 0, 0, 2]) if !is_static => Error::new(
            "bytecode version 0.0.0.2 (OpenHarmony 3.1) is not supported",
            "build the app for API 9 or later",
        ),
        _ if is_static => Error::new(
            format_args!("static bytecode version {version} is not supported"),
            "pandalink knows 0.0.0.5, 0.0.0.6 and 0.1.0.7: compile it with a released SDK, or update pandalink",
        ),
        _ => Error::new(
            format_args!("unknown bytecode version {version}"),
            "pandalink knows 9.0.0.0 to 24.0.0.0: build for one of those, or update pandalink",
        ),
    })
}
