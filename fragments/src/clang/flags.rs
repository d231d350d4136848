//! Clang's command line.

use std::ffi::OsString;
use std::path::Path;

use spu_cc::OptLevel;
use spu_source::Loader;

use super::headers::Folder;
use super::{Goal, Job};
use crate::translate::Language;

/// A PowerPC with the SPU's types, its `vector` keyword, and no result in a pair of registers.
const TARGET: &str = "--target=powerpc-unknown-elf -mcpu=pwr7 -maltivec -mvsx -faltivec-src-compat=mixed \
    -mlong-double-64 -maix-struct-return -nostdinc -fno-builtin -fno-stack-protector -fno-pic \
    -Xclang -fforce-enable-int128";

/// LLVM's passes would fold floats by IEEE's rules and move loads, and Clang itself folds no float that
/// rounding could change. `-O1` is for the lives of locals. The types say how structs are returned.
const IR: &str = "-S -emit-llvm -O1 -Xclang -disable-llvm-passes -frounding-math -fno-strict-aliasing \
    -g -fno-eliminate-unused-debug-types -fdebug-compilation-dir=.";

/// The last flags have Clang say which class each virtual call is for.
const CXX: &str = "-xc++ -std=gnu++17 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-strict-return \
    -fnew-alignment=16 -flax-vector-conversions=integer \
    -fvisibility=hidden -Xclang -flto-unit -Xclang -fwhole-program-vtables";

const C: &str = "-xc -std=gnu11 -flax-vector-conversions=none";

/// One line for each message, and none for what the SPU's compilers let pass.
const MESSAGES: &str = "-fno-color-diagnostics -fno-caret-diagnostics -fno-diagnostics-fixit-info \
    -fmessage-length=0 -Qunused-arguments -Wno-unknown-warning-option -Wno-builtin-macro-redefined \
    -Wno-register -Wno-dynamic-exception-spec -Wno-c++11-narrowing -Wno-reserved-user-defined-literal \
    -Wno-deprecate-lax-vec-conv-all -Wno-deprecated-altivec-src-compat -Wno-vla-cxx-extension \
    -Wno-c99-designator -Wno-address-of-temporary";

const POWERPC_MACROS: &str = "__powerpc__ __powerpc __ppc__ __PPC__ __PPC __POWERPC__ __THW_PPC__ _ARCH_PPC \
    _ARCH_PPC64 _ARCH_PPCGR _ARCH_PPCSQ _ARCH_PWR4 _ARCH_PWR5 _ARCH_PWR5X _ARCH_PWR6 _ARCH_PWR7 __ALTIVEC__ \
    __APPLE_ALTIVEC__ __VEC__ __VSX__ __OPTIMIZE__";

/// With these `main` is a function like any other, and so may have the SPU's parameters. Clang would then
/// also warn if it ends with no `return`.
pub const ANY_MAIN: [&str; 4] =
    ["-ffreestanding", "-U__STDC_HOSTED__", "-D__STDC_HOSTED__=1", "-Wno-return-type"];

/// Whether Clang's messages show that a source needs those.
pub fn objects_to_main(messages: &str) -> bool {
    messages.lines().any(|line| line.contains("error: ") && line.contains("'main'"))
}

impl Job<'_> {
    pub(super) fn arguments(
        &self,
        folder: &Folder,
        loader: &Loader,
        source: &Path,
    ) -> Vec<OsString> {
        let spu_cc::Options { defines, undefines, headers, dialect, level, .. } = self.options;
        let is_cxx = self.language == Language::Cxx;
        let goal = match self.goal {
            Goal::Macros => "-E -dM",
            Goal::Preprocessed => "-E",
            Goal::Ir => IR,
        };
        let fixed = [TARGET, if is_cxx { CXX } else { C }, goal, MESSAGES, "-o -"];
        let mut words: Vec<String> =
            fixed.iter().flat_map(|it| it.split_whitespace()).map(Into::into).collect();
        words.extend(POWERPC_MACROS.split_whitespace().map(|name| format!("-U{name}")));
        let choices = [
            (*level != OptLevel::O0, "-D__OPTIMIZE__=1"),
            (*level == OptLevel::Os, "-D__OPTIMIZE_SIZE__=1"),
            (true, "-D__DATE__=\"Jan  1 1970\""),
            (true, "-D__TIME__=\"00:00:00\""),
            (true, if dialect.never_fuses { "-ffp-contract=off" } else { "-ffp-contract=fast" }),
            (true, if dialect.has_signed_char { "-fsigned-char" } else { "-funsigned-char" }),
            (dialect.has_short_enums, "-fshort-enums"),
            (dialect.has_single_constants, "-cl-single-precision-constant"),
        ];
        words.extend(choices.iter().filter(|it| it.0).map(|it| it.1.into()));
        words.extend(dialect.packing.map(|bytes| format!("-fpack-struct={bytes}")));
        words.extend(undefines.iter().map(|name| format!("-U{name}")));
        let is_wanted = |it: &&(String, String)| !is_cxx || it.0 != "__STDC_VERSION__";
        words.extend(
            defines.iter().filter(is_wanted).map(|(name, value)| format!("-D{name}={value}")),
        );
        words.extend(self.settings.flags.iter().filter(|_| is_cxx).cloned());

        let mut arguments: Vec<OsString> = words.into_iter().map(Into::into).collect();
        let mut add = |flag: &str, path: &Path| {
            arguments.extend(flag.split(' ').map(Into::into));
            // A word that starts with `-` or `@` would be taken for flags.
            let is_plain =
                path.to_string_lossy().starts_with(|first| !matches!(first, '-' | '@' | '='));
            arguments.push(if is_plain { path.into() } else { Path::new(".").join(path).into() });
        };
        headers.quote_dirs.iter().for_each(|path| add("-iquote", path));
        add("-I", &folder.users());
        loader.directories().iter().for_each(|path| add("-I", path));
        add("-isystem", &folder.ours());
        headers.last_dirs.iter().for_each(|path| add("-idirafter", path));
        // Preprocessed text gets the prelude when it is compiled.
        add(
            if self.goal == Goal::Preprocessed { "-imacros" } else { "-include" },
            &folder.prelude(),
        );
        headers.first.iter().for_each(|name| add("-include", Path::new(name)));
        add(
            "-Xclang -sys-header-deps -Xclang -header-include-file -Xclang",
            &folder.list_of_includes(),
        );
        add("-c", source);
        arguments
    }
}
