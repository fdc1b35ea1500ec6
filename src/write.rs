//! Writes a laid-out graph. Every offset is known by now, so stretches of the file are encoded in parallel, each
//! into a small buffer, and the whole file is never in memory.

use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Mutex;

use rayon::prelude::*;

use crate::format::bytes::Sink;
use crate::format::header::CHECKSUM;
use crate::graph::{Graph, ItemId, Need};
use crate::layout::Plan;

/// Small enough to stay in the processor's cache between encoding, summing and writing.
const STRETCH: u32 = 256 << 10;

/// Where a file can be written: a `File`, or a `Cursor<Vec<u8>>`.
pub trait Output: Write + Seek + Send {}

impl<T: Write + Seek + Send> Output for T {}

/// Returns the CRC-32 of the whole file, which identifies it.
pub fn write(graph: &Graph, plan: &Plan, out: &mut dyn Output) -> io::Result<u32> {
    let out = Mutex::new(out);
    let put = |offset: u32, bytes: &[u8]| {
        let mut out = out.lock().expect("a writer does not panic");
        out.seek(SeekFrom::Start(offset.into()))?;
        out.write_all(bytes)
    };
    let write_stretch = |buffer: &mut Vec<u8>, (start, items): (u32, &[ItemId])| -> io::Result<Sums> {
        buffer.clear();
        if start == 0 {
            encode_tables(graph, plan, buffer);
        }
        for (position, &id) in items.iter().enumerate() {
            if let Some(near) = graph.fetch_ahead(|distance| items.get(position + distance).copied(), Need::Both) {
                plan.fetch(graph, near);
            }
            // Only padding is missing.
            let offset = (plan.offset_of(id) - start) as usize;
            if buffer.len() != offset {
                assert!(buffer.len() < offset, "items are encoded as they were measured");
                buffer.resize(offset, 0);
            }
            plan.encode(graph, id, buffer);
        }
        put(start, buffer)?;
        Ok(Sums::of(&buffer[if start == 0 { CHECKSUM.end } else { 0 }..]))
    };
    let stretches = stretches(plan).into_par_iter();
    let sums = stretches
        .map_init(|| Vec::with_capacity(2 * STRETCH as usize), write_stretch)
        .try_reduce(|| Sums::of(&[]), |a, b| Ok(a.then(&b)))?;
    assert_eq!(
        CHECKSUM.end as u64 + sums.size,
        u64::from(plan.header.file_size),
        "items were encoded as they were measured"
    );

    let mut head = crate::format::header::MAGIC.to_vec();
    head.put_u32(sums.adler);
    put(0, &head)?;
    Ok(Sums::of(&head).then(&sums).crc.finalize())
}

/// Each with the offset at which the one before ends. The first has the header and the tables.
fn stretches(plan: &Plan) -> Vec<(u32, &[ItemId])> {
    let (mut stretches, mut start, mut rest) = (Vec::new(), 0u32, &plan.items[..]);
    while !rest.is_empty() {
        let count = rest.partition_point(|&id| plan.offset_of(id) < start.saturating_add(STRETCH)).max(1);
        let (items, last) = (&rest[..count], rest[count - 1]);
        stretches.push((start, items));
        (start, rest) = (plan.offset_of(last) + plan.size_of(last), &rest[count..]);
    }
    stretches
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
    put(header.metadata.start, graph.metadata);
    for (index, entries) in &plan.tables {
        (index.offset..).step_by(4).zip(entries).for_each(|(at, &id)| put(at, &plan.offset_of(id).to_le_bytes()));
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
