//! The rules for `make` that say which headers an object was made from.

use std::path::{Path, PathBuf};

/// What the `-M` flags ask for.
#[derive(Default)]
pub struct Dependencies {
    /// `-M`, `-MM`
    pub are_the_output: bool,
    /// `-MD`, `-MMD`
    pub are_written_too: bool,
    /// `-MF`
    pub file: Option<PathBuf>,
    /// `-MT`, `-MQ`
    pub targets: Vec<String>,
    /// `-MP`: an empty rule for each header, so that one can be deleted.
    pub has_phony_rules: bool,
}

impl Dependencies {
    /// The rule for `target`, whose build read these files, `source` among them.
    pub fn rule(&self, target: &Path, source: &Path, read: &[PathBuf]) -> String {
        let name = |path: &Path| quote(&path.strip_prefix(".").unwrap_or(path).to_string_lossy());
        let mut rule = if self.targets.is_empty() { name(target) } else { self.targets.join(" ") };
        rule.push(':');
        if source != Path::new("-") {
            rule += &format!(" {}", name(source));
        }
        let headers: Vec<_> = read.iter().filter(|it| *it != source).map(|it| name(it)).collect();
        rule.extend(headers.iter().map(|header| format!(" \\\n {header}")));
        rule.push('\n');
        if self.has_phony_rules {
            rule.extend(headers.iter().map(|header| format!("{header}:\n")));
        }
        rule
    }
}

/// A name as `make` reads it back.
pub fn quote(name: &str) -> String {
    let mut quoted = String::new();
    for letter in name.chars() {
        match letter {
            ' ' | '\t' | '#' => quoted.push('\\'),
            ':' if cfg!(unix) => quoted.push('\\'),
            '$' => quoted.push('$'),
            _ => {}
        }
        quoted.push(letter);
    }
    quoted
}
