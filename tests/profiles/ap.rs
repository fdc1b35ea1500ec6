//! `.ap` files. The writer here follows the VM's, with junk wherever that leaves padding.

use std::fs;

use pretty_assertions::assert_eq;

use crate::common::{shared, words};
use crate::{assert_refused, demo, import, profile_of};

const RECORDS: [(&str, &[&str]); 3] = [
    ("demo/text", &["func_main_0", "#*#greet"]),
    ("system/framework", &["func_main_0"]),
    ("demo/account", &["#~@0>#deposit"]),
];
const JUNK: u8 = 0xa5;

/// The record whose key is 104 starts like a prototype chain, since its section's offset is 12.
fn key(record: usize) -> usize {
    103 + record
}

fn method(version: u8, name: &str) -> Vec<u8> {
    let size = (13 + name.len() + 1).next_multiple_of(4);
    let mut out = [&words(&[size, 0x1234, 7]), &[1][..], name.as_bytes(), &[0]].concat();
    out.resize(size, JUNK);
    let entry = |size: usize, kind: u8| [words(&[size]), vec![kind], vec![JUNK; size - 5]].concat();
    let chain = |count: usize| [words(&[8 + 8 * count.max(1), count]), vec![JUNK; 8 * count.max(1)]].concat();
    let chains = if version >= 12 { [chain(0), chain(3)].concat() } else { Vec::new() };
    let types = [entry(24, 1), entry(200, 4), chains.clone(), entry(36, 3), entry(200, 4), chains];
    [out, words(&[0xc0de, 4]), types.concat()].concat()
}

fn ap(version: u8) -> Vec<u8> {
    let (mut records, mut pool) = (Vec::new(), Vec::new());
    for (number, (record, names)) in RECORDS.into_iter().enumerate() {
        let (key, name) = (words(&[key(number)]), [record.as_bytes(), &[0]].concat());
        let methods: Vec<_> = names.iter().flat_map(|name| method(version, name)).collect();
        records.extend(if version >= 9 { &key } else { &name });
        records.extend([words(&[12, if version >= 12 { methods.len() } else { 0 }, names.len()]), methods].concat());
        pool.extend([key, name].concat());
    }
    let pool = [words(&[12, pool.len() + 12, RECORDS.len()]), pool].concat();
    let mut sections = vec![(words(&[8, 0]), 1), (records, RECORDS.len()), (words(&[12, 0, 0]), 1)];
    sections.extend((version >= 9).then_some((pool, 1)));

    let mut file = [&b"PANDA\0\0\0"[..], &[0, 0, 0, version], &words(&[0, 0, 0, 0x1234_5678])].concat();
    file.extend(if version >= 13 { &[4, 0, 0, 5][..] } else { &[] });
    file.extend(words(&[sections.len()]));
    let mut offset = file.len() + 12 * sections.len();
    for (content, count) in &sections {
        file.extend(words(&[offset, content.len(), *count]));
        offset += content.len();
    }
    file.extend(sections.into_iter().flat_map(|(content, _)| content));
    sealed(file)
}

/// With the right size and checksum.
fn sealed(mut file: Vec<u8>) -> Vec<u8> {
    let size = words(&[file.len()]);
    file[16..20].copy_from_slice(&size);
    let mut checksum = simd_adler32::Adler32::from_checksum(0);
    checksum.write(&[&file[8..12], &file[16..]].concat());
    file[12..16].copy_from_slice(&checksum.finish().to_le_bytes());
    file
}

#[test]
fn every_version_gives_its_methods() {
    let own = ["demo/text::func_main_0", "demo/text::#*#greet", "demo/account::#~@0>#deposit"];
    let all = [own[0], own[1], "system/framework::func_main_0", own[2]];
    for version in 8..=16 {
        assert_eq!(import(ap(version), &[], None).unwrap().profile.to_string(), profile_of(&all), "{version}");
        let filtered = import(ap(version), &[demo()], None).unwrap();
        assert_eq!(filtered.profile.to_string(), profile_of(&own));
        assert_eq!(filtered.warnings, ["run: left out 1 names that --abc lacks"]);
    }
}

#[test]
fn unknown_and_damaged_files_are_refused() {
    for version in [7, 17] {
        assert_refused(import(ap(version), &[], None), &format!("version {version}, and only 8 to 16"));
    }
    assert_refused(import(fs::read(demo()).unwrap(), &[], None), "this is bytecode");
    assert_refused(import(&ap(16)[..100], &[], None), "but there are 100");
    let mut flipped = ap(16);
    flipped[200] ^= 1;
    assert_refused(import(flipped, &[], None), "checksum");
    assert_refused(import(ap(16), &[crate::fixture("demo/script.abc")], None), "different build");
    assert_refused(import(ap(16), &[], Some("greet")), "--until needs an order");
    assert_refused(import(ap(16), &[], Some("1s")), "--until needs times");
}

#[test]
fn no_count_or_size_is_trusted() {
    for version in [8, 16] {
        let whole = ap(version);
        let mut refusals = 0;
        for at in 20..whole.len() - 4 {
            for value in [0, 0x7fff_ffff, 0xffff_ffff] {
                let mut file = whole.clone();
                file[at..at + 4].copy_from_slice(&words(&[value]));
                match import(sealed(file), &[], None) {
                    Ok(imported) => assert!(imported.methods <= 4),
                    Err(_) => refusals += 1,
                }
            }
        }
        assert!(refusals > 100);
        // Only the end of an old file is never read.
        for length in 20..whole.len() - 12 {
            assert_refused(import(sealed(whole[..length].to_vec()), &[], None), "damaged");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn corpus_samples_give_their_methods() {
    for (name, methods) in [("contacts_modules", 419), ("mms_modules", 333), ("ap_file_viewer_test", 2)] {
        let imported = import(fs::read(shared(&format!("corpus/ap/{name}.ap"))).unwrap(), &[], None).unwrap();
        assert_eq!((imported.methods, imported.warnings.len()), (methods, 0), "{name}");
        assert!(imported.profile.to_string().contains("::func_main_0\n"));
    }
}
