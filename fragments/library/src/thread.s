# The stop codes of a PS3's SPU threads.

.include "private/function.inc"

function spu_thread_exit
    wrch    $SPU_WrOutMbox, $3
1:  stop    0x102
    br      1b
end spu_thread_exit

function spu_thread_group_exit
    wrch    $SPU_WrOutMbox, $3
1:  stop    0x101
    br      1b
end spu_thread_group_exit

function spu_thread_group_yield
    stop    0x100
    bi      $lr
end spu_thread_group_yield
