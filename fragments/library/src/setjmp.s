# A jmp_buf holds the registers that a call preserves.

.include "private/function.inc"

.macro each_saved operation
    \operation $lr, 0($3)
    \operation $sp, 16($3)
    .set    .Lregister, 80
    .rept   48
    \operation .Lregister, (.Lregister - 78) * 16($3)
    .set    .Lregister, .Lregister + 1
    .endr
.endm

function setjmp
    each_saved stqd
    il      $3, 0
    bi      $lr
end setjmp

function longjmp
    each_saved lqd
    ceqi    $5, $4, 0
    sf      $3, $5, $4              # 0 becomes 1
    bi      $lr
end longjmp
