//! Versions, instruction sets and the header.

use std::fs;
use std::path::PathBuf;

use pandalink::{Input, InstructionSet};

use crate::common::{fixture, repair_checksum, scratch};
use crate::{Link, assembled, assert_holds, demo};

pub fn word(file: &[u8], at: usize) -> usize {
    u32::from_le_bytes(*file[at..].first_chunk().unwrap()) as usize
}

pub fn changed(
    original: &PathBuf,
    folder: &tempfile::TempDir,
    name: &str,
    change: impl FnOnce(&mut Vec<u8>),
) -> PathBuf {
    let (mut file, path) = (fs::read(original).unwrap(), folder.path().join(name));
    change(&mut file);
    repair_checksum(&mut file);
    fs::write(&path, file).map(|()| path).unwrap()
}

#[test]
fn a_mix_of_instruction_sets_is_refused_unless_one_is_named() {
    let mut inputs = demo("release");
    let expected = Link::new(&[], &inputs).dump();
    let old = Link::new(&["--isa", "7.0-beta1", "--json"], &inputs[3..]);
    assert_ne!(old.ran.json()["symbols"]["renumbered"], serde_json::json!([]));
    inputs.splice(3.., [old.output.clone()]);
    let newer = Link::new(&["--isa", "7.0"], &assembled(&["ambiguous"]));
    Link::attempt(&[], &[&inputs[..], std::slice::from_ref(&newer.output)].concat()).ran.refused(&["--isa"]);
    assert_eq!(Link::verified(&["--isa", "7.0"], &inputs).dump(), expected);
}

#[test]
fn code_that_both_instruction_sets_accept_is_never_guessed() {
    let input = assembled(&["ambiguous"]);
    Link::attempt(&[], &input).ran.refused(&["ambiguous.abc", "both instruction sets", "--isa 7.0 or --isa 7.0-beta1"]);
    for (isa, mnemonic) in [("7.0", "ets.ldnullvalue"), ("7.0-beta1", "ets.async.dispatch")] {
        let link = Link::new(&["--isa", isa], &input);
        crate::pandalink(args!["verify", "--isa", isa, link.output, "--against", input[0]]).ok();
        assert_holds(&crate::pandalink(args!["dump", "--isa", isa, link.output]).ok().stdout, &[mnemonic]);
    }
}

#[test]
fn an_output_that_fits_both_sets_is_verified_under_that_of_its_inputs() {
    for set in [InstructionSet::Release7, InstructionSet::Release7Beta] {
        let inputs = [Input::open(&assembled(&["ambiguous"])[0]).unwrap().with_isa(Some(set))];
        let output = Input::from_bytes("out.abc", pandalink::link(&inputs, &Default::default()).unwrap().bytes);
        assert!(pandalink::verify(&output, &[]).unwrap_err().to_string().contains("both instruction sets"));
        assert!(pandalink::verify(&output, &inputs).unwrap().passed(), "{set}");
    }
}

#[test]
fn a_type_that_only_one_set_has_decides_for_it() {
    let (folder, original) = (scratch(), fixture("symbols/right.abc"));
    let listing = crate::pandalink(args!["dump", original]).ok().stdout;
    let proto = listing.lines().find(|line| line.contains(" proto")).unwrap();
    let offset = usize::from_str_radix(&proto[2..8], 16).unwrap();
    let input = [changed(&original, &folder, "in.abc", |file| file[offset] |= 0xf)];
    assert_eq!(Link::verified(&["--json"], &input).ran.json()["symbols"]["isa"], "7.0-beta1");
    Link::attempt(&["--isa", "7.0"], &input).ran.refused(&["the type novalue"]);
}

#[test]
fn what_cannot_be_told_for_certain_is_refused_by_name() {
    let (folder, original) = (scratch(), fixture("symbols/right.abc"));
    let refused = |change: fn(&mut Vec<u8>), message| {
        Link::attempt(&[], &[changed(&original, &folder, "in.abc", change)]).ran.refused(&["in.abc", message]);
    };
    refused(|file| file[12..16].copy_from_slice(&[0, 0, 0, 7]), "static bytecode version 0.0.0.7 is not supported");
    refused(|file| file[12..16].copy_from_slice(&[0, 0, 0, 5]), "the header is not that of version 0.0.0.5");
    refused(|file| file[28] = 1, "quickened");
    Link::attempt(&["--isa", "6.0"], &[original]).ran.refused(&["does not have the instruction set of release 6.0"]);
}

#[test]
fn the_defaults_of_enum_typed_annotation_elements_are_followed() {
    let dump = Link::verified(&[], &assembled(&["defaults"])).dump();
    assert_holds(
        &dump,
        &[r#"defaults/Tone, flags 0x401, "high""#, "defaults/Size, flags 0x401, value 00f2052a01000000"],
    );
}

#[test]
fn methods_out_of_order_are_refused() {
    let folder = scratch();
    let input = changed(&fixture("symbols/family.abc"), &folder, "in.abc", |file| {
        let name = memchr::memmem::find(file, b"count\0").unwrap();
        file[name] = b'm';
    });
    Link::attempt(&[], &[input]).ran.refused(&["the methods of Parent are not sorted by name"]);
}

/// A dynamic file has the number 60 where a static one counts its classes.
#[test]
fn a_file_of_sixty_classes_is_still_static() {
    let (folder, original) = (scratch(), fixture("symbols/right.abc"));
    let rename = |number: usize| {
        changed(&original, &folder, &format!("{number}.abc"), |file| {
            let name = memchr::memmem::find(file, b"LHalves;").unwrap();
            file[name + 1..name + 3].copy_from_slice(format!("{number:02}").as_bytes());
        })
    };
    let others = word(&Link::new(&[], &[rename(0)]).bytes(), 32) - 1;
    let link = Link::verified(&[], &Vec::from_iter((others..60).map(rename)));
    assert_eq!(word(&link.bytes(), 32), 60);
}

#[test]
fn the_export_table_lists_every_module() {
    let file = Link::new(&[], &demo("release")).bytes();
    let (size, offset) = (word(&file, 40), word(&file, 44));
    assert_eq!(word(&file, offset), 0, "no metadata follows");
    let name = |at| std::ffi::CStr::from_bytes_until_nul(&file[word(&file, at) + 1..]).unwrap().to_str().unwrap();
    let modules = ["base", "goods", "ledger", "main", "tariff", "util"].map(|name| format!("Ldemo/{name}/ETSGLOBAL;"));
    assert_eq!(Vec::from_iter((offset + 4..offset + size).step_by(4).map(name)), modules);
}
