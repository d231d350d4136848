# Printing to standard output. The host does the formatting.

.include "private/function.inc"

function printf
    stop    SERVICE_PRINTF
    bi      $lr
end printf

    .global spu_printf
    .set    spu_printf, printf

function puts
    lr      $4, $3
    address $3, .Lline
    stop    SERVICE_PRINTF
    bi      $lr
end puts

    .section .rodata.puts
.Lline:
    .string "%s\n"

function putchar
    andi    $4, $3, 255
    address $3, .Lcharacter
    stop    SERVICE_PRINTF
    lr      $3, $4
    bi      $lr
end putchar

    .section .rodata.putchar
.Lcharacter:
    .string "%c"
