//! `--strip-unused`: drops the classes that no root reaches. A live class keeps every member.
//!
//! Classes that are loaded by name, through reflection or by the platform, must be roots.

use std::path::Path;

use foldhash::HashMap;

use super::Options;
use crate::error::{Error, Result};
use crate::graph::{ClassId, Graph};
use crate::text_file;

/// The names of the roots, or `None` if every class stays.
pub fn roots(options: &Options) -> Result<Option<Vec<String>>> {
    if !options.strip_unused && !options.strip_unused_skiplist.is_empty() {
        return Err(Error::new("--strip-unused-skiplist does nothing alone", "add --strip-unused"));
    }
    let mut names = Vec::new();
    for name in &options.strip_unused_skiplist {
        match name.strip_prefix('@').filter(|path| path.ends_with(".txt") || Path::new(path).is_file()) {
            Some(path) => names.extend(text_file::read_list(Path::new(path), "root")?),
            None => names.push(name.clone()),
        }
    }
    Ok((!names.is_empty() && !names.iter().any(|name| name == "*")).then_some(names))
}

/// Returns how many classes went.
pub fn strip(graph: &mut Graph, names: &[String]) -> Result<usize> {
    let by_name: HashMap<_, _> = graph.classes.iter().map(|&class| (graph.record_name(class), class)).collect();
    let mut by_module = HashMap::<&[u8], Vec<ClassId>>::default();
    for &class in &graph.classes {
        let name = graph.record_name(class);
        by_module.entry(&name[..memchr::memrchr(b'/', name).unwrap_or(0)]).or_default().push(class);
    }
    let (mut roots, mut unknown) = (Vec::new(), Vec::new());
    for name in names {
        let class = |name: &str| by_name.get(name.replace('.', "/").as_bytes()).copied();
        let module = name.strip_suffix(".ets").or_else(|| name.strip_suffix(".sts"));
        let owner_of_method = || {
            let (owner, method) = name.rsplit_once('/')?;
            class(owner)
                .filter(|&owner| method.is_empty() || graph.methods(owner).any(|m| graph.name(m) == method.as_bytes()))
        };
        let before = roots.len();
        roots
            .extend(module.and_then(|module| by_module.get(module.replace('.', "/").as_bytes())).into_iter().flatten());
        roots.extend(class(name).into_iter().chain(owner_of_method()));
        unknown.extend((roots.len() == before).then(|| format!("entry not found: {name}")));
    }
    if !unknown.is_empty() {
        let advice = "write roots as file.ets, pkg/Class or pkg/Class/method";
        return Err(Error::new("the skip list names what no input defines", advice).with_list(unknown));
    }
    let all = std::mem::replace(&mut graph.classes, roots);
    let reached = graph.reached();
    graph.classes = all.iter().copied().filter(|&class| reached[class]).collect();
    Ok(all.len() - graph.classes.len())
}
