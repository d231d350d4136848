/* Geometry under its names in IBM's libvector. A function of three dimensions ignores element 3. One
   whose name ends in _v works on four vectors at once, and takes their xs, their ys and so on. */
#ifndef _PRIVATE_IBM_VECTOR_H
#define _PRIVATE_IBM_VECTOR_H

#include <simdmath.h>

static inline float _sum_across_float3(vec_float4 __v) {
    return __v[0] + __v[1] + __v[2];
}

static inline float _sum_across_float4(vec_float4 __v) {
    return (__v[0] + __v[2]) + (__v[1] + __v[3]);
}

#define __LENGTHS(n) \
    static inline float _dot_product##n(vec_float4 __a, vec_float4 __b) { \
        return _sum_across_float##n(__a * __b); \
    } \
    static inline float _length_vec##n(vec_float4 __v) { \
        return sqrtf(_dot_product##n(__v, __v)); \
    } \
    static inline float _inv_length_vec##n(vec_float4 __v) { \
        return rsqrtf4(spu_splats(_dot_product##n(__v, __v)))[0]; \
    } \
    static inline vec_float4 _normalize##n(vec_float4 __v) { \
        return __v * spu_splats(_inv_length_vec##n(__v)); \
    }

__LENGTHS(3)
__LENGTHS(4)

static inline vec_float4 _cross_product3(vec_float4 __a, vec_float4 __b) {
    vec_uchar16 __yzx = {4, 5, 6, 7, 8, 9, 10, 11, 0, 1, 2, 3, 128, 128, 128, 128};
    vec_float4 __zxy = __a * spu_shuffle(__b, __b, __yzx) - __b * spu_shuffle(__a, __a, __yzx);
    return spu_shuffle(__zxy, __zxy, __yzx);
}

static inline vec_float4 _lerp_vec4(vec_float4 __from, vec_float4 __to, float __t) {
    return spu_madd(__to - __from, spu_splats(__t), __from);
}

static inline vec_float4 _load_vec_float4(float __x, float __y, float __z, float __w) {
    return (vec_float4){__x, __y, __z, __w};
}

static inline vec_int4 _load_vec_int4(int __x, int __y, int __z, int __w) {
    return (vec_int4){__x, __y, __z, __w};
}

static inline vec_float4 _dot_product3_v(vec_float4 __ax, vec_float4 __ay, vec_float4 __az, vec_float4 __bx,
                                         vec_float4 __by, vec_float4 __bz) {
    return spu_madd(__az, __bz, spu_madd(__ay, __by, __ax * __bx));
}

static inline vec_float4 _length_vec3_v(vec_float4 __x, vec_float4 __y, vec_float4 __z) {
    return sqrtf4(_dot_product3_v(__x, __y, __z, __x, __y, __z));
}

static inline vec_float4 _inv_length_vec3_v(vec_float4 __x, vec_float4 __y, vec_float4 __z) {
    return rsqrtf4(_dot_product3_v(__x, __y, __z, __x, __y, __z));
}

static inline void _normalize3_v(vec_float4 *__to_x, vec_float4 *__to_y, vec_float4 *__to_z, vec_float4 __x,
                                 vec_float4 __y, vec_float4 __z) {
    vec_float4 __scale = _inv_length_vec3_v(__x, __y, __z);
    *__to_x = __x * __scale, *__to_y = __y * __scale, *__to_z = __z * __scale;
}

static inline void _cross_product3_v(vec_float4 *__x, vec_float4 *__y, vec_float4 *__z, vec_float4 __ax,
                                     vec_float4 __ay, vec_float4 __az, vec_float4 __bx, vec_float4 __by,
                                     vec_float4 __bz) {
    *__x = __ay * __bz - __az * __by, *__y = __az * __bx - __ax * __bz, *__z = __ax * __by - __ay * __bx;
}

#endif
