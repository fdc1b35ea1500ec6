//! How records and requests are spelled.
//!
//! | Scheme | A record | A request for it |
//! |---|---|---|
//! | Normalized | `BUNDLE&PACKAGE/PATH&VERSION` | `@normalized:N&MODULE&BUNDLE&PACKAGE/PATH&VERSION` |
//! | Paths, the app's own | `BUNDLE/MODULE[@HAR]/PATH` | `@bundle:` and the record |
//! | Paths, a dependency | `pkg_modules/.ohpm/PACKAGE@VERSION/pkg_modules/PACKAGE/PATH` | `@package:` and the record |

use std::borrow::Cow;

use crate::format::text;
use crate::graph::{ClassId, Graph, Need};

const OHPM_STORE: &str = "pkg_modules/.ohpm/";

/// A normalized record name.
#[derive(Clone, Copy)]
pub struct Normalized<'a> {
    /// Empty, except in a shared package that other apps use.
    pub bundle: &'a str,
    pub path: &'a str,
    pub version: &'a str,
}

impl<'a> Normalized<'a> {
    pub fn parse(record: &'a str) -> Option<Self> {
        let (bundle, rest) = record.split_once('&')?;
        let (path, version) = rest.split_once('&')?;
        (!bundle.contains('/') && !version.contains('&')).then_some(Self { bundle, path, version })
    }

    /// A request's parts: whether it is for native code, the shared package that holds it if any, and its record.
    pub fn parse_request(request: &'a str) -> Option<(bool, &'a str, Self)> {
        let (kind, rest) = request.strip_prefix("@normalized:")?.split_once('&')?;
        let (module, record) = rest.split_once('&')?;
        Some((kind != "N", module, Self::parse(record)?))
    }

    pub fn record(self) -> String {
        [self.bundle, self.path, self.version].join("&")
    }
}

/// The `name` or `@scope/name` that starts a path.
pub fn leading_package(path: &str) -> &str {
    let end = path.match_indices('/').nth(usize::from(path.starts_with('@')));
    end.map_or(path, |(end, _)| &path[..end])
}

/// The names that may hold a version, which is quick to see.
pub fn versioned_records<'data>(graph: &Graph<'data>) -> Vec<(ClassId, Cow<'data, str>)> {
    let names =
        graph.ahead(&graph.classes, |class| class.0, Need::Bytes).map(|class| (class, graph.record_name(class)));
    let likely =
        names.filter(|(_, name)| name.starts_with(OHPM_STORE.as_bytes()) || memchr::memchr(b'&', name).is_some());
    likely.map(|(class, name)| (class, text::to_str(name))).collect()
}

/// The package and the version that a record's name holds. An app's own modules have an empty version.
pub fn package_of(record: &str) -> Option<(&str, &str)> {
    if let Some(name) = Normalized::parse(record) {
        return Some((leading_package(name.path), name.version));
    }
    let (version, path) = in_ohpm_store(record)?;
    Some((leading_package(path), version))
}

/// The version, and the path from the package's name on.
fn in_ohpm_store(record: &str) -> Option<(&str, &str)> {
    let (folder, path) = record.strip_prefix(OHPM_STORE)?.split_once("/pkg_modules/")?;
    Some((folder.rsplit_once('@')?.1, path))
}

/// What two records have in common if they differ only in version: the bundle and the path.
pub fn without_version(record: &str) -> Option<(&str, &str)> {
    let normalized = Normalized::parse(record).map(|name| (name.bundle, name.path));
    normalized.or_else(|| in_ohpm_store(record).map(|(_, path)| (OHPM_STORE, path)))
}

/// The bundle and the module whose file holds a record of the app's own. Bundle names have dots.
pub fn home_of(record: &str) -> Option<(&str, &str)> {
    let (bundle, rest) = record.split_once('/')?;
    let module = rest.split_once('/')?.0.split('@').next()?;
    (bundle.contains('.') && !bundle.contains('&')).then_some((bundle, module))
}

pub fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// Drops `.` and empty parts and applies `..`. As in the VM, a last part is taken as it is.
pub fn normalize_path(path: &str) -> String {
    let (folders, last) = path.rsplit_once('/').unwrap_or(("", path));
    let mut parts = Vec::new();
    for part in folders.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.extend(Some(last).filter(|last| !last.is_empty()));
    format!("{}{}", if path.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_schemes_name_a_package_and_a_version() {
        assert_eq!(package_of("&@scope/lib/src/X&1.0.5"), Some(("@scope/lib", "1.0.5")));
        assert_eq!(package_of("com.a.b&entry/src/X&"), Some(("entry", "")));
        let stored = "pkg_modules/.ohpm/@scope+lib@2.1.0/pkg_modules/@scope/lib/index";
        assert_eq!(package_of(stored), Some(("@scope/lib", "2.1.0")));
        assert_eq!(package_of("com.a.b/entry/ets/Q&A&B"), None);
    }

    #[test]
    fn paths_are_normalized() {
        assert_eq!(normalize_path("a/b/.././c//d/"), "a/c/d");
        assert_eq!(normalize_path("../../x"), "x");
    }
}
