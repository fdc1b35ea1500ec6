//! What the VM assumes and the reader does not check. The reader has covered the checksum, every offset and
//! slot, and each method's region number.

use std::ops::Range;

use rayon::prelude::*;

use super::Verdict;
use crate::format::bytes::Cursor;
use crate::format::code::{Code, Instruction};
use crate::format::isa::OperandKind;
use crate::format::known::NO_CACHE;
use crate::format::{Role, text};
use crate::graph::{CodeId, Graph, ItemId, MethodId};

pub fn check_indexes(graph: &Graph, verdict: &mut Verdict) {
    let source = &graph.sources[0];
    let (header, data) = (&source.header, source.data);
    let names: Vec<_> = header.classes.entries(data).map(|offset| Cursor::new(data, offset as usize).text()).collect();
    match names.into_iter().collect::<Result<Vec<_>, _>>() {
        Err(error) => verdict.faults.push(format!("class index: {error}")),
        Ok(names) if names.is_sorted_by(|a, b| text::compare(a, b).is_lt()) => {}
        // es2abc's own output can be out of order, and the dynamic VM only walks the index.
        Ok(_) if graph.format.is_dynamic() => verdict.notes.push("the class index is not sorted by descriptor".into()),
        Ok(_) => verdict.faults.push("the class index is not sorted by descriptor".into()),
    }
    for &class in graph.classes.iter().filter(|_| !graph.format.is_dynamic()) {
        if !graph.has_sorted_methods(class) {
            verdict.faults.push(format!("the methods of {} are not sorted by name", graph.label(class)));
        }
        let region = |id: ItemId| header.region_at(graph.origin(id));
        if graph.members(class).last().is_some_and(|last| region(last) != region(class.0)) {
            verdict.faults.push(format!("{} lies in two index regions", graph.label(class)));
        }
    }
    let tables = header.regions.iter().flat_map(|region| region.tables);
    for table in tables.clone().chain([header.classes, header.programs, header.literals]) {
        if table.len() > 0 && !table.offset.is_multiple_of(4) {
            verdict.faults.push(format!("the table at {:#x} is not aligned to 4 bytes", table.offset));
        }
    }
    if tables.clone().any(|table| table.len() > 1 << 16) {
        verdict.faults.push("an index region's table has more than 65536 entries".into());
    }
    if graph.format.is_dynamic() {
        let is_inside = (header.size() + 1..header.file_size).contains(&header.literals.offset);
        match graph.format.lists_literals() {
            true if !is_inside => verdict.faults.push("the literal index lies outside the file".into()),
            false if header.literals.offset != u32::MAX => {
                verdict.faults.push("this version has no literal index".into())
            }
            _ => {}
        }
    }
}

/// One line for each faulty method.
pub fn check_methods(graph: &Graph) -> Vec<String> {
    let mut owners: Vec<_> = graph.all_methods().map(|method| (graph.code_of(method), method)).collect();
    owners.sort_unstable();
    let check_sharers = |sharers: &[(Option<CodeId>, MethodId)]| -> Vec<_> {
        let needed_slots = match sharers[0].0 {
            Some(code) => check_code(graph, graph.code(code)),
            None if graph.format.is_dynamic() => Err("it has no code".to_owned()),
            None => Ok(0),
        };
        let fault = |method| match needed_slots.as_ref().map(|&needed| (needed, graph.cache_slots(method))) {
            Ok((needed, stated)) if needed <= i64::from(stated) => None,
            Ok((needed, stated)) => {
                Some(format!("it needs {needed} cache slots, but its annotation gives it {stated}"))
            }
            Err(fault) => Some(fault.clone()),
        };
        sharers
            .iter()
            .filter_map(|&(_, method)| fault(method).map(|fault| format!("{}: {fault}", graph.full_label(method))))
            .collect()
    };
    let mut faults: Vec<_> = owners.par_chunk_by(|a, b| a.0 == b.0).flat_map_iter(check_sharers).collect();
    let wide = graph.edges.iter().filter(|edge| edge.role() == Role::WideValue);
    let misaligned = wide.map(|edge| graph.origin(edge.target)).find(|offset| !offset.is_multiple_of(8));
    faults.extend(misaligned.map(|offset| format!("the value at {offset:#x} is not aligned to 8 bytes")));
    faults
}

/// Returns how many cache slots the code needs.
fn check_code(graph: &Graph, code: Code) -> Result<i64, String> {
    let instructions = || code.instructions(graph.format.isa);
    let mut starts = vec![false; code.body.len() + 1];
    let (mut falls_through, mut destinations, mut caches) = (true, Vec::new(), Vec::new());
    for instruction in instructions() {
        starts[instruction.pc as usize] = true;
        falls_through = instruction.opcode.falls_through();
        destinations.extend(instruction.destination().map(|destination| (instruction.pc, destination)));
        caches.extend(
            instruction
                .operand(OperandKind::Cache)
                .map(|slot| slot..slot + i64::from(instruction.opcode.cache_slots())),
        );
        check_registers(graph, code, instruction)?;
    }
    if falls_through && graph.format.is_dynamic() {
        return Err("it runs past the end of its code".into());
    }
    let is_start = |pc: i64| usize::try_from(pc).is_ok_and(|pc| starts.get(pc) == Some(&true));
    if let Some((pc, _)) = destinations.into_iter().find(|&(_, destination)| !is_start(destination)) {
        return Err(format!("the jump at pc {pc} does not lead to an instruction"));
    }
    let is_whole = |pcs: &Range<u32>| {
        is_start(pcs.start.into()) && (is_start(pcs.end.into()) || pcs.end as usize == code.body.len())
    };
    for block in code.try_blocks().map_err(|error| error.to_string())?.0 {
        if !is_whole(&block.pcs) || !block.catches.iter().all(|catch| is_whole(&catch.handler)) {
            return Err(format!("the try block at pc {} or its handler cuts an instruction", block.pcs.start));
        }
    }
    check_caches(caches)
}

fn check_registers(graph: &Graph, code: Code, instruction: Instruction) -> Result<(), String> {
    // A static call pads its operands with register 0, even in a method that has none.
    let count = (i64::from(code.registers) + i64::from(code.arguments)).max(i64::from(!graph.format.is_dynamic()));
    let named = instruction.operands().filter(|(operand, _)| operand.kind.is_register()).map(|(_, register)| register);
    match named.chain(instruction.register_range().map(|range| range.end - 1)).max() {
        Some(highest) if highest >= count => Err(format!("pc {} uses register {highest} of {count}", instruction.pc)),
        _ => Ok(()),
    }
}

fn check_caches(mut caches: Vec<Range<i64>>) -> Result<i64, String> {
    let without_cache = caches.iter().any(|slots| slots.start == i64::from(NO_CACHE));
    caches.retain(|slots| slots.start != i64::from(NO_CACHE));
    caches.sort_unstable_by_key(|slots| slots.start);
    if let Some(pair) = caches.windows(2).find(|pair| pair[0].end > pair[1].start) {
        return Err(format!("two instructions share cache slot {}", pair[1].start));
    }
    Ok(caches.last().map_or(0, |slots| slots.end).max(if without_cache { NO_CACHE.into() } else { 0 }))
}
