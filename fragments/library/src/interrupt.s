# The interrupt handler behind spu_timer.h. It saves the registers that a call may change, and calls C.

    .set    RED_ZONE, 2048          # what the interrupted code may use below its stack pointer
    .set    FRAME, RED_ZONE + 16 * 82

.macro each_register instruction
    .irp    number, 0, 3, 4, 5, 6, 7, 8, 9
    \instruction $\number, 32 + 16 * \number($sp)
    .endr
    .irp    tens, 1, 2, 3, 4, 5, 6, 7
    .irp    units, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
    \instruction $\tens\units, 32 + 16 * \tens\units($sp)
    .endr
    .endr
.endm

    .section .interrupt, "ax"
    .global __spu_interrupt
__spu_interrupt:
    stqd    $2, 64 - FRAME($sp)
    stqd    $sp, -FRAME($sp)
    il      $2, -FRAME
    a       $sp, $sp, $2
    each_register stqd
    brsl    $lr, __spu_handle_events
    each_register lqd
    il      $2, FRAME
    a       $sp, $sp, $2
    lqd     $2, 64 - FRAME($sp)
    irete
    .size   __spu_interrupt, . - __spu_interrupt
