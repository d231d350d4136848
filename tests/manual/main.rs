//! The manual's commands work, its excerpts are current and its links lead somewhere. Its Rust
//! examples are doctests, through `src/manual.rs`.

#[path = "../common/mod.rs"]
mod common;
mod new_game;
mod page;
mod shell;

use std::fs;

use page::{Page, root};
use shell::Shell;

/// Its commands build a game, so it has a test of its own.
const TUTORIAL: &str = "docs/tutorial.md";

#[test]
fn commands_exit_as_the_manual_says() {
    let (mut ran, mut failures) = (0, Vec::new());
    let can_follow =
        |page: &&Page| page.name != "docs/cpp.md" || !common::clang::clangs().is_empty();
    for page in Page::all().iter().filter(|page| page.name != TUTORIAL).filter(can_follow) {
        let folder = tempfile::tempdir().unwrap();
        for example in fs::read_dir(root().join("docs/examples")).into_iter().flatten() {
            let example = example.unwrap();
            fs::copy(example.path(), folder.path().join(example.file_name())).unwrap();
        }
        let shell = Shell::follow(page, folder.path());
        ran += shell.commands_run;
        failures.extend(shell.failures);
    }
    assert!(ran > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn excerpts_are_in_their_files() {
    let mut excerpts = 0;
    for page in Page::all() {
        for block in page.blocks() {
            let Some(path) = block.setting("from") else { continue };
            let source = fs::read_to_string(root().join(path)).unwrap();
            assert!(source.contains(&block.text), "{}: not in {path}:\n{}", page.name, block.text);
            excerpts += 1;
        }
    }
    assert!(excerpts > 0);
}

#[test]
fn rust_examples_are_doctests() {
    let doctests = fs::read_to_string(root().join("src/manual.rs")).unwrap();
    for page in Page::all().iter().filter(|page| page.name.starts_with("docs/")) {
        let example = |block: &page::Block| block.language().starts_with("rust");
        let listed = doctests.contains(&format!("\"../{}\"", page.name));
        assert!(listed || !page.blocks().iter().any(example), "add {} to src/manual.rs", page.name);
    }
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let pages = Page::all();
    let mut broken = Vec::new();
    for page in &pages {
        for link in page.links().filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let own = root().join(&page.name);
            let target = if file.is_empty() { own } else { own.with_file_name(file) };
            if !target.exists() || !(heading.is_empty() || Page::open(&target).has_heading(heading))
            {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    let readme = Page::open(&root().join("README.md"));
    let unlisted = pages.iter().filter(|page| page.name != readme.name);
    let unlisted = unlisted.filter(|page| !readme.links().any(|link| link == page.name));
    broken.extend(unlisted.map(|page| format!("README.md does not list {}", page.name)));
    assert!(broken.is_empty(), "{broken:#?}");
}
