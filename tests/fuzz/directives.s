# Most of the assembler's syntax, for the fuzzer to mutate.
        .file   1 "a.c"
        .set    count, $80
        .equ    STEP, (3 + 4) * 2 / 7 % 5 << 1 >> 1 | 8 & ~1 ^ 2
        .equiv  LAST, -STEP
SIZE =  16
        .macro  add3 to, from=$3, rest:vararg
        ai      \to, \from, 3
        .ifnb   \rest
        add3    \rest
        .exitm
        .endif
skip\@: nop
        .endm

        .text
        .global main
        .weak   spare
        .type   main, @function
main:   stqd    $lr, SIZE($sp)
        .loc    1 7 0
        il      count, STEP
        hbrr    2f, 1f
1:      add3    $4, $5, $6, $7
        .rept   3
        shufb   $3, $4, $5, $6; lnop
        .endr
        .irp    register, 8, 9
        rotmi   $\register, $3, -4
        .endr
        .irpc   digit, 12
        lqr     $1\digit, table + 16 * \digit
        .endr
        .if     STEP > 1 && LAST != 0 || !SIZE
        ilhu    $9, table@h
        iohl    $9, %lo(table)
        .elseif SIZE == 2
        .error  "never"
        .else
        cflts   $3, $3, 127
        .endif
        .ifdef  main
        rchcnt  $3, $MFC_Cmd
        .endif
        .ifc    a, b
        stop    0x2001
        .endif
        ai      count, count, -1
        .align  3
2:      brnz    count, 1b
        ila     $3, text
        bi      $lr
        .size   main, . - main

        .section .rodata, "a", @progbits
        .balign 16, 0
table:  .byte   1, 'A', 0b101, 017
        .short  end - table
        .long   main, 0xFFFFFFFF
        .quad   -1
        .octa   5
        .float  1.5
        .double 1e10
        .fill   2, 4, 7
        .org    128
        .pushsection .data
text:   .string "a\n\x41\101"
        .space  8, 1
        .popsection
end:    .p2align 4
        .comm   shared, 32, 16
        .lcomm  own, 4
        .bss
        .zero   64
        .purgem add3
        .end
