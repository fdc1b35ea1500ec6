//! The inputs: the repository's own, the corpus, and shipped apps. Those that are not there are named and left out.

use std::path::{Path, PathBuf};

pub struct Subject {
    pub name: String,
    pub inputs: Vec<PathBuf>,
    pub profiles: Vec<PathBuf>,
    /// The build's `sourceMaps.map`.
    pub source_map: Option<PathBuf>,
    /// What the link that drops unused modules or classes starts from.
    pub entry: Option<String>,
    pub is_static: bool,
    /// Otherwise only the link is timed, and upstream's.
    pub gets_every_job: bool,
}

impl Subject {
    pub fn new(name: &str, inputs: Vec<PathBuf>, profiles: Vec<PathBuf>) -> Self {
        let is_static = name.contains("static");
        Self {
            name: name.to_owned(),
            inputs,
            profiles,
            source_map: None,
            entry: None,
            is_static,
            gets_every_job: false,
        }
    }

    fn with_entry(self, entry: &str) -> Self {
        Self { entry: Some(entry.to_owned()), ..self }
    }

    pub fn with_every_job(self) -> Self {
        Self { gets_every_job: true, ..self }
    }
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn corpus() -> PathBuf {
    std::env::var_os("PANDALINK_SHARED").map_or_else(|| root().join("../shared"), PathBuf::from).join("corpus")
}

fn bytecode_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.filter(|path| path.extension().is_some_and(|ending| ending == "abc")).collect();
    files.sort();
    files
}

pub fn all() -> Vec<Subject> {
    let apps = |name, apps: &[&str]| {
        let files = |file| apps.iter().map(|app| corpus().join("apps").join(app).join(file)).collect();
        Subject::new(name, files("app.abc"), files("hot.txt"))
    };
    let app = |name| apps(name, &[name]);
    let shipped = PathBuf::from(std::env::var_os("PANDALINK_REAL").unwrap_or("PANDALINK_REAL".into()));
    let real = |name, file| Subject::new(name, vec![shipped.join(file)], Vec::new());
    let with_map = |name, app: &str| Subject {
        source_map: Some(shipped.join("other").join(app).join("sourceMaps.map")),
        ..Subject::new(name, vec![shipped.join(format!("abc/{app}.abc"))], Vec::new())
    };
    let mut subjects = vec![
        Subject::new("demo", vec![root().join("fixtures/demo/api20.abc")], vec![root().join("profiles/demo.txt")])
            .with_every_job(),
        Subject::new("static demo", bytecode_in(&root().join("fixtures/static/release")), Vec::new()).with_every_job(),
        app("notes").with_entry("notes/full").with_every_job(),
        app("shop"),
        app("charts"),
        app("wide"),
        app("compiler"),
        app("studio").with_entry("studio/full").with_every_job(),
        apps("four apps", &["notes", "charts", "compiler", "studio"]),
        Subject::new("static bulk", bytecode_in(&corpus().join("static/bulk")), Vec::new())
            .with_entry("bulk/main/ETSGLOBAL/main")
            .with_every_job(),
        with_map("elecdraw", "12.0.2.0_elecdraw_release").with_every_job(),
        real("elecdraw debug", "abc/12.0.2.0_elecdraw_large.abc"),
        with_map("sport", "9.0.0.0_sport"),
        real("filemanager.hap", "pkg/9.0.0.0_filemanager.hap"),
        real("elecdraw.app", "pkg/12.0.2.0_elecdraw_release.app"),
    ];
    let absent = subjects.extract_if(.., |subject| subject.inputs.first().is_none_or(|input| !input.exists()));
    absent.for_each(|subject| eprintln!("left out, because its files are not here: {}", subject.name));
    subjects
}
