# The streamed variant in assembly: truck_update.h, and batches of list DMA through three buffers.
# update_type.inc has the sizes and offsets of the structs that Rust declares.

        .include "update_type.inc"

        .equ    BATCH, 16
        .equ    GETL, 0x44
        .equ    PUTL, 0x24

# One buffer, in the work buffer: a batch of each stream, and their lists.
        .equ    TRUCKS, 0
        .equ    MOBYS, TRUCKS + BATCH * TruckInfo_SIZE
        .equ    TRUCK_LIST, MOBYS + BATCH * Moby_SIZE
        .equ    MOBY_LIST, TRUCK_LIST + BATCH * 8
        .equ    BUFFER_SIZE, MOBY_LIST + BATCH * 8

# These registers last across calls. A buffer's register holds its address and then its tag.
        .equ    table, 80
        .equ    streams, 81
        .equ    count, 82
        .equ    common, 83
        .equ    current, 84
        .equ    ahead, 85
        .equ    behind, 86
        .equ    instance, 87
        .equ    truck, 88
        .equ    moby, 89
        .equ    left, 90
        .equ    first, 91
        .equ    FRAME, 32 + 16 * 12

        .macro  field to, offset, base
        lqd     \to, (\offset & ~15)(\base)
        rotqbyi \to, \to, \offset & 15
        .endm

# Copies the word at \offset of \from's quadword to every lane.
        .macro  splat to, from, offset
        ilhu    $75, 0x0001 + 0x0101 * (\offset & 15)
        iohl    $75, 0x0203 + 0x0101 * (\offset & 15)
        shufb   \to, \from, \from, $75
        .endm

        .macro  saved_registers operation
        .irp    register, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 91
        \operation \register, 32 + 16 * (\register - 80)($sp)
        .endr
        .endm

# \to = how many instances the batch at \from has; not above 0 past the end.
        .macro  batch_size to, from
        sf      \to, \from, count
        il      $75, BATCH
        cgti    $76, \to, BATCH
        selb    \to, \to, $75, $76
        .endm

# Lists a stream's batch at instance $4 in buffer $3, four elements at a time.
        .macro  list stream, size, at
        field   $6, (\stream * instance_streams_t_SIZE + instance_streams_t_m_ea_array), streams
        lqd     $7, \stream * instance_streams_t_SIZE(streams)
        splat   $7, $7, instance_streams_t_m_offset
        shli    $8, $4, 2
        a       $6, $6, $8
        il      $8, \size
        lqr     $9, first_pair
        lqr     $10, second_pair
        .irp    four, 0, 1, 2, 3
        lqd     $11, 16 * \four($6)
        a       $11, $11, $7
        shufb   $12, $8, $11, $9
        shufb   $13, $8, $11, $10
        stqd    $12, \at + 32 * \four($3)
        stqd    $13, \at + 32 * \four + 16($3)
        .endr
        .endm

        .macro  start_list buffer, data, list
        il      $9, \data
        il      $10, \list
        a       $9, $9, \buffer
        a       $10, $10, \buffer
        wrch    $MFC_LSA, $9
        wrch    $MFC_EAL, $10
        wrch    $MFC_Size, $7
        wrch    $MFC_TagID, $6
        wrch    $MFC_Cmd, $8
        .endm

# Starts both lists of \buffer, which have $5 elements.
        .macro  transfer opcode, buffer
        rotqbyi $6, \buffer, 4
        shli    $7, $5, 3
        il      $8, \opcode
        start_list \buffer, TRUCKS, TRUCK_LIST
        start_list \buffer, MOBYS, MOBY_LIST
        .endm

        .macro  wait buffer
        rotqbyi $6, \buffer, 4
        il      $7, 1
        il      $8, 2
        shl     $7, $7, $6
        wrch    $MFC_WrTagMask, $7
        wrch    $MFC_WrTagUpdate, $8
        rdch    $7, $MFC_RdTagStat
        .endm

# \to = about \v over its length.
        .macro  direction to, v
        fma     $30, \v, \v, $40
        rotqbyi $31, $30, 8
        fa      $30, $30, $31
        rotqbyi $31, $30, 4
        fa      $30, $30, $31
        frsqest $31, $30
        fi      $31, $30, $31
        fm      $30, $30, $31
        fm      $32, $31, $41
        fnms    $30, $30, $31, $42
        fma     $31, $30, $32, $31
        fm      \to, \v, $31
        .endm

        .text
        .global fragment_main
        .type   fragment_main, @function
fragment_main:
        stqd    $lr, 16($sp)
        stqd    $sp, -FRAME($sp)
        ai      $sp, $sp, -FRAME
        saved_registers stqd
        lr      table, $3
        lr      streams, $6
        field   count, update_set_info_t_m_count, $4
        field   common, common_blocks_t_m_data, $5
        lqd     $9, 0($9)
        lqr     $10, first_pair
        il      $11, BUFFER_SIZE
        .irp    buffer, current, ahead, behind
        shufb   \buffer, $7, $9, $10
        rotqbyi $9, $9, 4
        a       $7, $7, $11
        .endr

        il      instance, 0
        lr      $3, current
        il      $4, 0
        brsl    $lr, fetch
