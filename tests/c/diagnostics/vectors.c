#include <spu_intrinsics.h>
void misuse(vec_float4 f, vec_int4 i, vec_uint4 u, qword q, int n) {
    i = u; // error: the cast `(vec_int4)` keeps the bits
    i = (vec_int4)n; // error: write a vector as
    f + i; // error: `+` cannot take `vec_float4` and `vec_int4`
    spu_add(i, u); // error: it takes (vector int, vector int or a scalar)
    spu_add(f, 1.0f); // error: `spu_add` cannot take (vec_float4, float)
    spu_mul(i, i); // error: it works on vectors of float, double
    spu_extract(n, 0); // error: `spu_extract` needs a vector here
    spu_convts(f, 128); // error: must be from 0 to 127, not 128
    spu_maddd(f, f, f); // warning: did you mean `spu_madd`?
    si_a(q, i); // error: argument 2 of `si_a` is `vec_int4`
    si_ai(q, 512); // error: must be from -512 to 511, not 512
    si_ai(q); // error: `si_ai` takes 2 arguments, but has 1
    spu_readch(n); // error: must be an integer constant
    si_dfceq(q, q); // error: needs a PowerXCell
}
