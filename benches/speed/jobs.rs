//! Each job as a command, and as calls of the library that do the same from the same files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use pandalink::{DebugMode, DiffOptions, ImportOptions, Input, InspectOptions, Layout, Options, Profile, RetraceMap};

use crate::measure;
use crate::subjects::Subject;

pub const PANDALINK: &str = env!("CARGO_BIN_EXE_pandalink");

macro_rules! words {
    ($($word:expr),*) => { vec![$(OsString::from(&$word)),*] };
}

pub struct Job {
    pub name: &'static str,
    pub command: Vec<OsString>,
    pub library: Option<Box<dyn Fn()>>,
    /// A large file that it reads besides the bytecode. gzip then gets that too.
    pub also_reads: Option<PathBuf>,
    files: Files,
}

impl Job {
    /// `None` if the job cannot run here, such as with a tool that is not installed.
    pub fn peak_bytes(&self) -> Option<u64> {
        self.files.prepare();
        let peak = measure::run(&self.command);
        assert!(peak.is_some() || self.command[0] != PANDALINK, "{:?} failed", self.command);
        peak
    }

    /// A build writes a new file. Replacing one costs more on some file systems, whatever the tool.
    pub fn remove_output(&self) {
        let _ = fs::remove_file(&self.files.output);
    }
}

#[derive(Clone)]
struct Files {
    folder: PathBuf,
    inputs: Vec<PathBuf>,
    profiles: Vec<PathBuf>,
    output: PathBuf,
    gets_every_job: bool,
}

