//! What the options do, and what they leave beside the output.

use std::fs;

use super::*;

fn contains(linked: &Linked, text: &str) -> bool {
    memchr::memmem::find(&fs::read(&linked.file).unwrap(), text.as_bytes()).is_some()
}

#[test]
fn each_pass_reports_the_bytes_that_it_saves() {
    let (demo, debug) = ([fixture("demo/api20.abc")], [fixture("size/debug.abc")]);
    let cases: [(_, &[&str], _); 5] = [
        (&demo, &["--fold-code"], "fold_code"),
        (&debug, &["--outline"], "outline"),
        (&release(), &["--outline"], "outline"),
        (&debug, &["--debug-info", "pc"], "debug_info"),
        (&debug, &["--debug-info", "strip"], "debug_info"),
    ];
    for (input, flags, pass) in cases {
        let linked = Linked::new(input, flags);
        let saved = linked.figure(&format!("/{pass}/bytes_saved"));
        assert!(saved > 0, "{flags:?}");
        assert_eq!(saved, Linked::plain(input).size() - linked.size(), "{flags:?}");
        assert_eq!(linked.map()["sections"][0]["crc32"], crc32fast::hash(&fs::read(&linked.file).unwrap()));
    }
}

#[test]
fn the_shares_of_small_add_up() {
    let linked = Linked::new(&release(), &["--small"]);
    let shares = ["fold_code", "outline", "debug_info"].map(|pass| linked.figure(&format!("/{pass}/bytes_saved")));
    let saved = linked.figure("/saved_by_linking") + shares.iter().sum::<i64>() - linked.figure("/padding");
    assert_eq!(linked.report["bytes_before"], saved + linked.size());
}

#[test]
fn no_pass_makes_a_file_larger() {
    let files = ["demo", "demo/parts", "static/release"].map(|folder| files_in(&fixture(folder), "abc"));
    for path in files.concat() {
        let input = [pandalink::Input::open(&path).unwrap()];
        let size = |change: fn(&mut pandalink::PassOptions)| {
            let mut options = pandalink::Options::default();
            change(&mut options.passes);
            pandalink::link(&input, &options).unwrap().bytes.len()
        };
        let sizes = [
            size(|passes| passes.small = true),
            size(|passes| passes.fold_code = true),
            size(|passes| (passes.outline, passes.outline_threshold) = (true, Some(2))),
            size(|passes| passes.debug_info = Some(pandalink::DebugMode::Pc)),
            size(|passes| passes.debug_info = Some(pandalink::DebugMode::Strip)),
        ];
        assert!(sizes.into_iter().max() <= Some(size(|_| ())), "{}", path.display());
    }
}

#[test]
fn the_output_does_not_depend_on_threads_and_relinks_to_itself() {
    let [one, four] = ["1", "4"].map(|threads| Linked::new(&release(), &["--small", "--threads", threads]));
    assert_eq!(fs::read(&one.file).unwrap(), fs::read(&four.file).unwrap());
    assert_eq!(one.map(), four.map());
    assert_eq!(fs::read(&Linked::plain(&[&one.file]).file).unwrap(), fs::read(&one.file).unwrap());
}

#[test]
fn a_group_pays_for_its_program_and_keeps_to_the_overhead_limit() {
    let counts = [300, 3000, 200_000].map(|limit| {
        let flags = ["--debug-info", "pc", "--pc-overhead-limit", &limit.to_string()].map(str::to_owned);
        let linked = Linked::new(&[fixture("demo/api20-debug.abc")], &flags);
        let groups = items(&linked.report["passes"]["debug_info"]["groups"]);
        for group in groups {
            let [last_pc, methods, normal, shared, overhead] =
                ["last_pc", "methods", "normal_cost", "pc_cost", "overhead"].map(|key| group[key].as_i64().unwrap());
            assert!(normal > shared && shared > last_pc && overhead <= limit, "{group}");
            assert_eq!(overhead, ((last_pc + 1) * methods - normal).max(0));
        }
        assert!(groups.is_sorted_by_key(|group| group["last_pc"].as_i64()));
        assert_disjoint_lines(&linked.map());
        groups.len()
    });
    assert!(counts[0] > counts[2] && counts[2] > 0, "{counts:?}");
}

#[test]
fn local_variables_go_only_under_pc_and_strip_and_the_summary_says_so() {
    let input = [fixture("size/debug.abc")];
    assert!(contains(&Linked::new(&input, &["--outline", "--fold-code"]), "hasOuter"));
    assert!(contains(&Linked::new(&input, &["--small", "--debug-info", "keep"]), "hasOuter"));
    for mode in ["pc", "strip"] {
        let linked = Linked::new(&input, &["--debug-info", mode]);
        assert!(!contains(&linked, "hasOuter"));
        let summary = pandalink(args![input[0], "--debug-info", mode, "-o", linked.file]).ok().stderr;
        assert!(summary.contains("source text") && summary.contains("local variables"), "{summary}");
    }
}

