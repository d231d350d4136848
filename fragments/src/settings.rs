//! All that a compiler driver's flags can set.

/// The settings of each tool. A [`Build`](crate::Build)'s own methods reach those that games need.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// For C and its preprocessor.
    pub compiler: spu_cc::Options,
    /// For C++, besides what it shares with C.
    pub clang: ClangSettings,
    /// Symbols that assembly starts with, each with its value.
    pub assembler_symbols: Vec<(String, String)>,
    /// For the linker.
    pub linker: LinkSettings,
}

/// How to run Clang.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ClangSettings {
    /// The program. Without one it is what `SPU_CLANG` names, or else is looked for on the path.
    pub program: Option<std::path::PathBuf>,
    /// Further flags for C++, such as `-std=c++11`.
    pub flags: Vec<String>,
    /// Whether C goes through Clang too, so that the two compilers can be compared.
    pub compiles_c: bool,
}

/// How to link, by the names of GNU ld's options.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkSettings {
    /// `--entry`
    pub entry: Option<String>,
    /// `-Ttext`: where a program's code starts. It is a multiple of 16.
    pub base: u32,
    /// `-u`: symbols that are linked even if nothing refers to them.
    pub wanted: Vec<String>,
    /// `--defsym` with a number.
    pub constants: Vec<(String, u32)>,
    /// `--defsym` with a symbol, and `--wrap`: a reference to the first name is one to the second.
    pub redirections: Vec<(String, String)>,
    /// Whether each global symbol is linked, as it is without `--gc-sections`.
    pub keeps_globals: bool,
    /// `-q`: whether a program's file has its relocations.
    pub keeps_relocations: bool,
    /// `-nostartfiles`
    pub lacks_start_up: bool,
    /// `-mstdmain`: the start-up code fetches `argv`.
    pub takes_command_line: bool,
    /// `-nodefaultlibs`: of our library there is only what compiled code and our headers call.
    pub lacks_library: bool,
    /// `-r -lgcc`: a relocatable result takes in the compiler's routines that it needs.
    pub joins_runtime: bool,
    /// `-r -lc`: it takes in all that it needs of our library.
    pub joins_library: bool,
}
