//! How to compile.

use std::path::PathBuf;

/// How hard to optimise, and for what.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OptLevel {
    /// `-O0`: loads, stores and calls happen as the source has them.
    O0,
    /// `-O1`: fast code, but no loop is unrolled, vectorised or pipelined.
    O1,
    /// `-O2`: fast code.
    #[default]
    O2,
    /// `-Os`: small code.
    Os,
}

/// How to compile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Macros as `(name, value)`, as `-D` gives them. A name may have a parameter list.
    pub defines: Vec<(String, String)>,
    /// The predefined macros that are not wanted.
    pub undefines: Vec<String>,
    /// Where headers come from, besides the loader's directories.
    pub headers: Headers,
    /// The choices that C leaves to a compiler.
    pub dialect: Dialect,
    /// How hard to optimise.
    pub level: OptLevel,
    /// Whether another unit reads or writes the FPSCR, so that float arithmetic must stay as written.
    pub fpscr_is_used: bool,
}

impl Options {
    /// Those of them that are for the code generator.
    pub fn codegen(&self) -> spu_codegen::Options {
        let level = match self.level {
            OptLevel::O0 => spu_codegen::OptLevel::None,
            OptLevel::O1 => spu_codegen::OptLevel::Moderate,
            OptLevel::Os => spu_codegen::OptLevel::Size,
            OptLevel::O2 => spu_codegen::OptLevel::Speed,
        };
        spu_codegen::Options { level, fpscr_is_used: self.fpscr_is_used }
    }
}

/// GCC's further ways to find and to include headers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Headers {
    /// `-include`: read before the source.
    pub first: Vec<String>,
    /// `-iquote`: searched for a name in quotes, ahead of the loader's directories.
    pub quote_dirs: Vec<PathBuf>,
    /// `-idirafter`: searched last of all.
    pub last_dirs: Vec<PathBuf>,
    /// `-nostdinc`: of the embedded headers, only those that a compiler brings can be found.
    pub hides_library: bool,
}

/// The choices that C leaves to a compiler. The default is the product's own C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dialect {
    /// Whether it has GCC's macros, truncates `float` constants as GCC does for the SPU, and only warns
    /// of the mistakes that GCC lets pass.
    pub follows_gcc: bool,
    /// `-fcommon`: several files may each say `int x;`.
    pub has_common_symbols: bool,
    /// `-fsigned-char`
    pub has_signed_char: bool,
    /// `-fshort-enums`
    pub has_short_enums: bool,
    /// `-fsingle-precision-constant`
    pub has_single_constants: bool,
    /// `-flax-vector-conversions`: vectors of integers convert to one another without a warning.
    pub has_lax_vectors: bool,
    /// `-std=c89`: `restrict` is an ordinary name.
    pub lacks_restrict: bool,
    /// `-ffp-contract=off`
    pub never_fuses: bool,
    /// `-fpack-struct`: the greatest alignment of a member.
    pub packing: Option<u32>,
    /// `-fpic`: the code runs wherever it is copied to, together with its data.
    pub is_position_independent: bool,
    /// `-mea64`, under which `__ea` is refused.
    pub has_wide_ea: bool,
    /// `-mfixed-range`: a bit for each register that compiled code leaves alone.
    pub fixed_registers: u128,
}

impl Dialect {
    /// What GCC does for the SPU when no flag says otherwise.
    pub fn gcc() -> Dialect {
        Dialect { follows_gcc: true, has_common_symbols: true, ..Dialect::default() }
    }

    /// Whether compiled code can do without a register. It needs the link register, the stack pointer
    /// and five for spilling.
    pub fn can_spare(register: u8) -> bool {
        matches!(register, 2..75 | 80..128)
    }
}
