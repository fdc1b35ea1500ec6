//! Finds the references in a batch of code items.
//!
//! Where an instruction starts depends on the one before, so a processor that scans one method mostly waits for
//! memory. Four methods are therefore scanned in step, each in a *lane*. That loop only notes which instructions
//! need a look, and has no branch that depends on them.

use super::code::Bounded;
use super::tables::Span;
use super::{File, check_edges, check_size};
use crate::error::{Error, Result};
use crate::format::isa::{Strides, Traits};
use crate::format::{Form, Isa, Kind, Role};
use crate::graph::{Edge, Item, ItemId};
use crate::prefetch;

const LANES: usize = 4;

/// Code items in file order, whose edge ranges count within the batch.
pub struct Batch {
    pub items: Vec<Item>,
    pub edges: Vec<Edge>,
}

impl Batch {
    /// Where in the file the edge at `place` is stored.
    #[cold]
    pub fn offset_of(&self, place: usize) -> usize {
        let holder = self.items.iter().find(|item| item.edge_range().contains(&place));
        holder.map_or(0, Item::offset_as_read) + self.edges[place].at()
    }
}

/// The scan of one code item. All positions are file offsets.
#[derive(Clone, Copy, Default)]
struct Lane {
    /// The item's position in the batch.
    number: usize,
    at: usize,
    /// Of the instructions.
    end: usize,
    has_tries: bool,
    /// The lane's part of [`Scanner::notes`], as far as it is filled.
    first_note: usize,
    next_note: usize,
}

pub struct Scanner<'a, 'data> {
    file: &'a File<'data>,
    isa: &'static Isa,
    /// Where the instructions start that have references, or are unknown.
    notes: Vec<u32>,
    edges: Vec<Edge>,
    /// The region of the last item, and for each role its table there and the bits of its operand.
    tables: Option<(u32, [(Span, u32); Role::LIMIT])>,
}

impl<'a, 'data> Scanner<'a, 'data> {
    pub fn new(file: &'a File<'data>, isa: &'static Isa) -> Self {
        Self { file, isa, notes: Vec::new(), edges: Vec::new(), tables: None }
    }

    pub fn scan(&mut self, batch: &[Bounded]) -> Result<Batch> {
        prefetch::all(&self.file.data[batch[0].start as usize..batch[batch.len() - 1].start as usize]);
        let mut waiting = Vec::with_capacity(batch.len());
        for (number, item) in batch.iter().enumerate() {
            let code = item.read(self.file)?;
            check_size(item.start as usize, code.body.len())?;
            let at = item.start as usize + code.head_size;
            waiting.push(Lane {
                number,
                at,
                end: at + code.body.len(),
                has_tries: code.has_tries(),
                ..Lane::default()
            });
        }
        let room = waiting.iter().map(|lane| lane.end - lane.at + 1).max().unwrap_or(0);
        if self.notes.len() < LANES * room {
            self.notes = vec![0; LANES * room];
        }
        self.edges.clear();
        let mut items = vec![Item::new(Kind::Primitive, &[], 0, 0, &[]); batch.len()];
        let mut waiting = waiting.into_iter();
        let mut start = |first_note| Some(Lane { first_note, next_note: first_note, ..waiting.next()? });
        let (data, strides) = (self.file.data, self.isa.strides());
        let mut lanes: Vec<_> = (0..LANES).filter_map(|lane| start(lane * room)).collect();
        while let Ok(all) = <&mut [Lane; LANES]>::try_from(&mut lanes[..]) {
            *all = advance(*all, data, strides, &mut self.notes);
            let ended = all.iter().position(|lane| lane.at >= lane.end).expect("lanes run until one ends");
            let lane = all[ended];
            items[lane.number] = self.finish(lane, batch[lane.number])?;
            match start(lane.first_note) {
                Some(next) => all[ended] = next,
                None => _ = lanes.remove(ended),
            }
        }
        for lane in lanes {
            let [lane] = advance([lane], data, strides, &mut self.notes);
            items[lane.number] = self.finish(lane, batch[lane.number])?;
        }
        Ok(Batch { items, edges: self.edges.clone() })
    }