/// The names of the methods that call a helper, as far as it stands for several positions.
fn outlined(linked: &Linked) -> Vec<String> {
    let map = linked.map();
    let callers = methods(&map["sections"][0]).filter(|(_, method)| method["outlined"].is_object());
    callers.map(|(_, method)| method["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn nothing_is_outlined_from_hot_methods_or_from_what_a_pattern_names() {
    let has = |names: &[String], name: &str| names.iter().any(|other| other == name);
    let all = outlined(&Linked::new(&release(), &["--outline"]));
    assert!(has(&all, "chain_alpha") && has(&all, "chain_bravo"));

    let folder = scratch();
    let profile = folder.path().join("hot.txt");
    fs::write(&profile, "code_item:size/shapes::#*#chain_alpha\n").unwrap();
    for flags in [args!["--outline", "--profile", profile], args!["--outline", "--no-outline", "*::*chain_alpha"]] {
        let rest = outlined(&Linked::new(&release(), flags));
        assert!(!has(&rest, "chain_alpha") && has(&rest, "chain_bravo"));
    }
    let none = Linked::new(&release(), &["--outline", "--no-outline", "size.shapes", "--no-outline", "typo"]);
    assert_eq!(none.figure("/outline/calls"), 0);
    assert_eq!(none.report["passes"]["outline"]["unmatched_patterns"], serde_json::json!(["typo"]));
}

#[test]
fn nothing_is_outlined_from_a_loop() {
    let others = ["*chain_*", "*guarded_*", "*steps_*", "*@*"].map(|pattern| ["--no-outline", pattern]).concat();
    assert_eq!(Linked::new(&release(), &[&LOWEST[..], &others].concat()).figure("/outline/calls"), 0);
    assert!(Linked::new(&release(), &[&LOWEST[..], &others[2..]].concat()).figure("/outline/calls") > 0);
}

#[test]
fn the_threshold_and_the_limit_on_calls_hold() {
    let calls = |flag, value| Linked::new(&release(), &["--outline", flag, value]).figure("/outline/calls");
    assert!(calls("--outline-threshold", "6") >= 12);
    assert_eq!(calls("--outline-threshold", "40"), 0);
    assert!((6..=10).contains(&calls("--outline-max-calls", "10")));
    assert_eq!(pandalink(args![release()[0], "--outline", "--outline-threshold", "1"]).status, Some(2));
}

#[test]
fn static_code_is_outlined_unless_it_uses_private_members() {
    let input = [fixture("size/static/main.abc")];
    assert!(Linked::new(&input, &["--outline"]).figure("/outline/calls") >= 16);
    let only_private = ["--outline", "--no-outline", "main.ETSGLOBAL"];
    assert_eq!(Linked::new(&input, &only_private).figure("/outline/calls"), 0);
}

#[test]
fn a_rewritten_input_is_refused_and_the_old_output_stays() {
    for inputs in [release().to_vec(), static_demo()] {
        let linked = Linked::new(&inputs, &["--small"]);
        let (file, map) = (fs::read(&linked.file).unwrap(), linked.map());
        for flag in ["--small", "--outline", "--fold-code", "--debug-info=pc", "--debug-info=strip"] {
            pandalink(args![linked.file, flag, "-o", linked.file]).refused(&[
                "输出 file.abc",
                "already",
                "retrace map",
            ]);
        }
        assert_eq!((fs::read(&linked.file).unwrap(), linked.map()), (file, map));
    }
}

#[test]
fn a_stripped_static_file_can_be_stripped_again() {
    let stripped = Linked::new(&static_demo(), &["--debug-info", "strip"]);
    assert_eq!(Linked::new(&[&stripped.file], &["--debug-info", "strip"]).size(), stripped.size());
}

#[test]
fn no_stale_map_stays_beside_a_new_output() {
    let linked = Linked::new(&release(), &["--small"]);
    let elsewhere = linked.folder.path().join("elsewhere.json");
    pandalink(args![release()[0], "--outline", "-o", linked.file, "--retrace-map", elsewhere]).ok();
    assert!(elsewhere.exists() && !linked.map_path().exists());

    let linked = Linked::new(&release(), &["--small"]);
    pandalink(args![release()[0], "-o", linked.file]).ok();
    assert!(!linked.map_path().exists());
}

#[test]
fn a_map_follows_its_file_through_a_plain_link_in_place() {
    let linked = Linked::new(&release(), &["--small"]);
    let old = linked.map();
    pandalink(args![linked.file, "--layout", "ranked", "-o", linked.file]).ok();
    let (old, new) = (&old["sections"][0], &linked.map()["sections"][0]);
    assert_eq!(new["crc32"], crc32fast::hash(&fs::read(&linked.file).unwrap()));
    assert!(new["crc32"] != old["crc32"] && new["files"] == old["files"]);
}

#[test]
fn the_map_replaces_neither_the_output_nor_an_input() {
    let folder = scratch();
    let [input, output] = ["in.abc", "out.abc"].map(|name| folder.path().join(name));
    fs::copy(&release()[0], &input).unwrap();
    for map in [&input, &output] {
        pandalink(args![input, "--small", "-o", output, "--retrace-map", map]).refused(&["two purposes"]);
    }
    assert!(fs::read(input).unwrap() == fs::read(&release()[0]).unwrap() && !output.exists());
}

/// `ark_verifier` refuses these in a class that is no module.
#[test]
fn helpers_use_no_module_variable() {
    let linked = Linked::new(&[fixture("size/api11.abc")], &LOWEST);
    let dump = pandalink(args!["dump", linked.file]).ok().stdout;
    let helpers: Vec<_> = dump.split("\n0x").filter(|item| item.contains(" code of _pandalink_")).collect();
    assert_eq!(helpers.len() as i64, linked.figure("/outline/helpers"));
    assert!(!helpers.is_empty() && dump.contains("modulevar"));
    assert_eq!(helpers.iter().find(|code| code.contains("module")), None);
}
