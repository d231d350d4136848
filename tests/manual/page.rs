//! As much of Markdown as the manual's tests need.

use std::fs;
use std::path::Path;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Page {
    /// Its path from the root of the checkout.
    pub name: String,
    text: String,
}

/// A fenced block. Its fence gives a language, and then `file:NAME` for a file that later commands
/// use, `patch:NAME` for a diff of such a file with `@@` between its hunks, `from:PATH` for an excerpt, or `output:exact` for
/// commands whose output is quoted.
pub struct Block<'a> {
    fence: &'a str,
    pub text: String,
}

impl Page {
    pub fn all() -> Vec<Page> {
        let entries = [root(), &root().join("docs")].map(|folder| fs::read_dir(folder).unwrap());
        let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
        let pages = paths.filter(|path| path.extension().is_some_and(|kind| kind == "md"));
        pages.map(|path| Page::open(&path)).collect()
    }

    pub fn open(path: &Path) -> Page {
        let name = path.strip_prefix(root()).unwrap().to_string_lossy().replace('\\', "/");
        Page { name, text: fs::read_to_string(path).unwrap() }
    }

    pub fn blocks(&self) -> Vec<Block<'_>> {
        let (mut blocks, mut lines) = (Vec::new(), self.text.lines());
        while let Some(fence) = lines.find_map(|line| line.strip_prefix("```")) {
            let body = lines.by_ref().take_while(|line| *line != "```");
            blocks.push(Block { fence, text: body.flat_map(|line| [line, "\n"]).collect() });
        }
        blocks
    }

    pub fn links(&self) -> impl Iterator<Item = &str> {
        // Code, fenced or not, lies between backticks.
        let prose = self.text.split('`').step_by(2);
        prose.flat_map(|text| text.split("](").skip(1)).filter_map(|rest| rest.split(')').next())
    }

    pub fn has_heading(&self, anchor: &str) -> bool {
        self.text.lines().filter(|line| line.starts_with('#')).any(|line| {
            let mut words = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
            words.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
            words == anchor
        })
    }
}

impl Block<'_> {
    pub fn language(&self) -> &str {
        self.fence.split(' ').next().unwrap_or_default()
    }

    pub fn setting(&self, key: &str) -> Option<&str> {
        self.fence.split(' ').find_map(|word| word.strip_prefix(key)?.strip_prefix(':'))
    }
}
