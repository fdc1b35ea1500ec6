//! Writes a laid-out graph. Every offset is known by now, so stretches of the file are encoded in parallel, each
//! into a small buffer, and the whole file is never in memory.

use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::format::bytes::Sink;
use crate::format::header::CHECKSUM;
use crate::graph::{Graph, ItemId, Need};
use crate::layout::Plan;

/// Small enough to stay in the processor's cache between encoding, summing and writing.
const STRETCH: u32 = 128 << 10;

/// Where a file can be written: a `File`, or a `Cursor<Vec<u8>>`.
pub trait Output: Write + Seek + Send {}

impl<T: Write + Seek + Send> Output for T {}

/// Returns the CRC-32 of the whole file, which identifies it.
pub fn write(graph: &Graph, plan: &Plan, out: &mut dyn Output) -> io::Result<u32> {
    write_in_stretches(graph, plan, out, STRETCH)
}

/// The file does not depend on `stretch`.
pub fn write_in_stretches(graph: &Graph, plan: &Plan, out: &mut dyn Output, stretch: u32) -> io::Result<u32> {
    let out = Mutex::new(out);
    let put = |offset: u32, bytes: &[u8]| {
        let mut out = out.lock().expect("a writer does not panic");
        out.seek(SeekFrom::Start(offset.into()))?;
        out.write_all(bytes)
    };
    let write_stretch = |buffer: &mut Vec<u8>, span: Range<u32>| -> io::Result<Sums> {
        let bytes = encode(graph, plan, span.clone(), buffer);
        put(span.start, bytes)?;
        Ok(Sums::of(&bytes[if span.start == 0 { CHECKSUM.end } else { 0 }..]))
    };
    let stretches = stretches(plan, stretch).into_par_iter();
    let sums = stretches
        .map_init(|| Vec::with_capacity(2 * stretch as usize), write_stretch)
        .try_reduce(|| Sums::of(&[]), |a, b| Ok(a.then(&b)))?;

    let mut head = crate::format::header::MAGIC.to_vec();
    head.put_u32(sums.adler);
    put(0, &head)?;
    Ok(Sums::of(&head).then(&sums).crc.finalize())
}

/// They end at multiples of `stretch`: the system takes whole pages most quickly. None lies wholly inside the tables
/// or an item, so nothing is encoded more than twice.
fn stretches(plan: &Plan, stretch: u32) -> Vec<Range<u32>> {
    let (mut stretches, mut start, size) = (Vec::new(), 0, plan.header.file_size);
    while start < size {
        let first_end = match plan.items[..plan.items.partition_point(|&id| plan.offset_of(id) <= start)].last() {
            Some(&first) => plan.offset_of(first) + plan.size_of(first),
            None => plan.tables_end,
        };
        let end = first_end.max(start + 1).checked_next_multiple_of(stretch).map_or(size, |end| end.min(size));
        stretches.push(std::mem::replace(&mut start, end)..end);
    }
    stretches
}

/// Encodes all that reaches into `span`, and returns that span of the file.
fn encode<'out>(graph: &Graph, plan: &Plan, span: Range<u32>, out: &'out mut Vec<u8>) -> &'out [u8] {
    let starting_before = |offset| plan.items.partition_point(|&id| plan.offset_of(id) < offset);
    let first = starting_before(span.start + 1).saturating_sub(1);
    let (items, later) = plan.items[first..].split_at(starting_before(span.end) - first);
    let start = items.first().map_or(span.start, |&id| plan.offset_of(id).min(span.start));
    let pad_before = |next: Option<&ItemId>, out: &mut Vec<u8>| {
        let offset = (next.map_or(plan.header.file_size, |&id| plan.offset_of(id)) - start) as usize;
        if out.len() != offset {
            let may_pad = next == plan.items.first() || next.is_some_and(|&id| graph.kind(id).alignment().is_some());
            assert!(may_pad && out.len() < offset, "items are encoded as they were measured");
            out.resize(offset, 0);
        }
    };
    out.clear();
    if span.start == 0 {
        encode_tables(graph, plan, out);
    }
    for (position, &id) in items.iter().enumerate() {
        if let Some(near) = graph.fetch_ahead(|distance| items.get(position + distance).copied(), Need::Both) {
            plan.fetch(graph, near);
        }
        pad_before(Some(&id), out);
        plan.encode(graph, id, out);
    }
    pad_before(later.first(), out);
    &out[(span.start - start) as usize..(span.end - start) as usize]
}

fn encode_tables(graph: &Graph, plan: &Plan, out: &mut Vec<u8>) {
    let header = &plan.header;
    header.write(out);
    out.resize(plan.tables_end as usize, 0);
    let mut put = |offset: u32, bytes: &[u8]| out[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    let mut regions = Vec::new();
    header.regions.iter().for_each(|region| region.write(&mut regions));
    put(header.region_index.offset, &regions);
    let prefix: Vec<u8> = header.export_prefix().into_iter().flat_map(u32::to_le_bytes).collect();
    put(header.exports.offset - prefix.len() as u32, &prefix);
    put(header.metadata.start, &graph.metadata.encode(header.metadata.start));
    for (index, entries) in &plan.tables {
        let words = out[index.offset as usize..].as_chunks_mut().0.iter_mut();
        words.zip(entries).for_each(|(word, &id)| *word = plan.offset_of(id).to_le_bytes());
    }
}

/// The checksums of a stretch.
struct Sums {
    size: u64,
    adler: u32,
    crc: crc32fast::Hasher,
}

impl Sums {
    fn of(bytes: &[u8]) -> Self {
        let mut crc = crc32fast::Hasher::new();
        crc.update(bytes);
        Self { size: bytes.len() as u64, adler: simd_adler32::adler32(&bytes), crc }
    }

    /// The sums of this stretch and the next together.
    fn then(mut self, next: &Self) -> Self {
        const MODULUS: u64 = 65521;
        let halves = |adler: u32| (u64::from(adler & 0xffff), u64::from(adler >> 16));
        let ((low, high), (next_low, next_high)) = (halves(self.adler), halves(next.adler));
        // The next stretch started its sum of bytes at 1, and should have started it at `low`.
        let carried = low + MODULUS - 1;
        let (low, high) = ((carried + next_low) % MODULUS, (high + next_high + carried * next.size) % MODULUS);
        self.adler = (high << 16 | low) as u32;
        self.size += next.size;
        self.crc.combine(&next.crc);
        self
    }
}
