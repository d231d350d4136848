# The ways for a program to end.

.include "private/function.inc"

# atexit stores here the function that runs the handlers and then calls _Exit.
    .section .bss.__exit_hook
    .global __exit_hook
__exit_hook:
    .zero   16

function exit
    lqr     $2, __exit_hook
    binz    $2, $2
    br      _Exit
end exit

# The status is part of the stop instruction, so that has to be written before it can run.
function _Exit
    andi    $3, $3, 255
    iohl    $3, SERVICE_EXIT
    stqr    $3, .Lstop
    sync
    br      .Lstop
end _Exit

    .global _exit
    .set    _exit, _Exit

    .section .bss.stop
.Lstop:
    .zero   16

function abort
    address $3, .Laborted
    br      __spu_fail
end abort

    .section .rodata.abort
.Laborted:
    .string "abort() was called"

# __spu_fail(format, ...) stops with a fault that has this message.
function __spu_fail
    stop    SERVICE_FAIL
    br      __spu_fail
end __spu_fail
