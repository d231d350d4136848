//! What an editor needs in order to understand SPU C.

use crate::library;

/// Comes before each file that an editor reads.
const PRELUDE: &str = "spu_editor.h";

/// The compiler's and the libraries' headers, by name, as clang can read them.
pub fn editor_headers() -> Vec<(&'static str, String)> {
    let embedded =
        spu_cc::HEADERS.iter().chain(library::headers().flatten()).chain(library::CXX_HEADERS);
    let embedded = embedded.map(|&(name, text)| (name, text.to_owned()));
    embedded.chain([(PRELUDE, spu_cc::editor_prelude())]).collect()
}

/// A `compile_flags.txt` for clang, with [`editor_headers`] in the folder `include`. Clang has no SPU,
/// but a 32-bit PowerPC lays structs out in the same way, once its `long double` has 8 bytes.
pub fn editor_flags(include: &str) -> String {
    let target = "--target=powerpc\n-mlong-double-64\n-ffreestanding";
    format!("-xc\n-std=gnu11\n{target}\n-isystem{include}\n-include{PRELUDE}\n")
}

/// What follows those flags for a file of C++.
pub const EDITOR_CXX_FLAGS: [&str; 4] = ["-xc++", "-std=gnu++17", "-nostdinc++", "-fno-exceptions"];
