# How the job system's own C reaches the host. job_system.h declares these.

        .include "job_system.inc"

        .text
        .global __job_call
__job_call:
        stop    CALL
        bi      $lr

# The return address of the function that calls this, from that function's frame.
        .global __job_caller
__job_caller:
        lqd     $3, 0($sp)
        lqd     $3, 16($3)
        bi      $lr
