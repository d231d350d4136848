/* Integer constants, promotions, conversions and operators, both folded and computed. */
#include "check.h"

#define BINARY(wanted, a, op, b) (EQ(wanted, (a) op (b)), EQ(wanted, HIDE(a) op HIDE(b)), EQ(wanted, HIDE(a) op (b)))
#define CAST(wanted, type, a) (EQ(wanted, (type)(a)), EQ(wanted, (type)HIDE(a)))

static void constants(void) {
    EQ(511, 0777);
    EQ(48879, 0xBEef);
    EQ(5, 0b101);
    TYPE(int, 2147483647);
    TYPE(long long, 2147483648);
    TYPE(unsigned, 0x80000000);
    TYPE(unsigned long, 0x80000000L);
    TYPE(long long, 0x100000000);
    TYPE(unsigned long long, 0x8000000000000000);
    TYPE(unsigned long long, 1LLu);
    TYPE(int, 'a');
    EQ(255, '\xff');
    EQ(0x6162, 'ab');
    EQ(27, '\e');
    EQ(83, '\123');
}

static void promotions(void) {
    TYPE(int, (char)1 + (unsigned short)1);
    TYPE(unsigned, 1 + 1u);
    TYPE(unsigned long, 1L + 1u);
    TYPE(long long, 1LL + 1ul);
    TYPE(int, (short)1 << 1LL);
    TYPE(int, -(_Bool)1);
    TYPE(unsigned, 1 ? 1 : 1u);
    BINARY(0, -1, <, 1u);
    BINARY(1, -1LL, <, 1u);
    BINARY(1, (signed char)-1, <, (unsigned char)1);
}

static void conversions(void) {
    CAST(255, char, -1);
    CAST(-128, signed char, 0x180);
    CAST(-2, short, 0x1FFFEll);
    CAST(65535, unsigned short, (signed char)-1);
    CAST(4294967295, unsigned, -1LL);
    CAST(-1, unsigned long long, (short)-1);
    CAST(1, _Bool, 0x100000000);
    CAST(1, _Bool, 256);
    CAST(0, _Bool, (void *)0);
}

static void operators(void) {
    BINARY(-3, -7, /, 2);
    BINARY(-1, -7, %, 2);
    BINARY(1, 7, %, -3);
    BINARY(0x55555555, -1u, /, 3);
    BINARY(0xFFFE0001, 65535u, *, 65535u);
    BINARY(-4, -7, >>, 1);
    BINARY(1, 0x80000000, >>, 31);
    BINARY(1LL << 40, 1LL, <<, 40);
    BINARY(-1, -1LL << 63, >>, 63LL);
    BINARY(0x100000000, 0xFFFFFFFFLL, +, 1);
    BINARY(0xFFFFFFFF, 0x100000000, -, 1);
    BINARY(121932631112635269, 123456789LL, *, 987654321);
    BINARY(-123456789, 121932631112635269, /, -987654321);
    BINARY(5, -1ULL, %, 10);
    BINARY(1, 0x100000000, >, 0xFFFFFFFF);
    BINARY(1, 0x100000000, &&, 2);
    BINARY(0, 0LL, ||, 0);
    BINARY(6, 5, ^, 3);
    EQ(-6, ~HIDE(5));
    EQ(0, !HIDE(0x100000000));
    EQ(14, 2 + 3 * 4 % 13 | 2 & 6 ^ 0);
}

static int counter = 10;
static int bump(void) { return counter += 5, 1; }

static void assignments(void) {
    unsigned char byte = 250;
    EQ(4, byte += 10);
    EQ(4, byte--);
    EQ(253, byte /= -1);
    _Bool flag = 0;
    EQ(1, --flag);
    EQ(1, ++flag);
    int i = 7;
    EQ(3, i *= 0.5);
    long long wide = 1;
    EQ(1LL << 33, wide <<= 33);
    EQ(44, i = byte = 300 + HIDE(0));
    int array[2] = { 1, 2 }, *p = array;
    *p++ += 5;
    EQ(8, array[0] + *p);
    counter += bump();
    EQ(16, counter);
    EQ(17, counter++ ? counter : 0);
    EQ(17, counter++ ?: 0);
    EQ(18, 0 && bump(), 1 || bump(), counter);
}

int main(void) {
    constants();
    promotions();
    conversions();
    operators();
    assignments();
}
