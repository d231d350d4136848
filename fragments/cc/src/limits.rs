//! How large and how deep a translation unit may be. The manual's page on C lists these.

/// Files that include one another.
pub const INCLUDE_DEPTH: usize = 200;
/// Macro expansions within one another.
pub const MACRO_DEPTH: usize = 1_000;
/// Tokens read from files and made by macros, all told.
pub const TOKENS: usize = 5_000_000;
/// Brackets, statements, declarators and prefix operators within one another.
pub const NESTING: u32 = 2_000;
/// The height of an expression's tree, which `a + b + c + ...` raises without any nesting.
pub const EXPRESSION_DEPTH: u32 = 20_000;
/// Declarators and records that one type is built of.
pub const TYPE_DEPTH: u16 = 1_000;
/// Values that range designators and string literals may add to initialisers, and bytes of
/// initialised data, all told.
pub const INITIALISED: usize = 2_000_000;
/// The largest alignment in bytes.
pub const ALIGNMENT: u32 = 32_768;
/// The compiler's own stack, in bytes. It is sized for the depths above, in an unoptimised build.
pub const STACK: usize = 512 << 20;