impl Files {
    fn named(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn list(&self) -> OsString {
        let mut list = OsString::from("@");
        list.push(self.named("inputs.txt"));
        list
    }

    /// What the commands that take one file get.
    fn single(&self) -> PathBuf {
        if let [only] = &self.inputs[..] { only.clone() } else { self.named("linked.abc") }
    }

    /// Makes what the jobs read besides the inputs, once.
    fn prepare(&self) {
        if fs::create_dir(&self.folder).is_err() {
            return;
        }
        let write = |name, text: String| fs::write(self.named(name), text).expect("room for a small file");
        write("inputs.txt", self.inputs.iter().map(|input| format!("{}\n", input.display())).collect());
        write("stack.txt", "Error: no\n    at f (src/main.js:12:1)\nsome other line of a log\n".repeat(100));
        let profile =
            self.profiles.first().map(|path| fs::read_to_string(path).expect("a profile")).unwrap_or_default();
        let modules = profile.lines().filter_map(|line| line.strip_prefix("code_item:")?.strip_suffix("::func_main_0"));
        write("modules.txt", modules.map(|module| format!("used file 1: {module}, cost time: 0.5ms\n")).collect());
        for (flag, name) in [("--quiet", "linked.abc"), ("--small", "small.abc")].iter().filter(|_| self.gets_every_job)
        {
            let link = words![PANDALINK, flag, "-o", self.named(name), self.list()];
            measure::run(&link).expect("the inputs link");
        }
    }

    fn profile_flags(&self) -> Vec<OsString> {
        self.profiles.iter().flat_map(|profile| words!["--profile", profile]).collect()
    }

    fn profile(&self) -> Option<Profile> {
        (!self.profiles.is_empty()).then(|| Profile::load(&self.profiles).unwrap())
    }

    fn job<T>(&self, name: &'static str, arguments: Vec<OsString>, call: impl Fn(&Self) -> T + 'static) -> Job {
        let files = self.clone();
        let library = move || drop(std::hint::black_box(call(&files)));
        Job {
            name,
            command: [words![PANDALINK], arguments].concat(),
            library: Some(Box::new(library)),
            also_reads: None,
            files: self.clone(),
        }
    }

    /// `name` ends in the flags that `set` stands for.
    fn link(&self, name: &'static str, set: fn(&mut Options)) -> Job {
        self.link_with(name, name.split(' ').skip(1).map(OsString::from).collect(), set)
    }

    fn link_with(&self, name: &'static str, flags: Vec<OsString>, set: impl Fn(&mut Options) + 'static) -> Job {
        self.job(name, [flags, self.profile_flags(), words!["-o", self.output, self.list()]].concat(), move |files| {
            let mut options = Options::default();
            options.profile = files.profile();
            set(&mut options);
            pandalink::link_files(&files.inputs, &files.output, &options).unwrap()
        })
    }

    fn command_only(&self, name: &'static str, command: Vec<OsString>) -> Job {
        Job { name, command, library: None, also_reads: None, files: self.clone() }
    }
}

fn open(path: impl AsRef<Path>) -> [Input; 1] {
    [Input::open(path).unwrap()]
}

pub fn all(subject: &Subject, folder: &Path) -> Vec<Job> {
    let Subject { inputs, profiles, gets_every_job, .. } = subject;
    let output = folder.join("out").with_extension(inputs[0].extension().unwrap_or_default());
    let (inputs, profiles, gets_every_job) = (inputs.clone(), profiles.clone(), *gets_every_job);
    let files = Files { folder: folder.to_owned(), inputs, profiles, output, gets_every_job };
    let mut jobs = vec![files.link("link", |_| ())];
    let is_scale = subject.name.starts_with("scale");
    if !is_scale {
        jobs.push(upstream(&files, subject.is_static));
    }
    if gets_every_job {
        jobs.extend(rewriting(&files).into_iter().chain(reports(&files)));
    }
    jobs.extend(subject.entry.iter().map(|entry| dropping(&files, entry, subject.is_static)));
    jobs.extend(subject.source_map.iter().map(|map| composing(&files, map)));
    if gets_every_job || is_scale {
        jobs.extend(files.profiles.first().into_iter().flat_map(|profile| profile_tools(&files, profile)));
    }
    jobs
}

fn upstream(files: &Files, is_static: bool) -> Job {
    if is_static {
        return files.command_only("ark_link", words!["ark_link", "--output", files.output, "--", files.list()]);
    }
    // Its list gives a record name, a module kind, a source file and a package after each path.
    let list = files.folder.with_extension("es2abc.txt");
    let lines: String = files.inputs.iter().map(|input| format!("{};;;;app\n", input.display())).collect();
    fs::write(&list, lines).expect("room for a small file");
    let flags = words!["es2abc", "--merge-abc", "--enable-abc-input", "--target-api-version=20", "--output"];
    files.command_only("es2abc", [flags, words![files.output, format!("@{}", list.display())]].concat())
}

fn rewriting(files: &Files) -> Vec<Job> {
    let dump_graph = words![PANDALINK, "--dump-graph", files.named("graph.bgv"), "-o", files.output, files.list()];
    vec![
        files.link("link --layout ranked", |options| options.layout = Layout::Ranked),
        files.link("link --debug-info pc", |options| options.passes.debug_info = Some(DebugMode::Pc)),
        files.link("link --debug-info strip", |options| options.passes.debug_info = Some(DebugMode::Strip)),
        files.link("link --fold-code", |options| options.passes.fold_code = true),
        files.link("link --outline", |options| options.passes.outline = true),
        files.link("link --small", |options| options.passes.small = true),
        files.link("link --inline", |options| options.passes.inline.enabled = true),
        files.link("link --small --inline", |options| {
            (options.passes.small, options.passes.inline.enabled) = (true, true)
        }),
        files.command_only("link --dump-graph", dump_graph),
        files.job("instrument", words!["instrument", "-o", files.output, files.list()], |files| {
            let mut options = Options::default();
            options.instrument = true;
            pandalink::link_files(&files.inputs, &files.output, &options).unwrap()
        }),
    ]
}

fn dropping(files: &Files, entry: &str, is_static: bool) -> Job {
    let roots = vec![entry.to_owned()];
    if is_static {
        let flags = words!["--strip-unused", "--strip-unused-skiplist", entry];
        return files.link_with("link --strip-unused", flags, move |options| {
            (options.symbols.strip_unused, options.symbols.strip_unused_skiplist) = (true, roots.clone());
        });
    }
    files.link_with("link --gc", words!["--gc", "--entry", entry, "--keep", entry], move |options| {
        (options.merge.gc, options.merge.entries, options.merge.keep) = (true, roots.clone(), roots.clone());
    })
}

fn composing(files: &Files, map: &Path) -> Job {
    let (from, to) = (map.to_owned(), files.named("composed.map"));
    let flags = words!["--small", "--source-map", from, "--source-map-out", to];
    let job = files.link_with("link --small --source-map", flags, move |options| {
        options.passes.small = true;
        (options.passes.source_map, options.passes.source_map_out) = (Some(from.clone()), Some(to.clone()));
    });
    Job { also_reads: Some(map.to_owned()), ..job }
}

fn reports(files: &Files) -> Vec<Job> {
    let (single, linked, map) = (files.single(), files.named("linked.abc"), files.named("small.abc.retrace.json"));
    let inspect = |files: &Files, html| {
        let mut options = InspectOptions::default();
        (options.profile, options.html) = (files.profile(), html);
        pandalink::inspect(&open(files.single()), &options).unwrap()
    };
    let with_profile = |words| [words, files.profile_flags()].concat();
    vec![
        files.job("verify --against", words!["verify", linked, "--against", files.list()], |files| {
            let inputs: Vec<_> = files.inputs.iter().flat_map(open).collect();
            pandalink::verify(&open(files.named("linked.abc"))[0], &inputs).unwrap()
        }),
        files.job("dump", words!["dump", single], |files| pandalink::dump(&open(files.single())[0]).unwrap()),
        files.job("inspect", with_profile(words!["inspect", single]), move |files| inspect(files, false)),
        files.job(
            "inspect --html",
            with_profile(words!["inspect", single, "--html", files.named("page.html")]),
            move |files| inspect(files, true),
        ),
        files.job("diff", with_profile(words!["diff", single, linked]), |files| {
            let mut options = DiffOptions::default();
            options.profile = files.profile();
            pandalink::diff(&open(files.single()), &open(files.named("linked.abc")), &options).unwrap()
        }),
        files.job("retrace", words!["retrace", map, files.named("stack.txt")], move |files| {
            RetraceMap::load(&map).unwrap().retrace(&fs::read_to_string(files.named("stack.txt")).unwrap())
        }),
    ]
}

fn profile_tools(files: &Files, profile: &Path) -> Vec<Job> {
    let (single, modules) = (files.single(), files.named("modules.txt"));
    vec![
        files.job("profile check", words!["profile", "check", profile, single], |files| {
            files.profile().unwrap().check(&open(files.single())).unwrap()
        }),
        files.job("profile merge", words!["profile", "merge", profile, profile], |files| {
            Profile::merge(&[files.profile().unwrap(), files.profile().unwrap()]).to_string()
        }),
        files.job("profile import", words!["profile", "import", modules, "--abc", single], move |files| {
            pandalink::import_profile(&open(&modules), &open(files.single()), &ImportOptions::default()).unwrap()
        }),
    ]
}
