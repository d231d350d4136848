# Start-up code for programs that begin at main.

.include "private/function.inc"

# Starts the stack at the address in each word of $2, and runs the program.
.macro run_main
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
.endm

# This leaves $3 onwards as they are.
function _start
    ila     $2, __stack
    run_main
end _start

# For -mstdmain. $3 is argc. $4 has the local address, the two halves of the effective address and the
# size of argv and its strings, which lie above the stack.
function __spu_start_with_command_line
    .irp    channel, $MFC_LSA, $MFC_EAH, $MFC_EAL, $MFC_Size
    wrch    \channel, $4
    rotqbyi $4, $4, 4
    .endr
    il      $2, 0
    wrch    $MFC_TagID, $2
    il      $2, 0x40                # get
    wrch    $MFC_Cmd, $2
    il      $2, 1
    wrch    $MFC_WrTagMask, $2
    il      $2, 2                   # all of the mask
    wrch    $MFC_WrTagUpdate, $2
    rdch    $2, $MFC_RdTagStat
    ila     $2, 0x10203
    shufb   $2, $4, $4, $2
    ai      $2, $2, -16
    run_main
end __spu_start_with_command_line
