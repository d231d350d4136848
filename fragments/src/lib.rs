//! Assembler, linker and loader for SPU fragments and programs.
