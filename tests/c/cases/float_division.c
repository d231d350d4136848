/* `/` on floats against integer division, over every range that the manual describes. */
#include "check.h"

typedef union { float value; unsigned bits; } Float;
enum { BIAS = 127, FRACTION = 0x7FFFFF, SMALLEST = 0x800000, LARGEST = 0x7FFFFFFF };

static unsigned state = 1;
static unsigned next_random(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

/* The truncated quotient of two positive floats. */
static unsigned exact(unsigned a, unsigned b) {
    int exponent = (int)(a >> 23) - (int)(b >> 23) + BIAS;
    unsigned digits = ((unsigned long long)(a & FRACTION | SMALLEST) << 24) / (b & FRACTION | SMALLEST);
    if (digits >> 24)
        digits >>= 1;
    else
        exponent--;
    return exponent <= 0 ? 0 : exponent > 255 ? LARGEST : (unsigned)exponent << 23 | digits & FRACTION;
}

int main(void) {
    for (int round = 0; round < 4000; round++) {
        Float a = { .bits = next_random() >> 1 }, b = { .bits = next_random() >> 1 };
        if (a.bits < SMALLEST || b.bits < SMALLEST)
            continue;
        unsigned got = (Float){ a.value / b.value }.bits, wanted = exact(a.bits, b.bits);
        if (b.value >= 0x1p126f)
            EQ(0, got);
        else if (a.value < 0x1p-79f)
            TRUE(got + 2 >= wanted && got <= wanted + 1);
        else
            EQ(wanted, got);
    }
    TRUE(2e38f / 2e38f == 1);
    TRUE(HIDE(1.0f) / HIDE(3.0f) == 0x1.555554p-2f);
}
