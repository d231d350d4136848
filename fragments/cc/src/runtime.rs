//! The routines that generated code calls, under libgcc's names.

/// The runtime as members of a library: each file's name, the symbols that it defines, and its text.
pub const RUNTIME: &[(&str, &[&str], &str)] = &[
    (
        "divide32.c",
        &["__divsi3", "__modsi3", "__udivsi3", "__umodsi3"],
        include_str!("../runtime/divide32.c"),
    ),
    (
        "divide64.c",
        &["__divdi3", "__moddi3", "__udivdi3", "__umoddi3"],
        include_str!("../runtime/divide64.c"),
    ),
    ("divide_double.c", &["__divdf3"], include_str!("../runtime/divide_double.c")),
    (
        "convert.c",
        &["__fixdfdi", "__fixdfsi", "__fixunsdfdi", "__fixunsdfsi", "__floatdisf", "__floatundisf"],
        include_str!("../runtime/convert.c"),
    ),
    (
        "gcc.c",
        &["__muldi3", "__clzdi2", "__ctzdi2", "__popcountdi2", "__fixsfdi", "__fixunssfdi"],
        include_str!("../runtime/gcc.c"),
    ),
];
