/* Operators on vectors that differ only in signedness. The values are GCC's. */
#include "vector.h"

int main(void) {
    vec_int4 depth = HIDE((vec_int4){ -9, 9, -1, 0 });
    vec_uint4 four = HIDE(spu_splats(4u)), high = HIDE(spu_splats(0x80000000u));
    VECTOR(depth / four, vec_int4, -2, 2, 0, 0);
    VECTOR(depth % four, vec_int4, -1, 1, -1, 0);
    VECTOR((depth + four) >> 1, vec_int4, -3, 6, 1, 2);
    VECTOR((high | depth) >> 31, vec_uint4, 1, 1, 1, 1);
    VECTOR(four / (depth | 1), vec_uint4, 0, 0, 0, 4);
    VECTOR(depth < four, vec_int4, 0, 0, 0, -1);
    VECTOR(four > depth, vec_int4, 0, 0, 0, -1);

    vec_short8 shorts = HIDE(spu_splats((short)-20));
    EQ(-6, (shorts / spu_splats((unsigned short)3))[7]);
    vec_char16 bytes = HIDE(spu_splats((signed char)-20));
    EQ(-5, ((bytes ^ (vec_uchar16){ 0 }) >> 2)[15]);
    vec_llong2 longs = HIDE(spu_splats(-20ll));
    EQ(-2, (longs % spu_splats(3ull))[1]);

    /* Masks and mixed results suit either signedness. */
    vec_uint4 kept = (depth > 0) & four, sum = depth + four, inverse = ~(depth > 0);
    VECTOR(kept + sum + inverse, vec_uint4, -6, 17, 2, 3);
    depth &= spu_cmpgt(spu_splats(0), depth);
    depth /= four;
    VECTOR(depth, vec_int4, -2, 0, 0, 0);
    four -= depth;
    VECTOR(four, vec_uint4, 6, 4, 4, 4);
}
