//! What the integration tests share: running the command, goldens, the corpus and upstream's tools.

#![allow(dead_code, reason = "each test file uses a part")]

pub mod module_tests;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Builds the argument list of a command from strings and paths alike.
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => { &[$(::std::ffi::OsStr::new(&$argument)),*] };
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn fixture(name: &str) -> PathBuf {
    root().join("fixtures").join(name)
}

pub fn demo_profile() -> PathBuf {
    root().join("profiles/demo.txt")
}

/// The files of a folder with this extension, sorted. There must be some.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension() == Some(extension.as_ref()));
    files.sort();
    assert!(!files.is_empty(), "{} has no .{extension} file", folder.display());
    files
}

pub fn scratch() -> tempfile::TempDir {
    tempfile::tempdir().unwrap()
}

/// What a finished command printed.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } =
            command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { status: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Expects status 1 and a message with all these parts.
    #[track_caller]
    pub fn refused(self, parts: &[&str]) -> Self {
        assert_eq!(self.status, Some(1), "{}{}", self.stdout, self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "{part:?} is not in: {}", self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The command, to be run at the top of the repository.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pandalink"));
    command.current_dir(root());
    command
}

pub fn pandalink(arguments: &[&OsStr]) -> Ran {
    Ran::of(command().args(arguments))
}

/// Compares with a golden file. `RENEW_GOLDENS=1` writes the file instead.
#[track_caller]
pub fn assert_golden(path: &Path, actual: &str) {
    if std::env::var_os("RENEW_GOLDENS").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        return fs::write(path, actual).unwrap();
    }
    let expected = fs::read_to_string(path).unwrap_or_default();
    pretty_assertions::assert_eq!(expected, actual, "{}: if this is right, run with RENEW_GOLDENS=1", path.display());
}

/// Recomputes the checksum of a file that a test has changed.
pub fn repair_checksum(file: &mut [u8]) {
    let checksum = simd_adler32::adler32(&&file[12..]);
    file[8..12].copy_from_slice(&checksum.to_le_bytes());
}

/// The values as a file holds them.
pub fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

/// A path in `../shared`, or in `PANDALINK_SHARED`.
pub fn shared(name: &str) -> PathBuf {
    let path = std::env::var_os("PANDALINK_SHARED").map_or_else(|| root().join("../shared"), PathBuf::from).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub const APPS: [&str; 6] = ["notes", "shop", "charts", "compiler", "studio", "wide"];

/// A file of a corpus app, such as `app.abc`, `hot.txt` or `full.out`.
pub fn app_file(app: &str, name: &str) -> PathBuf {
    shared(&format!("corpus/apps/{app}/{name}"))
}

/// A path in `PANDALINK_REAL`, the folder into which the files of `corpus/real.tsv` were collected.
pub fn real(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("PANDALINK_REAL").expect("PANDALINK_REAL is not set")).join(name)
}

/// Runs the independent reader of `../shared`.
pub fn abcref(arguments: &[&OsStr]) -> Ran {
    Ran::of(Command::new("python3").arg(shared("tools/abcref.py")).args(arguments))
}

/// Runs one of upstream's tools from `PATH`.
pub fn upstream(tool: &str, arguments: &[&OsStr]) -> Ran {
    Ran::of(Command::new(tool).args(arguments))
}

/// What the real VM prints. `ark_js_vm` is the 5.1 release; only `ark_js_vm_master` runs 24.0.0.0.
pub fn run_on_vm(file: &Path, entry: Option<&str>) -> String {
    let vm = if fs::read(file).unwrap()[12] >= 24 { "ark_js_vm_master" } else { "ark_js_vm" };
    Ran::of(Command::new(vm).args(entry.map(|entry| format!("--entry-point={entry}"))).arg(file)).ok().stdout
}

pub fn passes_ark_verifier(file: &Path) -> bool {
    upstream("ark_verifier", args!["--input_file", file]).status == Some(0)
}

/// What the real static VM prints.
pub fn run_on_static_vm(file: &Path, entry: &str) -> String {
    upstream("ark", args![file, entry]).ok().stdout
}

/// Each demo file with its entry points, whose outputs together are its `.out`.
pub fn demos() -> Vec<(PathBuf, &'static [Option<&'static str>])> {
    let entries = |path: &Path| -> &'static [_] {
        match path.file_stem().unwrap().to_str().unwrap() {
            "api9" => &[Some("demo/old")],
            "modern" => &[Some("demo/modern"), Some("demo/tagged")],
            "script" => &[None],
            _ => &[Some("demo/full")],
        }
    };
    files_in(&fixture("demo"), "abc").into_iter().map(|path| (path.clone(), entries(&path))).collect()
}
