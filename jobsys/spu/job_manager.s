# The code that stays on every SPU: it calls a job's fragment, and serves the global function table.
# job_services.c is the rest of it.
# Its functions keep to the ABI and have no source lines, so a fault in one is reported at its caller.

        .include "job_system.inc"

        .equ    GET, 0x40
        .equ    PUT, 0x20
        .equ    LIST, 0x04
        .equ    ALL_TAGS_IDLE, 2

        .text

# Address 0, where a null function pointer and an interrupt both lead.
        ila     $3, at_zero
        stop    FAIL

# $3 to $9 are the fragment's arguments, and $10 its entry.
        .global _start
_start:
        bisl    $lr, $10
        lqa     $3, SYSTEM_INFO         # its first word is `returns`
        lqa     $4, filled
        or      $3, $3, $4
        brnz    $3, 2f
1:      stop    EXIT
2:      brsl    $lr, end_commands
        br      1b

print:
        stop    PRINTF
        bi      $lr

# (ls, ea, size, tag) and (ls, list, count, tag)
        .macro  transfer opcode
        il      $7, \opcode
        .if     \opcode & LIST
        shli    $5, $5, 3
        .endif
        wrch    $MFC_LSA, $3
        wrch    $MFC_EAL, $4
        wrch    $MFC_Size, $5
        wrch    $MFC_TagID, $6
        wrch    $MFC_Cmd, $7
        bi      $lr
        .endm

dma_get:        transfer GET
dma_put:        transfer PUT
dma_get_list:   transfer GET|LIST
dma_put_list:   transfer PUT|LIST

dma_wait:
        il      $4, 1
        clgti   $6, $3, 31
        il      $5, ALL_TAGS_IDLE
        shl     $4, $4, $3
        brnz    $6, 1f
        wrch    $MFC_WrTagMask, $4
        wrch    $MFC_WrTagUpdate, $5
        rdch    $3, $MFC_RdTagStat
        bi      $lr
1:      lr      $4, $3
        ila     $3, bad_tag
        stop    FAIL

        .macro  job_field offset
        lqa     $3, JOB_DATA + (\offset & ~15)
        rotqbyi $3, $3, \offset & 15
        bi      $lr
        .endm

get_current_time:       job_field update_set_info_t_m_time
get_time_step:          job_field update_set_info_t_m_time_step

read_decrementer:
        rdch    $3, $SPU_RdDec
        bi      $lr

# (command, instance, payload, size). A record is one quadword with the command, the instance, the
# size and the return address, and then the payload in whole quadwords.
        .global send_command
send_command:
        ai      $11, $6, 31
        lqa     $12, filled
        il      $13, COMMAND_BUFFER_SIZE - 16
        lqa     $14, interleave
        andi    $11, $11, -16           # the record's size
        shufb   $15, $3, $6, $14        # command, size
        clgt    $16, $6, $13
        shufb   $17, $4, $lr, $14       # instance, return address
        a       $18, $12, $11
        ai      $13, $13, 16
        brnz    $16, too_large
        clgt    $16, $18, $13
        shufb   $15, $15, $17, $14
        brnz    $16, make_room
        stqa    $18, filled
        ila     $19, COMMAND_BUFFER
        lqa     $20, ascending
        a       $19, $19, $12
        ilh     $21, 0x0303
        a       $22, $5, $6
        shufb   $21, $5, $5, $21
        stqd    $15, 0($19)
        ai      $22, $22, -1            # the payload's last byte: no load may go past its quadword
        andbi   $21, $21, 15
        a       $20, $20, $21           # the shuffle that aligns the payload
        biz     $6, $lr
1:      ai      $23, $5, 15
        lqd     $24, 0($5)
        clgt    $25, $22, $23           # more to come?
        ai      $5, $5, 16
        selb    $23, $22, $23, $25
        ai      $19, $19, 16
        lqd     $26, 0($23)
        shufb   $24, $24, $26, $20
        stqd    $24, 0($19)
        brnz    $25, 1b
        bi      $lr

make_room:
        lr      $11, $lr
        brsl    $lr, flush
        lr      $lr, $11
        br      send_command

too_large:
        ila     $3, bad_size
        lr      $4, $6
        stop    FAIL

# Sends the command buffer to the job's outbox. It changes only $75 to $79, and keeps the tag mask.
        .global flush
flush:
        lqa     $75, filled
        lqa     $76, outbox
        ila     $77, COMMAND_BUFFER
        il      $78, SYSTEM_TAG
        il      $79, PUT
        biz     $75, $lr
        wrch    $MFC_LSA, $77
        wrch    $MFC_EAL, $76
        wrch    $MFC_Size, $75
        wrch    $MFC_TagID, $78
        wrch    $MFC_Cmd, $79
        rdch    $77, $MFC_RdTagMask
        a       $76, $76, $75
        il      $75, 1
        il      $79, ALL_TAGS_IDLE
        shl     $78, $75, $78
        il      $75, 0
        stqa    $76, outbox
        stqa    $75, filled
        wrch    $MFC_WrTagMask, $78
        wrch    $MFC_WrTagUpdate, $79
        rdch    $78, $MFC_RdTagStat
        wrch    $MFC_WrTagMask, $77
        bi      $lr

        .data
        .align  4
        .global global_funcs
global_funcs:
        .word   print, dma_get, dma_put, dma_get_list, dma_put_list, dma_wait
        .word   get_current_time, get_time_step, read_decrementer, send_command
        .word   coll_swept_sphere, coll_get_result, coll_get_results, coll_status, get_spu_api
        .word   end_commands

        .align  4
        .global filled
filled:         .word   0, 0, 0, 0      # bytes in the command buffer
outbox:         .word   OUTBOX, 0, 0, 0 # where they go next
interleave:     .word   0x00010203, 0x10111213, 0x04050607, 0x14151617
ascending:      .word   0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f

at_zero:        .string "the job reached address 0, by a null function pointer or an interrupt"
bad_tag:        .string "dma_wait was given tag %u, and tags go from 0 to 31"
bad_size:       .string "a command of %u bytes does not fit in the command buffer"
