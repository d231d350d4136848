/* Sony's vector literals, in round brackets. */
#include "vector.h"

static const vec_uint4 table = (vec_uint4)(1, 2, 3, 4);
static vec_float4 halves = (vector float)(0.5f);

static struct { vec_uint4 v; } holder = { { 5, 6, 7, 8 } };
static vec_float4 ones(void) { return (vec_float4)(1); }

int main(void) {
    int n = HIDE(3), calls = 0;
    VECTOR(table, vec_uint4, 1, 2, 3, 4);
    VECTOR(halves, vec_float4, 0.5f, 0.5f, 0.5f, 0.5f);
    VECTOR((vec_int4)(n, n + 1, -n, 2.9), vec_int4, 3, 4, -3, 2);
    VECTOR((vector unsigned short)(n), vec_ushort8, 3, 3, 3, 3, 3, 3, 3, 3);
    VECTOR((vec_double2)(1, n), vec_double2, 1.0, 3.0);
    VECTOR((vec_int4)(++calls), vec_int4, 1, 1, 1, 1);
    VECTOR(-(vec_int4)(1, 2, 3, 4) * (vec_int4)(2), vec_int4, -2, -4, -6, -8);
    EQ(30, (vec_int4)(10, 20, 30, 40)[2]);
    EQ(15, spu_extract((vec_uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), 15));

    /* A vector in brackets is still cast. */
    VECTOR((vec_uint4)(halves), vec_uint4, 0x3F000000, 0x3F000000, 0x3F000000, 0x3F000000);
    VECTOR((vec_int4)(calls++, table), vec_int4, 1, 2, 3, 4);
    VECTOR((vec_int4)(&holder)->v, vec_int4, 5, 6, 7, 8);
    VECTOR((vec_uint4)(ones)(), vec_uint4, 0x3F800000, 0x3F800000, 0x3F800000, 0x3F800000);
    EQ(2, calls);
}
