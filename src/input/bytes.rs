//! The bytes of a file, or of a part of one.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapOptions};

/// Smaller files are read: that is quicker, and a process can hold only so many mappings.
const MAP_FROM: u64 = 128 << 10;

/// Cheap to clone. The stored members of an archive are never copied.
#[derive(Clone)]
pub struct Bytes {
    whole: Arc<Whole>,
    range: Range<usize>,
}

enum Whole {
    Mapped(Mmap),
    Owned(Vec<u8>),
}

impl Bytes {
    pub fn load(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > u32::MAX.into() {
            return Err(io::Error::other("it is larger than 4 GiB, the limit of the format"));
        }
        if size < MAP_FROM {
            // A pipe has no size. Through `take`, reading does not ask for the size again.
            let mut bytes = Vec::with_capacity(size as usize);
            return file.take(u32::MAX.into()).read_to_end(&mut bytes).map(|_| bytes.into());
        }
        // SAFETY: the mapping is only read, and as with any linker, inputs must not change during a link.
        #[expect(unsafe_code, reason = "mapping a file")]
        let map = unsafe { MmapOptions::new().populate().map(&file) }?;
        Ok(Self { range: 0..map.len(), whole: Arc::new(Whole::Mapped(map)) })
    }

    /// The `size` bytes from `start`, if they are all there.
    pub fn part(&self, start: u64, size: u64) -> Option<Self> {
        let end = start.checked_add(size).filter(|&end| end <= self.range.len() as u64)?;
        let range = self.range.start + start as usize..self.range.start + end as usize;
        Some(Self { whole: Arc::clone(&self.whole), range })
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), whole: Arc::new(Whole::Owned(bytes)) }
    }
}

impl AsRef<[u8]> for Bytes {
    fn as_ref(&self) -> &[u8] {
        match &*self.whole {
            Whole::Mapped(map) => &map[self.range.clone()],
            Whole::Owned(bytes) => &bytes[self.range.clone()],
        }
    }
}
