//! The manual's commands work, its excerpts are current and its links lead somewhere. Its Rust
//! examples are doctests, through `src/manual.rs`.

#[path = "../common/mod.rs"]
mod common;
mod page;

use std::fs;
use std::path::Path;

use page::{Page, root};

/// Runs a line such as `spu run race.c > out.txt # exits 125`, and gives what it printed.
fn run(line: &str, folder: &Path) -> Result<String, String> {
    let (line, status) = line.rsplit_once("# exits ").unwrap_or((line, "0"));
    let words = shlex::split(line).ok_or("it has an open quote")?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (arguments, redirect) = match &words[1..] {
        [arguments @ .., ">", file] => (arguments, Some(file)),
        arguments => (arguments, None),
    };
    let output = common::spu(folder, arguments);
    if let Some(file) = redirect {
        fs::write(folder.join(file), &output.stdout).unwrap();
    }
    if status.trim().parse() != Ok(output.status) {
        return Err(format!("{output:#?}"));
    }
    Ok(output.stdout + &output.stderr)
}

/// Makes the files that a block stands for.
fn write_files(block: &page::Block, folder: &Path) {
    if let Some(name) = block.setting("file") {
        fs::write(folder.join(name), &block.text).unwrap();
    }
    if let Some(path) = block.setting("patch").map(|name| folder.join(name)) {
        let side = |sign| {
            block.text.lines().filter_map(|it| it.strip_prefix(sign)).collect::<Vec<_>>().join("\n")
        };
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(&side('-'), &side('+')))
            .unwrap();
    }
    for line in block.text.lines().filter_map(|line| line.strip_prefix("$ head -c ")) {
        let (size, name) = line.split_once(" /dev/zero > ").unwrap();
        fs::write(folder.join(name), vec![0; size.parse().unwrap()]).unwrap();
    }
}

#[test]
fn commands_exit_as_the_manual_says() {
    let (mut ran, mut failures) = (0, Vec::new());
    for page in Page::all() {
        let folder = tempfile::tempdir().unwrap();
        for example in fs::read_dir(root().join("docs/examples")).into_iter().flatten() {
            let example = example.unwrap();
            fs::copy(example.path(), folder.path().join(example.file_name())).unwrap();
        }
        for block in page.blocks() {
            write_files(&block, folder.path());
            let mut printed = String::new();
            for line in block.text.lines().filter(|_| block.language() == "console") {
                let is_quote = block.setting("output").is_some() && !line.starts_with('$');
                let mut fail = |problem| failures.push(format!("{}: {line}: {problem}", page.name));
                if line.starts_with("$ spu ") {
                    ran += 1;
                    printed = run(&line[2..], folder.path()).map_err(&mut fail).unwrap_or_default();
                } else if is_quote && line != "..." && !printed.lines().any(|it| it == line) {
                    fail(format!("the command printed\n{printed}"));
                }
            }
        }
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
