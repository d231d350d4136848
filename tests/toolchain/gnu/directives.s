# The rarer directives, and data that GNU as cuts to fit.

        global  entry
entry:  long    1, 2
        ifdef   entry
        byte    3
        endif
        .align
        .def    three, 3
late    ==      three + 1
        .byte   ~0x80, 257, [1 + 2] * late, 1,, 2
        .short  ~0x8000
        .dc.b   1
        .dc.w   2
        .dc.l   3
        .ds.b   3
        .dcb.w  2, 0x1234
        .string16 "ab"
        .string32 "c"
        .ascii  "\q\101\x42"
        .uleb128 0, 127, 128, 624485
        .sleb128 0, -1, 63, 64, -65, -123456
        .ffloat 1.5
        .dfloat -2.25
        .float  0f1e10, 0.1
        .fill   2, 3, 0x123456
        .fill   1, 0, 1
        .fill   1, 4, -2
        .fill   1, 8, 0x01020304
        .balign 4, 0

        .struct 0
first:  .space  4
second: .space  12
size:
        .struct 32
other:
        .text
        .byte   first, second, size, other
        .stabs  "ignored", 100, 0, 0, 0
        .weakref maybe, nowhere
        .long   maybe
        .bss    room, 32, 16
        .long   room

        .section .rodata
table:  .long   entry - table, entry - . + 4, later - table
        .data
later:  .long   table - later

        # Sizes that wait for later labels, as in GCC's tables for exceptions.
        .uleb128 3f - 1f
1:      .uleb128 3f - 2f
2:      .space  room_needed, 7
        .fill   (5f - 4f) / 2, 2, 0x0809
3:      .byte   0xEE
4:      .long   0
5:
room_needed = 124
