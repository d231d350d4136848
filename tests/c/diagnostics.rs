//! Errors and warnings. In the files of `diagnostics/`, each paragraph is compiled alone and must
//! give exactly those that its `// error:` and `// warning:` comments quote from, on their lines.

use spu_cc::Options;
use spu_source::{Diagnostics, Loader, Severity, SourceFile};

use crate::{assert_none, c_files, own_folder};

pub fn diagnose(name: &str, text: &str, headers: &[(&str, &str)]) -> Diagnostics {
    let mut loader = Loader::new();
    headers.iter().for_each(|(name, text)| loader.add_file(SourceFile::new(name, text)));
    let compiled = spu_cc::compile(&SourceFile::new(name, text), &mut loader, &Options::default());
    compiled.map_or_else(|errors| errors, |output| output.warnings)
}

fn expectations(text: &str) -> Vec<(u32, Severity, &str)> {
    let mut expected = Vec::new();
    for (line, text) in (1..).zip(text.lines()) {
        for (marker, severity) in
            [("// error: ", Severity::Error), ("// warning: ", Severity::Warning)]
        {
            expected.extend(text.split_once(marker).map(|(_, quote)| (line, severity, quote)));
        }
    }
    expected
}

fn mismatch(name: &str, text: &str) -> Option<String> {
    let (expected, found) = (expectations(text), diagnose(name, text, &[]));
    let is_found = |&(line, severity, quote): &(u32, Severity, &str)| {
        found.iter().any(|report| {
            // The rendered source lines have the quote in their comments.
            let said = report
                .to_string()
                .replace(&format!("// error: {quote}"), "")
                .replace(&format!("// warning: {quote}"), "");
            report.location.as_ref().map(|at| at.line) == Some(line)
                && report.severity == severity
                && said.contains(quote)
        })
    };
    let agrees = expected.len() == found.iter().count() && expected.iter().all(is_found);
    (!agrees).then(|| format!("{name} expects {expected:?}, but gives\n{found}"))
}

#[test]
fn every_case_gives_what_its_comments_say() {
    let mut failures = Vec::new();
    for path in c_files(&own_folder("diagnostics")) {
        let (text, mut before) = (std::fs::read_to_string(&path).unwrap(), 0);
        for paragraph in text.split_inclusive("\n\n") {
            failures.extend(mismatch(&path.to_string_lossy(), &("\n".repeat(before) + paragraph)));
            before += paragraph.lines().count();
        }
    }
    assert_none(failures);
}

#[test]
fn an_error_shows_its_caret_and_the_macros_and_includes_that_led_to_it() {
    let headers = [
        ("inner.h", "#define GET(p) p->helth\n"),
        (
            "outer.h",
            "#include \"inner.h\"\n#define SUM(p) GET(p) + 1\nint f(struct s *p) { return SUM(p); }\n",
        ),
    ];
    let text =
        diagnose("a.c", "struct s { int health; };\n#include \"outer.h\"\n", &headers).to_string();
    let mut rest = text.as_str();
    for part in [
        "no member `helth`",
        "inner.h:1:19",
        "^^^^^",
        "did you mean `health`?",
        "of `GET`",
        "outer.h:2:16",
        "of `SUM`",
        "outer.h:3:29",
        "included here",
        "a.c:2:10",
    ] {
        rest = &rest
            [rest.find(part).unwrap_or_else(|| panic!("{part} is missing or early in\n{text}"))..];
    }
}

#[test]
fn a_comment_that_swallows_a_line_draws_a_warning() {
    let text = "#define A 1 \\\n // ends here\n/* a \\\n */ int a; // b \\ \nint b;\n/\\\n/ c\n";
    let found = diagnose("a.c", text, &[]);
    let places: Vec<_> = found.iter().map(|it| it.location.clone().unwrap().to_string()).collect();
    assert_eq!(places, ["a.c:4:12"], "{found}");
}

#[test]
fn line_directives_move_messages() {
    let text = "int a = x;\n#line 40\nint b = y;\n#line 7 \"dir\\\\b.y\"\n\nint c = z;\n# 1 \"c.y\" 2\nint d = w;";
    let found = diagnose("a.c", text, &[]);
    let places: Vec<_> = found.iter().map(|it| it.location.clone().unwrap().to_string()).collect();
    assert_eq!(places, ["a.c:1:9", "a.c:40:9", "dir\\b.y:8:9", "c.y:1:9"]);
    assert!(found.to_string().contains("40 | int b = y;"), "{found}");
}
