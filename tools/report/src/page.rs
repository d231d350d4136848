//! Puts the page's files and a run's data together.

use serde_json::Value;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(include_str!(concat!("../page/", $name))),*] };
}

/// Each comes after those whose values it uses while it loads.
const MODULES: &[&str] = &files![
    "data.js",
    "packed.js",
    "format.js",
    "dom.js",
    "signal.js",
    "nodes.js",
    "spans.js",
    "address.js",
    "choice.js",
    "theme.js",
    "bars.js",
    "fault.js",
    "table.js",
    "verdict.js",
    "marks.js",
    "frames.js",
    "lanes.js",
    "inspector.js",
    "timeline.js",
    "layout.js",
    "diagram.js",
    "graph.js",
    "film.js",
    "camera.js",
    "shapes.js",
    "picking.js",
    "stage.js",
    "scene.js",
    "listing.js",
    "code.js",
    "store.js",
    "main.js",
];

/// Users' names and text are only in `data`, and the scripts only ever show them as text.
pub fn render(data: &Value) -> String {
    let [page, style] = files!["page.html", "style.css"];
    let script: String = MODULES.iter().map(|module| without_imports(module)).collect();
    // Without `<` nothing in it can end the element or open a comment.
    let data = data.to_string().replace('<', "\\u003c");
    let parts = format!(
        "<style>\n{style}</style>\n\
         <script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script type=\"module\">\n{script}</script>"
    );
    page.replacen("<!-- style, data and script -->", &parts, 1)
}

/// Joined into one, the modules need no imports. Those come first, and each ends with a file's name.
fn without_imports(module: &str) -> &str {
    module.rsplit_once(".js\";").map_or(module, |(_, rest)| rest)
}
