# Brackets for a library function, which gets a section of its own so that it is linked only if used.

.macro function name
    .section .text.\name, "ax"
    .global \name
\name:
.endm

# Loads a label's address. It may change $75 and $76.
.macro address register, label
    ila     \register, \label
.ifdef __PIC__
    ila     $75, . + 8
    brsl    $76, . + 4
    sf      $75, $75, $76
    a       \register, \register, $75
.endif
.endm

.macro end name
    .size \name, . - \name
.endm
