//! The compiler's metadata, in both layouts that version 0.1.0.7 has.

use std::path::PathBuf;

use crate::common::{scratch, words};
use crate::formats::{changed, word};
use crate::{Link, demo};

const NAMES: &[u8] = b"\x07pkg\0\x0bfirst\0\x0dsecond\0\0";
const COMPRESSED: &[u8] = b"\x78\x9c opaque..\0";

/// Two modules of one package, whose names start at `names`.
fn index(names: usize) -> Vec<u8> {
    [&words(&[2, names, names + 5, 70, names, names + 12, 80])[..], COMPRESSED].concat()
}

/// The linked demo with a new export section. `parts` gets the size of the exports and the offset of [`NAMES`], and
/// returns the size to state and the metadata.
fn demo_with(folder: &tempfile::TempDir, parts: impl FnOnce(usize, usize) -> (usize, Vec<u8>)) -> PathBuf {
    changed(&Link::new(&[], &demo("release")).output, folder, "metadata.abc", |file| {
        let exports = file[word(file, 44)..][4..word(file, 40)].to_vec();
        file.resize(file.len().next_multiple_of(4), 0);
        let (stated, metadata) = parts(exports.len(), file.len());
        file.extend(NAMES.iter().chain(&[0; 3]));
        let (offset, section) = (file.len(), [words(&[1, stated]), exports, metadata].concat());
        file.extend(&section);
        file.splice(40..48, words(&[section.len(), offset]));
        file.splice(16..20, words(&[offset + section.len()]));
    })
}

/// The flag, the stated size, and what follows the six exports.
fn section(file: &[u8]) -> (usize, usize, &[u8]) {
    let section = &file[word(file, 44)..][..word(file, 40)];
    (word(section, 0), word(section, 4), &section[8 + 6 * 4..])
}

#[test]
fn plain_metadata_is_kept_whatever_its_size() {
    for size in [1, 4, 20, 24, 28, 101] {
        let metadata = Vec::from_iter(COMPRESSED.iter().copied().cycle().take(size));
        let folder = scratch();
        let file = Link::verified(&[], &[demo_with(&folder, |_, _| (size, metadata.clone()))]).bytes();
        assert_eq!(section(&file), (1, size, &metadata[..]));
    }
}

#[test]
fn the_names_of_indexed_metadata_move_with_it() {
    let folder = scratch();
    let link = Link::verified(&[], &[demo_with(&folder, |exports, names| (exports, index(names)))]);
    let file = link.bytes();
    let (flag, stated, metadata) = section(&file);
    let name = |at| std::ffi::CStr::from_bytes_until_nul(&file[word(metadata, at) + 1..]).unwrap().to_str().unwrap();
    assert_eq!((flag, stated), (1, 6 * 4));
    assert_eq!([4, 8, 16, 20].map(name), ["pkg", "first", "pkg", "second"]);
    assert_eq!(([0, 12, 24].map(|at| word(metadata, at)), &metadata[28..]), ([2, 70, 80], COMPRESSED));
    assert_eq!(Link::new(&[], std::slice::from_ref(&link.output)).bytes(), file);
}

#[test]
fn indexed_metadata_may_be_empty() {
    let folder = scratch();
    let file = Link::verified(&[], &[demo_with(&folder, |exports, _| (exports, Vec::new()))]).bytes();
    assert_eq!(section(&file), (1, 6 * 4, &[][..]));
}

#[test]
fn metadata_is_dropped_from_several_inputs() {
    let folder = scratch();
    let input = demo_with(&folder, |exports, names| (exports, index(names)));
    let link = Link::verified(&["--json"], &[&[input.clone()][..], &crate::assembled(&["right"])].concat());
    assert_eq!(link.ran.json()["symbols"]["dropped_metadata"], serde_json::json!([input]));
    let file = link.bytes();
    assert_eq!(word(&file, word(&file, 44)), 0);
}

#[test]
fn an_index_that_names_no_string_is_refused() {
    for names in [|names| names + 1, |_| 0xffff_0000] as [fn(usize) -> usize; 2] {
        let folder = scratch();
        let input = demo_with(&folder, |exports, offset| (exports, index(names(offset))));
        Link::attempt(&[], &[input]).ran.refused(&["metadata's index"]);
    }
}

#[test]
fn a_long_name_that_is_exported_very_often_is_read_once() {
    const TIMES: usize = 250_000;
    let (folder, plain) = (scratch(), Link::new(&[], &demo("release")));
    for prefix in [&[0][..], &[1, 4 * TIMES]] {
        let input = changed(&plain.output, &folder, "repeats.abc", |file| {
            file.resize(file.len().next_multiple_of(4), 0);
            let section = [words(prefix), words(&vec![file.len(); TIMES])].concat();
            // A string of 2^20 ASCII bytes.
            file.extend([&[0x81, 0x80, 0x80, 0x01][..], &vec![b'a'; (1 << 20) - 9], b"ETSGLOBAL\0\0\0\0"].concat());
            let offset = file.len();
            file.extend(&section);
            file.splice(40..48, words(&[section.len(), offset]));
            file.splice(16..20, words(&[offset + section.len()]));
        });
        let file = Link::new(&[], &[input]).bytes();
        assert_eq!(word(&file, 40), 4 * (prefix.len() + 6));
    }
}
