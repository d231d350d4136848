# Start-up code for programs that begin at main. It leaves $3 onwards as they are.

.include "private/function.inc"

function _start
    ila     $2, __stack
    il      $75, 0
    stqd    $75, 0($2)              # the null back chain
    ila     $75, _end
    sf      $75, $75, $2
    fsmbi   $76, 0x0F00
    selb    $2, $2, $75, $76        # word 1 of the stack pointer is the room left
    stqd    $2, -32($2)
    ai      $sp, $2, -32
    brsl    $lr, __spu_main         # the linker makes this main, unless there are constructors
    br      exit
end _start
