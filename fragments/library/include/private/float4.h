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
   nearer the next float if x > root * next. A tiny x is scaled up while its estimate is on the way,
   or the remainders would flush to zero. */
static inline __float4 __sqrt4(__float4 __value) {
    __float4 __size = spu_andc(__value, (__float4)spu_splats(0x80000000u));
    __float4 __half = spu_splats(0.5f), __inverse = spu_rsqrte(__size);
    __bits4 __tiny = spu_cmpabsgt(spu_splats(0x1p-64f), __value);
    __float4 __up = spu_sel(spu_splats(1.0f), spu_splats(0x1p32f), __tiny);
    __float4 __down = spu_sel(spu_splats(1.0f), spu_splats(0x1p-32f), __tiny);
    __float4 __between = spu_mul(__size, __up), __x = spu_mul(__between, __up);
    __float4 __root = spu_mul(__between, __inverse);
    __float4 __step = spu_mul(spu_mul(__half, __down), __inverse);
    __root = spu_madd(spu_nmsub(__root, __step, __half), __root, __root);
    __root = spu_madd(spu_nmsub(__root, __root, __x), __step, __root);
    __float4 __next = (__float4)spu_add((__bits4)__root, 1u);
    __bits4 __rounds_up = spu_cmpgt(spu_nmsub(__root, __next, __x), spu_splats(0.0f));
    return (__float4)spu_sub((__bits4)spu_mul(__root, __down), __rounds_up);
}

#endif
