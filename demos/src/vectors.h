/* The vector arithmetic that the demos share. A point or direction has 0 in its fourth lane. */
#ifndef VECTORS_H
#define VECTORS_H

#include <spu_intrinsics.h>

#define UP ((vec_float4){0, 1, 0, 0})

static inline vec_float4 scaled(vec_float4 v, float factor) {
    return v * spu_splats(factor);
}

/* The dot product, in every lane. */
static inline vec_float4 dot(vec_float4 a, vec_float4 b) {
    vec_float4 sum = a * b;
    sum += spu_rlqwbyte(sum, 8);
    return sum + spu_rlqwbyte(sum, 4);
}

static inline vec_float4 cross(vec_float4 a, vec_float4 b) {
    const vec_uchar16 yzx = {4, 5, 6, 7, 8, 9, 10, 11, 0, 1, 2, 3, 12, 13, 14, 15};
    vec_float4 zxy = spu_nmsub(spu_shuffle(a, a, yzx), b, a * spu_shuffle(b, b, yzx));
    return spu_shuffle(zxy, zxy, yzx);
}

/* The estimate has 12 bits, and one Newton-Raphson step doubles them. */
static inline vec_float4 inverse_root(vec_float4 x) {
    vec_float4 estimate = spu_rsqrte(x);
    vec_float4 error = spu_nmsub(x * estimate, estimate, spu_splats(1.0f));
    return spu_madd(error, scaled(estimate, 0.5f), estimate);
}

/* `v` over its length, which must not be near 0. */
static inline vec_float4 unit(vec_float4 v) {
    return v * inverse_root(dot(v, v));
}

/* About `v` over its length, but short where `v` is. */
static inline vec_float4 direction(vec_float4 v) {
    return v * inverse_root(dot(v, v) + spu_splats(0.25f));
}

/* Whether `point` is in the cube that reaches this far from `centre`. Nothing is rounded if those two
   are multiples of 1/16, so the Rust version decides the same. */
static inline int inside(vec_float4 point, vec_float4 centre, float reach) {
    const vec_float4 low = centre - spu_splats(reach), high = centre + spu_splats(reach);
    return spu_extract(spu_gather(spu_cmpgt(point, low) & spu_cmpgt(high, point)), 0) == 15;
}

/* The next of a sequence of random numbers. The high bits are the best. */
static inline unsigned roll(unsigned dice) {
    return dice * 1664525 + 1013904223;
}

#endif
