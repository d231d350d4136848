# Both syntaxes of macros.

        .macro  pair a, b=2
        .byte   \a, \b
        .endm
        macro   bare value
        byte    \value
        endm
        pair    1
        bare    7
        .rep    2
        .irep   n, 4, 5
        .byte   \n
        .endr
        .endr

        .altmacro
        .macro  number n
label&n:
        .byte   n, \n + 1
        .endm
        .macro  distance text
        LOCAL   start, end
start:  .byte   end - start, text
end:
        .endm
        i = 3
        .rept   2
        number  %i * 2
        i = i + 1
        .endr
        distance <1, 2, 3>
        distance <2 !> 1>
        .irp    v, %i, 9
        .byte   v
        .endr
        .noaltmacro
        .byte   label8 - label6
