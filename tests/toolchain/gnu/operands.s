# Operands as people write them.

        .set    base, 10
        .equ    next, base + 1
entry:  lqd     $3, 4($4)
        stqd    $3, -20($SP)
        lqa     $3, 0x102
        lqr     $3, data + 6
        cwd     $3, 200($sp)
        rotqbyi $3, $3, -100
        roti    $3, $3, 130
        andbi   $3, $3, ~0x0F
        a       $base, $next, $ 12
        a       base, next, (next + 1)
        ila     $3, %pic(data)
        ila     $3, data@l
        ilhu    $3, data + 0x10000@h
        iohl    $3, data@l
        rdch    $3, $ch29
        wrch    $SPU_WrOutMbox, $3
        hbrr    1f, entry
        hbr     1f, $0
        .brinfo 0, 0
1:      br      entry
        brsl    $lr, elsewhere
        .align  5
        bi      $LR

        .data
data:   .long   0, 0, 0, 0
