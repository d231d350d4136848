/* Float arithmetic raises its flags, and takes its rounding, just where the source has it. */
#include "vector.h"

#define OUT_OF_LINE __attribute__((noinline))
enum { UNDERFLOW = 2, OVERFLOW = 4, TO_ZERO = 0x400, UPWARD = 0x800, DOWNWARD = 0xC00 };

static void set(unsigned mode) { spu_mtfpscr((vec_uint4){ mode }); }
static unsigned flags(void) { return spu_mffpscr()[0] & (UNDERFLOW | OVERFLOW); }
OUT_OF_LINE static unsigned take_flags(void) {
    unsigned raised = flags();
    set(0);
    return raised;
}

float sink;

OUT_OF_LINE unsigned used_later(float x) {
    set(0);
    float cube = x * x * x;
    unsigned raised = flags();
    sink = cube;
    return raised;
}

OUT_OF_LINE unsigned computed_twice(float x) {
    sink = x * x;
    take_flags();
    sink = x * x;
    return take_flags();
}

OUT_OF_LINE unsigned not_taken(float x, int wanted) {
    set(0);
    sink = wanted ? x * x : x;
    return flags();
}

OUT_OF_LINE int each_time_round(float x, int rounds) {
    int count = 0;
    while (rounds--) {
        set(0);
        sink = x * x;
        count += flags() == UNDERFLOW;
    }
    return count;
}

OUT_OF_LINE unsigned after_the_read(vec_float4 x, vec_float4 *out) {
    set(0);
    unsigned raised = flags();
    *out = x * x * x * x;
    return raised;
}

static inline double gap(double a, double b) {
    set(UPWARD);
    double above = a + b;
    set(TO_ZERO);
    double below = a + b;
    set(0);
    return above - below;
}

static long long bits_of(double value) { return (union { double value; long long bits; }){ value }.bits; }

static void zero_converts_to_plus_zero(unsigned mode) {
    set(mode);
    EQ(0, bits_of(HIDE(0)));
    EQ(0, bits_of(HIDE(0u)));
    EQ(0, bits_of(HIDE(0ll)));
    EQ(0, bits_of(HIDE(0ull)));
    EQ(0, bits_of(HIDE((unsigned char)0)));
    EQ(bits_of(-1.0), bits_of(HIDE(-1)));
    EQ(bits_of(-1.0), bits_of(HIDE(-1ll)));
    EQ(bits_of(0x1p31), bits_of(HIDE(1u << 31)));
    EQ(bits_of(0x1p63), bits_of(HIDE(1ull << 63)));
    set(0);
}

int main(void) {
    zero_converts_to_plus_zero(0);
    zero_converts_to_plus_zero(TO_ZERO);
    zero_converts_to_plus_zero(UPWARD);
    zero_converts_to_plus_zero(DOWNWARD);
    EQ(0, used_later(3));
    EQ(OVERFLOW, used_later(0x1p50f));
    EQ(OVERFLOW, computed_twice(0x1p100f));
    EQ(0, not_taken(0x1p100f, 0));
    EQ(5, each_time_round(0x1p-100f, 5));
    vec_float4 out;
    EQ(0, after_the_read(spu_splats(0x1p100f), &out));
    TRUE(gap(HIDE(1.0), 0x1p-80) == 0x1p-52);
    TRUE(gap(1, 0x1p-80) == 0x1p-52);

    float known = 0x1p100f;
    set(0);
    sink = known * known;
    EQ(OVERFLOW, flags());
    /* Only the fused sum is computed, and it is in range. */
    float large = HIDE(0x1.8p64f), less = HIDE(-0x1.fp127f);
    set(0);
    sink = large * large + less;
    EQ(0, flags());
}
