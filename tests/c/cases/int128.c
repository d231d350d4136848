/* 128-bit integers. The expected values are Python's. */
#include "check.h"

typedef unsigned int Wide __attribute__((mode(TI)));
typedef __int128 Signed;

#define JOIN(high, low) ((Wide)(high##ULL) << 64 | low##ULL)
#define WIDE(high, low, ...) (EQ(high##ULL, (Wide)(__VA_ARGS__) >> 64), EQ(low##ULL, (__VA_ARGS__)))

static const Wide A = JOIN(0x0123456789ABCDEF, 0xFEDCBA9876543210), B = JOIN(0x1, 0x8000000000000003);

static Wide twice(int before, Wide value) { return value + value + before; }

int main(void) {
    Wide a = HIDE(A), b = HIDE(B);
    Signed negative = -(Signed)a;
    EQ(16, sizeof(Wide));
    EQ(32, sizeof(struct { char c; __int128_t i; }));
    TYPE(unsigned __int128, negative + a);
    TYPE(__int128, negative + 1ULL);
    TYPE(double, negative + 1.0);

    WIDE(0x0123456789ABCDF1, 0x7EDCBA9876543213, a + b);
    WIDE(0x0123456789ABCDEE, 0x7EDCBA987654320D, a - b);
    WIDE(0x1B4E81B4E81B4E7, 0xFC962FC962FC9630, a * b);
    WIDE(0x0, 0xC22E450672894A, a / b);
    WIDE(0x0, 0xFC962FC962FC9632, a % b);
    WIDE(0xFFFFFFECE94BDB43, 0x5CE617647B9DA2E6, negative / 1000003);
    WIDE(0xFFFFFFFFFFFFFFFF, 0x369D0369D0369CE, negative % (Signed)b);
    WIDE(0x68ACF13579BDFFDB, 0x97530ECA86420000, a << HIDE(13));
    WIDE(0x0, 0x1FDB97530ECA8642, ~a >> HIDE(67));
    WIDE(0xFFFFFFFFFFFFFFFF, 0xFFDB97530ECA8642, negative >> HIDE(67));
    WIDE(0x0123456789ABCDEE, 0x7EDCBA9876543213, a ^ b);
    WIDE(0x3, 0x7, twice(1, b));
    WIDE(0xFFFFFFFFFFFFFFFF, 0xFFFFFFFFFFFFFFFE, (Signed)HIDE(-2));
    WIDE(0x0, 0xFFFFFFFE, (Signed)HIDE(-2U));
    WIDE(0xFFFFFFFFFFFFFFFE, 0x1, (Wide)HIDE(~0ULL) * ~0ULL);

    TRUE(b < a && a != b && a >= a && negative < 0 && (Wide)negative > a);
    TRUE(JOIN(0x1, 0x0) && !(a - a) && (a ? 1 : 0));
    EQ(1, (_Bool)HIDE(JOIN(0x1, 0x0)));
    TRUE((double)b == 0x1.8p64 && (double)negative == -0x1.23456789abcdfp120);
    WIDE(0xFFFFFFFFFFFFFFFE, 0x8000000000000000, (Signed)HIDE(-0x1.8p64));

    b++;
    b <<= 1;
    b -= 8;
    WIDE(0x3, 0x0, b);
}
