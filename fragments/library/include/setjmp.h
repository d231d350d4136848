/* Jumps out of functions. */
#ifndef _SETJMP_H
#define _SETJMP_H

/* $0, $1 and $80 to $127. */
typedef struct {
    _Alignas(16) unsigned __registers[50][4];
} jmp_buf[1];

int setjmp(jmp_buf) __attribute__((returns_twice));
_Noreturn void longjmp(jmp_buf, int);

#endif
