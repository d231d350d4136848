// The overloaded intrinsics as C++ calls them, and the SPU's arithmetic on floats.
#include <cstring>
#include <spu_mfcio.h>

#include "check.h"

static unsigned bits(float x) {
    unsigned word;
    std::memcpy(&word, &x, 4);
    return word;
}

struct Wrapped {
    vec_float4 lanes;
    operator vec_float4() const { return lanes; }
};
enum Mask { LOW = 0xFF };
template <int N> static qword plus(qword q) { return si_ai(q, N); }
static inline __attribute__((always_inline)) unsigned count(int channel) { return spu_readchcnt(channel); }

// It has the SPU's parameters, and still gives 0 at its end.
int main(unsigned long long spu, unsigned long long input) {
    if (input == 0)
        return 1;

    // Constants are truncated, have one more binade and no denormals, just as at run time.
    EQ(0x3EAAAAAA, bits(1.0f / 3.0f));
    EQ(0x3F800000, bits(1.0f + 1e-7f));
    EQ(0x7FB4BD27 >> 23, bits(3e38f * 1.6f) >> 23);
    EQ(0x4B800001, bits(float(16777219)));
    volatile float third = 1.0f / 3.0f, minus_one = -1;
    TRUE(third * 3 + minus_one != 0);

    vec_uint4 words = {0x100, 0x201, 0x302, 0x403};
    EQ(3, spu_extract(spu_and(words, LOW), 3));
    EQ(0x101, spu_extract(spu_add(words, 1), 0));
    EQ(-0x100, spu_extract(spu_sub(0u, (vec_int4)words), 0));
    EQ(0x40, spu_extract(spu_rlmask(words, -4), 3));
    EQ(0x40, spu_extract(spu_sr(words, 4), 3));
    EQ(9, spu_extract(spu_insert(9, words, 2), 2));
    EQ(0x105, si_to_uint(plus<5>((qword)words)));
    EQ(0x201, spu_extract(spu_rlqwbyte(words, 4), 0));
    EQ(~0u, spu_extract(spu_cmpgt(words, 0x200), 1));

    Wrapped wrapped = {{1, 2, 3, 4}};
    vec_float4 twos = spu_splats(2.0f);
    EQ(10, spu_extract(spu_madd(wrapped, twos, twos), 3));
    EQ(2, spu_extract(spu_sel(wrapped.lanes, twos, spu_cmpgt(wrapped, twos)), 2));
    for (volatile int scale = 1; scale < 2; scale = 2)
        EQ(0x80, spu_extract(spu_convtf(words, scale), 0));
    EQ(16, count(MFC_Cmd));

    // Sony's ways to write a vector.
    EQ(7, spu_extract((vec_uint4)(7), 3));
    EQ(2, spu_extract((vector float)(0.0f, 1.0f, 2.0f, 3.0f), 2));

    vec_uint4 doubled;
    asm("a %0, %1, %1\n\tai %0, %0, %2" : "=r"(doubled) : "r"(words), "i"(3));
    EQ(0x405, doubled[1]);
}
