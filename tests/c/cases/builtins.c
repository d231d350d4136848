/* GCC's built-in functions. */
#include "check.h"

/* Each is a constant for a constant, and gives the same when computed. */
#define PURE(wanted, name, x) do { \
        _Static_assert(__builtin_##name(x) == wanted, #name); \
        EQ(wanted, __builtin_##name(HIDE(x))); \
    } while (0)

static void bits(void) {
    PURE(27, clz, 16);
    PURE(23, clzll, 1LL << 40);
    PURE(63, clzll, 1);
    PURE(4, ctz, 48);
    PURE(40, ctzll, 3LL << 40);
    PURE(0, ffs, 0);
    PURE(41, ffsll, 1LL << 40);
    PURE(32, popcount, -1);
    PURE(33, popcountll, 0x1FFFFFFFF);
    PURE(1, parity, 7);
    PURE(0, parityll, 0x100000001);
    PURE(0x3412, bswap16, 0x1234);
    PURE(0x78563412, bswap32, 0x12345678);
    PURE(0x0807060504030201, bswap64, 0x0102030405060708);
    PURE(5, abs, -5);
    PURE(1LL << 40, llabs, -(1LL << 40));
    EQ(30, __builtin_clrsb(HIDE(-2)));
}

static void overflow(void) {
    int i;
    unsigned char byte;
    long long wide;
    unsigned long long huge;
    TRUE(__builtin_add_overflow(HIDE(0x7FFFFFFF), 1, &i) && i == -0x7FFFFFFF - 1);
    TRUE(!__builtin_add_overflow(-1, HIDE(256u), &byte) && byte == 255);
    TRUE(__builtin_sub_overflow(HIDE(0), 1, &huge) && huge == -1ULL);
    TRUE(!__builtin_sub_overflow(HIDE(0u), 1ULL << 63, &wide) && wide < 0);
    TRUE(__builtin_mul_overflow(HIDE(1LL << 32), 1LL << 32, &huge) && huge == 0);
    TRUE(!__builtin_mul_overflow(HIDE(-(1LL << 32)), 1u << 31, &wide) && wide < 0);
    TRUE(!__builtin_mul_overflow(HIDE(-5), 0, &byte) && __builtin_smul_overflow(65536, 65536, &i));
    TRUE(__builtin_add_overflow_p(HIDE(100), 100, (signed char)0));
}

static void floating(void) {
    static const double infinity = __builtin_inf();
    TRUE(__builtin_isinf(HIDE(infinity)) && __builtin_isnan(HIDE(__builtin_nanf(""))));
    TRUE(__builtin_isfinite(HIDE(1e300)) && !__builtin_isnormal(HIDE(0.0f)) && __builtin_signbit(HIDE(-0.0)));
    EQ(4, __builtin_fpclassify(1, 2, 3, 4, 5, HIDE(0x1p-1050)));
    EQ(-1, __builtin_isinf_sign(HIDE(-infinity)));
    TRUE(__builtin_fabs(HIDE(-2.5)) == 2.5 && __builtin_fabsf(HIDE(-2.5f)) == __builtin_fabsf(-2.5f));
    TRUE(__builtin_copysign(HIDE(2.0), -1) == -2 && __builtin_copysignf(HIDE(-2.0f), 1) == 2);
}

static void memory(void) {
    char text[40] = "0123456789abcdefghijklmnopqrstuvwxyz";
    int word;
    __builtin_memcpy(&word, HIDE(text + 14), 4);
    __builtin_memcpy(HIDE(text + 1), &word, sizeof word);
    TRUE(__builtin_memset(text + 6, 0, 20) == text + 6 && text[26] == 'q');
    TEXT("0efgh5", text);
    EQ(6, __builtin_strlen(__builtin_assume_aligned(text, 1)));
}

int main(void) {
    bits();
    overflow();
    floating();
    memory();
    int n = HIDE(3);
    TRUE(__builtin_constant_p(1 + 2) && !__builtin_constant_p(n++) && n == 3);
    TRUE(__builtin_types_compatible_p(const int, int) && __builtin_types_compatible_p(int[], int[3]));
    TRUE(!__builtin_types_compatible_p(int, long) && !__builtin_types_compatible_p(char *, const char *));
    TYPE(double, __builtin_choose_expr(0, n, 1.0));
    EQ(3, __builtin_expect(n, 0));
    if (__builtin_expect(n != 3 || !n, 1))
        __builtin_unreachable();
    EQ(1, !__builtin_expect(n == 4, 1) ? 1 : 2);
}