    /// Turns the lane's notes and the item's catch types into edges.
    fn finish(&mut self, lane: Lane, bounded: Bounded) -> Result<Item> {
        let (file, strides, first_edge) = (self.file, self.isa.strides(), self.edges.len());
        let (start, region) = (bounded.start as usize, bounded.region as usize);
        let tables = match &mut self.tables {
            Some((known, tables)) if *known == bounded.region => &*tables,
            stale => {
                let table = |bits| {
                    let role = Role::from_bits(bits as u32);
                    (file.tables.span(role.form(), region), if role.width() == Some(2) { 0xffff } else { u32::MAX })
                };
                &stale.insert((bounded.region, std::array::from_fn(table))).1
            }
        };
        let (data, edges) = (file.data, &mut self.edges);
        for at in self.notes[lane.first_note..lane.next_note].iter().map(|&at| at as usize) {
            let word = data.get(at..at + 8).map(|word| u64::from_le_bytes(word.try_into().expect("it has 8 bytes")));
            match word.map(|word| (word, strides.of(word as u8, (word >> 8) as u8))) {
                Some((word, stride)) if stride.reference_at != 0 => {
                    let (hole, word) = (at + usize::from(stride.reference_at), word >> (8 * stride.reference_at));
                    let (table, mask) = tables[stride.role as usize];
                    edges.push(Edge::new(hole - start, stride.role, ItemId(table.entry(word as u32 & mask, hole)?)));
                }
                _ => add_any_references(self.isa, &data[..lane.end], at, start, tables, edges)?,
            }
        }
        if lane.at > lane.end {
            return Err(Error::damaged(lane.end, "a method's code ends inside an instruction"));
        }
        let (try_blocks, end) = if lane.has_tries { bounded.read(file)?.try_blocks()? } else { (Vec::new(), lane.end) };
        for catch in try_blocks.iter().flat_map(|block| &block.catches) {
            if let Some(slot) = catch.type_number.checked_sub(1) {
                let entry = file.tables.span(Form::CatchSlot, region).entry(slot, catch.type_at)?;
                self.edges.push(Edge::new(catch.type_at - start, Role::CatchType, ItemId(entry)));
            }
        }
        let edges = &self.edges[first_edge..];
        check_size(start, end - start).and_then(|()| check_edges(start, edges.len()))?;
        Ok(Item::new(Kind::Code, &file.data[start..end], bounded.start, first_edge, edges))
    }
}

/// Runs until a lane is at or past its end.
#[inline(never)]
fn advance<const N: usize>(lanes: [Lane; N], data: &[u8], strides: &Strides, notes: &mut [u32]) -> [Lane; N] {
    let (mut positions, mut next_notes) = (lanes.map(|lane| lane.at as u32), lanes.map(|lane| lane.next_note));
    // Each with the byte after it, so that one test tells whether there is an instruction and two bytes to read.
    let bodies = lanes.map(|lane| &data[..data.len().min(lane.end + 1)]);
    'steps: loop {
        for lane in 0..N {
            let at = positions[lane] as usize;
            let stride = match bodies[lane].get(at..at + 2) {
                Some(&[first, second]) => strides.of(first, second),
                _ if at >= lanes[lane].end => break 'steps,
                _ => strides.of(data[at], u8::MAX),
            };
            notes[next_notes[lane]] = at as u32;
            next_notes[lane] += usize::from(stride.needs_look);
            positions[lane] += u32::from(stride.size);
        }
    }
    std::array::from_fn(|lane| Lane { at: positions[lane] as usize, next_note: next_notes[lane], ..lanes[lane] })
}

/// For the instruction at `at` of the item at `start`, whatever its form. `data` ends with the instructions.
fn add_any_references(
    isa: &Isa,
    data: &[u8],
    at: usize,
    start: usize,
    tables: &[(Span, u32)],
    edges: &mut Vec<Edge>,
) -> Result<()> {
    let rest = &data[at..];
    let Some(opcode) = isa.opcode_at(rest) else {
        let cause = format!("unknown or incomplete instruction {:02x?}", &rest[..rest.len().min(2)]);
        return Err(Error::damaged(at, cause));
    };
    if opcode.traits.contains(Traits::HIDES_LITERAL) {
        return Err(Error::unsupported(at, format_args!("{} hides a literal array", opcode.mnemonic)));
    }
    for (operand, role) in opcode.references() {
        let hole = at + operand.at();
        let entry = tables[role as usize].0.entry(operand.read(rest) as u32, hole)?;
        edges.push(Edge::new(hole - start, role, ItemId(entry)));
    }
    Ok(())
}
