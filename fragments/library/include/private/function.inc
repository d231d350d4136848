# Brackets for a library function, which gets a section of its own so that it is linked only if used.

.macro function name
    .section .text.\name, "ax"
    .global \name
\name:
.endm

.macro end name
    .size \name, . - \name
.endm
