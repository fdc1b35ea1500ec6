//! Groups classes into modules, and modules into packages.

use foldhash::HashMap;

use crate::format::flags::IS_ANNOTATION;
use crate::graph::{ClassId, Graph};
use crate::merge::records;

/// The package of the compiler's own classes, and of the aliases for system modules.
const NO_PACKAGE: &str = "[no package]";

#[derive(Default)]
pub struct Names {
    pub list: Vec<String>,
    numbers: HashMap<String, u32>,
}

impl Names {
    pub fn number(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.to_owned(), self.list.len() as u32);
            self.list.push(name.to_owned());
            self.list.len() as u32 - 1
        })
    }
}

/// The module and the package of a class. `file` is the file's name inside its package, if it has one.
pub fn of_class(graph: &Graph, class: ClassId, file: &str) -> (String, String) {
    let record = graph.label(class);
    let module = match record.rsplit_once('/') {
        Some((module, _)) if !graph.format.is_dynamic() => module,
        // A user annotation is the class `record.Name`.
        _ if graph.flags(class) & IS_ANNOTATION != 0 => record.rsplit_once('.').map_or(&*record, |(module, _)| module),
        // A file that was not merged is one module.
        None if record == "_GLOBAL" && !file.is_empty() => return (show(file), package_of(&show(file))),
        _ => &record,
    };
    let is_top_level = !graph.format.is_dynamic() && !module.contains('/') && record.contains('/');
    (module.to_owned(), if is_top_level { module.to_owned() } else { package_of(module) })
}

fn show(name: &str) -> String {
    crate::format::text::show(name.as_bytes())
}

fn package_of(module: &str) -> String {
    match records::package_of(module) {
        Some((package, "")) => return package.to_owned(),
        Some((package, version)) => return format!("{package}@{version}"),
        None => {}
    }
    let parts: Vec<_> = module.split('/').collect();
    match parts[..] {
        [_] => NO_PACKAGE.to_owned(),
        // `bundle/hap/path`, or `bundle/hap@library/path`.
        [bundle, hap, _, ..] if bundle.contains('.') => hap.rsplit('@').next().unwrap_or(hap).to_owned(),
        [folder, _] | [folder, "src" | "ets", ..] => folder.to_owned(),
        _ => parts[..2].join("/"),
    }
}

#[cfg(test)]
mod tests {
    use super::package_of;

    #[test]
    fn each_naming_scheme_gives_its_package() {
        for (module, package) in [
            ("&@scope/util/src/main/ets/Base64&1.0.9", "@scope/util@1.0.9"),
            ("&entry/src/main/ets/pages/Index&", "entry"),
            ("com.example.app/entry/ets/pages/Index", "entry"),
            ("com.example.app/entry@charts/ets/Line", "charts"),
            ("pkg_modules/.ohpm/@a+b@1.0.2/pkg_modules/@a/b/src/x", "@a/b@1.0.2"),
            ("lib/lodash-es/internal/hasIn", "lib/lodash-es"),
            ("entry/src/main/ets/Index", "entry"),
            ("demo/main", "demo"),
            ("@ohos.app", "[no package]"),
        ] {
            assert_eq!(package_of(module), package);
        }
    }
}
