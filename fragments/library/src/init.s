# The linker puts the `.init` sections of all objects between these two halves of a function, and
# likewise the `.fini` sections. The tables of constructors and destructors come after them.

.macro halves name, tables
    .section .\name\().open, "ax"
    .global _\name
_\name:
    stqd    $lr, 16($sp)
    stqd    $sp, -32($sp)
    ai      $sp, $sp, -32

    .section .\name\().close, "ax"
    ai      $sp, $sp, 32
    lqd     $lr, 16($sp)
    br      \tables
.endm

halves init, __spu_construct
halves fini, __spu_destruct
