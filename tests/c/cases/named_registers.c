/* Variables in named registers, and functions without a prologue. */
#include "vector.h"

register int counter __asm__("$126");
register int counter __asm__("$126");

__attribute__((noinline)) static int bump(int by) { return counter += by; }

__attribute__((naked)) static int seven(void) { __asm__("il $3, 7\n\tbi $lr"); }

__attribute__((noinline)) static int through_registers(int x) {
    register int input __asm__("20") = x;
    register int output __asm__("$81");
    register int both __asm__("r3") = 100;
    __asm__("a $81, $20, $3\n\tai $3, $3, 1" : "=r"(output), "+r"(both) : "r"(input));
    __asm__("ai $81, $81, 500" : "=r"(output) : "0"(output + 1));
    return output + both;
}

int main(void) {
    counter = 5;
    EQ(8, bump(3));
    EQ(18, bump(10));
    int seen;
    __asm__("lr %0, $126" : "=r"(seen));
    EQ(18, seen);
    __asm__("il $126, 40" : "=r"(counter));
    EQ(41, ++counter);

    EQ(1 + 100 + 501 + 101, through_registers(1));
    EQ(7, seven());

    register vec_uint4 stack __asm__("1");
    TRUE(stack[0] > 0x3F000 && stack[0] < 0x40000 && stack[0] % 16 == 0);
}
