//! The forms in which names are compared, and the parts of them that edits change.

use std::borrow::Cow;

use crate::format::text;
use crate::graph::{Graph, MethodId};

/// How the key of a package's record starts where names are not normalized.
const PACKAGE_STORE: &[u8] = b"pkg_modules..ohpm.";

/// Upstream writes a record's slashes as dots, so the two compare equal.
pub fn push_record_key(key: &mut Vec<u8>, record: &[u8]) {
    key.extend(text::to_mutf8(record).iter().map(|&byte| if byte == b'/' { b'.' } else { byte }));
}

pub fn record_key(record: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(record.len());
    push_record_key(&mut key, record);
    key
}

/// Editors add and strip spaces at the ends of lines, and people type them in signatures, so those tell nothing apart.
/// A signature's classes take dots for slashes, like records.
#[inline]
pub fn method_key(name: &[u8]) -> Cow<'_, [u8]> {
    let key = text::to_mutf8(name.trim_ascii_end());
    if key.starts_with(b"#") || !key.contains(&b'(') {
        return key;
    }
    key.iter().filter(|&&byte| byte != b' ').map(|&byte| if byte == b'/' { b'.' } else { byte }).collect()
}

/// A static method's name and signature: `name(parameter,parameter):result`.
pub fn with_signature(graph: &Graph, method: MethodId) -> Vec<u8> {
    let mut types = graph.signature(method).into_iter().flat_map(|proto| graph.proto_types(proto));
    let result = types.next().unwrap_or_default();
    [graph.name(method), b"(", &types.collect::<Vec<_>>().join(&b','), b"):", result].concat()
}

pub fn without_signature(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == b'(').next().unwrap_or(name)
}

/// Whether the text survives as the end of a line.
pub fn fits_a_line(name: &[u8]) -> bool {
    name.iter().all(|byte| (b' '..=b'~').contains(byte))
        || char::decode_utf16(text::units(name)).all(|character| character.is_ok_and(|c| c == '\t' || !c.is_control()))
}

/// Whether a `code_item` line gives this record's name back. It is split at its first `::`, and the name is trimmed.
pub fn fits_before_colons(record: &[u8]) -> bool {
    let has_colons = record.ends_with(b":") || memchr::memmem::find(record, b"::").is_some();
    fits_a_line(record) && !has_colons && record.trim_ascii() == record
}

/// A record's key without its package version, if it is of a form that has one: `bundle&path&1.0.5`, or
/// `pkg_modules..ohpm.name@1.0.5.pkg_modules.path`.
pub fn without_version(key: &[u8]) -> Option<Vec<u8>> {
    let last = memchr::memrchr2(b'&', b'@', key)?;
    if key[last] == b'&' {
        return key[..last].contains(&b'&').then(|| key[..=last].to_vec());
    }
    let end = memchr::memmem::find(key, b".pkg_modules.")?;
    // A local package has a hash for its version, and a scope's `@` starts the folder's name.
    let folder = key[..end].strip_prefix(PACKAGE_STORE)?;
    let start = PACKAGE_STORE.len() + memchr::memchr_iter(b'@', folder).find(|&at| at > 0)?;
    Some([&key[..=start], &key[end..]].concat())
}

/// The name that the source gives a method, which is empty if it is anonymous.
pub fn short(name: &[u8]) -> &[u8] {
    let Some(scoped) = name.strip_prefix(b"#") else { return name };
    let own = scoped.iter().rposition(|&byte| byte == b'#').map_or(scoped, |last| &scoped[last + 1..]);
    split_repeat(own).0
}

/// `name^1f` is the 31st repeat of `name` in its scope.
pub fn split_repeat(name: &[u8]) -> (&[u8], u32) {
    let split = |at: usize| Some((&name[..at], hexadecimal(&name[at + 1..])?));
    name.iter().rposition(|&byte| byte == b'^').and_then(split).unwrap_or((name, 0))
}

pub fn hexadecimal(digits: &[u8]) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_naming_schemes_lose_their_versions() {
        let bare =
            |name: &str| without_version(&record_key(name.as_bytes())).map(|key| String::from_utf8(key).unwrap());
        assert_eq!(bare("&@scope/lib/Index&1.0.5-rc.1").unwrap(), "&@scope.lib.Index&");
        assert_eq!(
            bare("pkg_modules/.ohpm/@ohos+axios@2.2.0/pkg_modules/@ohos/axios/index").unwrap(),
            "pkg_modules..ohpm.@ohos+axios@.pkg_modules.@ohos.axios.index"
        );
        assert_eq!(
            bare("pkg_modules/.ohpm/lib@ab3=/pkg_modules/lib/x").unwrap(),
            "pkg_modules..ohpm.lib@.pkg_modules.lib.x"
        );
        assert_eq!(bare("com.example/entry@lib/ets/Index"), None);
    }
}
