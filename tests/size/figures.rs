//! The sizes and page counts that `docs/size.md` gives. `--nocapture` prints them.

use std::fs;
use std::io::Write;

use super::*;
use crate::common::{APPS, abcref, app_file, real, shared};

fn deflated(path: &Path) -> usize {
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::new(6));
    encoder.write_all(&fs::read(path).unwrap()).unwrap();
    encoder.finish().unwrap().len()
}

#[test]
#[ignore = "needs the shipped apps"]
fn real_release_apps_shrink_by_their_targets() {
    let targets = [
        ("13.0.1.0_flamechase", 32.4),
        ("12.0.6.0_harmonytavern", 31.7),
        ("13.0.1.0_njucal_release", 28.6),
        ("12.0.2.0_elecdraw_release", 18.1),
    ];
    for (name, target) in targets {
        let input = real(&format!("abc/{name}.abc"));
        let (linked, before) = (Linked::new(&[&input], &["--small"]), fs::metadata(&input).unwrap().len() as i64);
        let percent = |saved: i64| 100.0 * saved as f64 / before as f64;
        let shares = ["/saved_by_linking", "/fold_code/bytes_saved", "/outline/bytes_saved", "/debug_info/bytes_saved"];
        let (shares, saved) = (shares.map(|share| percent(linked.figure(share))), percent(before - linked.size()));
        let deflated = [deflated(&input), deflated(&linked.file)];
        println!("{name}: {before} -> {}, {saved:.1}% = {shares:.1?}, deflated {deflated:?}", linked.size());
        assert!(saved > target && deflated[1] < deflated[0]);
    }
}

fn assert_no_more_pages(app: &str) {
    let (input, profile) = ([app_file(app, "app.abc")], app_file(app, "hot.txt"));
    let [plain, small] = [&[][..], &["--small"]].map(|flags| {
        let linked = Linked::new(&input, &[flags, &["--profile", profile.to_str().unwrap()]].concat());
        let modelled =
            ["first_launch", "later_launch"].map(|launch| linked.report["pages_after"][launch].as_u64().unwrap());
        let counted = abcref(args!["pages", linked.file, profile]).ok().stdout;
        let counted = counted.lines().map(|line| line.split(' ').nth(2).unwrap().parse::<u64>().unwrap());
        Vec::from_iter(modelled.into_iter().chain(counted))
    });
    println!("{app}: {plain:?} -> {small:?}");
    assert!(small.iter().zip(&plain).all(|(small, plain)| small <= plain), "{app}: {plain:?} -> {small:?}");
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_small_costs_no_start_up_page() {
    assert_no_more_pages("notes");
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_pages_before_are_those_of_the_input() {
    let (input, profile) = ([app_file("notes", "app.abc")], app_file("notes", "hot.txt"));
    let linked = Linked::new(&input, &["--fold-code", "--profile", profile.to_str().unwrap()]);
    assert_eq!(linked.report["pages_before"], serde_json::json!({ "first_launch": 173, "later_launch": 105 }));
}

#[test]
#[ignore = "slow in a debug build, and needs the corpus"]
fn real_size_apps_lose_no_start_up_page() {
    APPS.into_iter().for_each(assert_no_more_pages);
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_stripped_static_code_is_no_larger_than_ark_links() {
    let linked = Linked::new(&files_in(&shared("corpus/static/bulk"), "abc"), &["--debug-info", "strip"]);
    assert!(linked.size() <= 2_062_912, "{}", linked.size());
}