next_batch:
        wait    ahead                   # its last batch has left
        lr      $3, ahead
        ai      $4, instance, BATCH
        brsl    $lr, fetch
        wait    current
        lr      first, instance
        batch_size left, first
        il      moby, MOBYS
        lr      truck, current
        a       moby, moby, current

next_truck:
        lqd     $20, TruckInfo_wait_frame(truck)        # and orders, cargo and top speed
        lqd     $21, 0(common)
        lqd     $22, Moby_position(moby)
        lqd     $23, TruckInfo_goal(truck)
        lqd     $24, TruckInfo_velocity(truck)
        rotqbyi $25, $21, TruckCommon_frame
        splat   $26, $21, TruckCommon_yard
        fs      $27, $23, $26
        fa      $28, $23, $26
        clgt    $29, $20, $25
        fcgt    $27, $22, $27
        fcgt    $28, $28, $22
        brnz    $29, updated
        and     $27, $27, $28
        gb      $27, $27
        splat   $43, $20, TruckInfo_top_speed
        splat   $44, $21, TruckCommon_grip
        splat   $45, $21, TruckCommon_substep
        ceqi    $27, $27, 15
        ilhu    $40, 0x3d80             # 1/16
        ilhu    $41, 0x3f00             # 1/2
        ilhu    $42, 0x3f80             # 1
        brnz    $27, arrived

        .rept   4
        fs      $26, $23, $22
        direction $26, $26
        fms     $26, $26, $43, $24
        fma     $24, $26, $44, $24
        fma     $22, $24, $45, $22
        .endr
        hbrr    repeat, next_truck
        direction $26, $24
        lqr     $28, turn_right
        fs      $27, $24, $24
        fs      $27, $27, $26
        fa      $29, $22, $26
        stqd    $24, TruckInfo_velocity(truck)
        stqd    $22, Moby_position(moby)
        stqd    $26, Moby_forward(moby)
        shufb   $27, $26, $27, $28
        stqd    $29, Moby_centre(moby)
        stqd    $27, Moby_right(moby)
updated:
        ai      left, left, -1
        ai      instance, instance, 1
        ai      truck, truck, TruckInfo_SIZE
        ai      moby, moby, Moby_SIZE
repeat: brnz    left, next_truck

        sf      $5, first, instance
        transfer PUTL, current
        lr      $3, current
        lr      current, ahead
        lr      ahead, behind
        lr      behind, $3
        cgt     $3, count, instance
        brnz    $3, next_batch

        wait    ahead
        wait    behind
        saved_registers lqd
        ai      $sp, $sp, FRAME
        lqd     $lr, 16($sp)
        bi      $lr

arrived:
        field   $7, global_funcs_t_send_command, table
        ilhu    $3, COMMAND_Delivery@h
        iohl    $3, COMMAND_Delivery@l
        lr      $4, instance
        ai      $5, truck, TruckInfo_cargo
        il      $6, Delivery_SIZE
        bisl    $lr, $7

        lqd     $20, TruckInfo_wait_frame(truck)
        splat   $21, $20, TruckInfo_orders
        ilhu    $22, 1664525@h
        iohl    $22, 1664525@l
        ilhu    $23, 1013904223@h
        iohl    $23, 1013904223@l
        mpyh    $24, $21, $22
        mpyh    $25, $22, $21
        mpyu    $21, $21, $22
        a       $24, $24, $25
        a       $21, $21, $23
        a       $21, $21, $24           # the new orders
        lqr     $22, depot_bytes
        shufb   $22, $21, $21, $22
        cuflt   $22, $22, 0
        il      $23, 0
        stqd    $22, TruckInfo_goal(truck)
        stqd    $23, TruckInfo_velocity(truck)
        rotmi   $22, $21, -28
        ai      $22, $22, 1             # its cargo
        field   $23, TruckCommon_frame, common
        ai      $23, $23, 8
        cwd     $24, TruckInfo_wait_frame(truck)
        cwd     $25, TruckInfo_orders(truck)
        cwd     $26, TruckInfo_cargo(truck)
        shufb   $20, $23, $20, $24
        shufb   $20, $21, $20, $25
        shufb   $20, $22, $20, $26
        stqd    $20, TruckInfo_wait_frame(truck)
        br      updated
        .size   fragment_main, . - fragment_main

# Starts fetching the batch at instance $4, if there is one, into buffer $3.
        .type   fetch, @function
fetch:
        batch_size $5, $4
        cgti    $6, $5, 0
        biz     $6, $lr
        list    STREAM_truck, TruckInfo_SIZE, TRUCK_LIST
        list    STREAM_moby, Moby_SIZE, MOBY_LIST
        transfer GETL, $3
        bi      $lr
        .size   fetch, . - fetch

        .section .rodata
        .align  4
first_pair:     .word   0x00010203, 0x10111213, 0x00010203, 0x14151617
second_pair:    .word   0x00010203, 0x18191a1b, 0x00010203, 0x1c1d1e1f
turn_right:     .word   0x08090a0b, 0x80808080, 0x10111213, 0x80808080
depot_bytes:    .word   0x80808002, 0x80808080, 0x80808001, 0x80808080
