//! Arrows run one way: among the files and folders of each source directory, imports make no circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each path of each `use` at the top of a file, as its words.
fn imports(text: &str) -> Vec<Vec<&str>> {
    let statements = text.split("\nuse ").skip(1).filter_map(|rest| rest.split(';').next());
    let paths = statements.flat_map(|statement| {
        let (stem, leaves) = statement.split_once('{').unwrap_or((statement, ""));
        leaves.split(',').map(move |leaf| words(stem).chain(words(leaf)).collect())
    });
    paths.collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The file or folder that a name in the directory's own module stands for.
fn home_of(name: &str, directory: &Path) -> Option<String> {
    let index = fs::read_to_string(directory.join("mod.rs")).unwrap_or_default();
    let exporter =
        index.split("\npub use ").skip(1).find(|rest| words(rest.split(';').next().unwrap()).any(|it| it == name));
    let home = exporter.and_then(|rest| words(rest).next()).unwrap_or(name);
    (directory.join(home).is_dir() || directory.join(format!("{home}.rs")).exists()).then(|| home.into())
}

/// Every import at or below `path`, whose module is `module`, as a path from the crate's root.
fn all_imports(path: &Path, module: &[String]) -> Vec<Vec<String>> {
    if path.is_dir() {
        return members(path).iter().flat_map(|(name, path)| all_imports(path, &within(module, name))).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let from_root = |words: Vec<&str>| {
        let start = match words[0] {
            "crate" => &[],
            "super" => &module[..module.len() - 1],
            _ => return None,
        };
        Some(start.iter().cloned().chain(words[1..].iter().map(|word| word.to_string())).collect())
    };
    imports(&text).into_iter().filter_map(from_root).collect()
}

fn within(module: &[String], name: &str) -> Vec<String> {
    module.iter().cloned().chain((name != "mod").then(|| name.into())).collect()
}

fn members(directory: &Path) -> BTreeMap<String, PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.is_dir() || path.extension().is_some_and(|extension| extension == "rs"));
    sources.map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), path)).collect()
}

/// Returns how many arrows it saw.
fn assert_no_circle(directory: &Path, module: &[String]) -> usize {
    let mut members = members(directory);
    members.retain(|name, _| !["mod", "lib", "main"].contains(&name.as_str()));
    let needs_of = |(name, path): (&String, &PathBuf)| {
        let imports = all_imports(path, &within(module, name));
        let needs = imports.iter().filter_map(|path| home_of(path.strip_prefix(module)?.first()?, directory));
        (name.clone(), needs.filter(|need| need != name).collect())
    };
    let mut left: BTreeMap<String, BTreeSet<String>> = members.iter().map(needs_of).collect();
    let arrows: usize = left.values().map(BTreeSet::len).sum();
    while let Some(free) = left.keys().find(|name| left[*name].iter().all(|need| !left.contains_key(need))).cloned() {
        left.remove(&free);
    }
    assert!(left.is_empty(), "in {}, a circle among {left:#?}", directory.display());
    let folders = members.iter().filter(|(_, path)| path.is_dir());
    arrows + folders.map(|(name, path)| assert_no_circle(path, &within(module, name))).sum::<usize>()
}

#[test]
fn the_modules_imports_make_no_circle() {
    assert!(assert_no_circle(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")), &[]) > 200);
}

#[test]
fn the_benchmarks_imports_make_no_circle() {
    assert!(assert_no_circle(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/driver/src")), &[]) > 50);
}
