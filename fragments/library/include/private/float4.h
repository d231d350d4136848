/* What math.h and simdmath.h share: operations on four floats. */
#ifndef _PRIVATE_FLOAT4_H
#define _PRIVATE_FLOAT4_H

typedef __vector float __float4;
typedef __vector unsigned int __bits4;

static inline __float4 __copysign4(__float4 __x, __float4 __sign) {
    return spu_sel(__x, __sign, spu_splats(0x80000000u));
}

static inline __float4 __trunc4(__float4 __x) {
    __float4 __whole = spu_convtf(spu_convts(__x, 0), 0);
    return spu_sel(__whole, __x, spu_cmpabsgt(__x, spu_splats(0x1p23f)));
}

static inline __float4 __floor4(__float4 __x) {
    __float4 __whole = __trunc4(__x);
    return spu_sel(__whole, spu_sub(__whole, spu_splats(1.0f)), spu_cmpgt(__whole, __x));
}

static inline __float4 __ceil4(__float4 __x) {
    __float4 __whole = __trunc4(__x);
    return spu_sel(__whole, spu_add(__whole, spu_splats(1.0f)), spu_cmpgt(__x, __whole));
}

/* The root of the magnitude, rounded to the nearest. Two Newton steps give it truncated; it is
   nearer the next float if x > root * next. */
static inline __float4 __sqrt4(__float4 __value) {
    __float4 __x = spu_andc(__value, (__float4)spu_splats(0x80000000u));
    __float4 __half = spu_splats(0.5f), __inverse = spu_rsqrte(__x);
    __float4 __root = spu_mul(__x, __inverse), __step = spu_mul(__half, __inverse);
    __root = spu_madd(spu_nmsub(__root, __step, __half), __root, __root);
    __root = spu_madd(spu_nmsub(__root, __root, __x), __step, __root);
    __float4 __next = (__float4)spu_add((__bits4)__root, 1u);
    return spu_sel(__root, __next, spu_cmpgt(spu_nmsub(__root, __next, __x), spu_splats(0.0f)));
}

#endif
