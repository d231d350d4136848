/* Matrices of four rows, under their names in IBM's libmatrix. */
#ifndef _PRIVATE_IBM_MATRIX_H
#define _PRIVATE_IBM_MATRIX_H

#include <spu_intrinsics.h>

/* The two matrices may be one. */
static inline void _transpose_matrix4x4(vec_float4 *__out, const vec_float4 *__in) {
    vec_uchar16 __left = {0, 1, 2, 3, 16, 17, 18, 19, 4, 5, 6, 7, 20, 21, 22, 23};
    vec_uchar16 __right = spu_or(__left, 8);
    vec_float4 __even_left = spu_shuffle(__in[0], __in[2], __left), __even_right = spu_shuffle(__in[0], __in[2], __right);
    vec_float4 __odd_left = spu_shuffle(__in[1], __in[3], __left), __odd_right = spu_shuffle(__in[1], __in[3], __right);
    __out[0] = spu_shuffle(__even_left, __odd_left, __left);
    __out[1] = spu_shuffle(__even_left, __odd_left, __right);
    __out[2] = spu_shuffle(__even_right, __odd_right, __left);
    __out[3] = spu_shuffle(__even_right, __odd_right, __right);
}

static inline void _identity_matrix4x4(vec_float4 *__out) {
    __out[0] = (vec_float4){1, 0, 0, 0}, __out[1] = (vec_float4){0, 1, 0, 0};
    __out[2] = (vec_float4){0, 0, 1, 0}, __out[3] = (vec_float4){0, 0, 0, 1};
}

#endif
