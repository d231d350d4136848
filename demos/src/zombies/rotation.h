/* Orientations, as unit quaternions with the real part in the last lane. */
#include "vectors.h"

static inline vec_float4 rotated(vec_float4 v, vec_float4 q) {
    const vec_float4 twice = cross(q, v + v);
    return v + scaled(twice, q[3]) + cross(q, twice);
}

/* `q` after turning for a short time. `spin` lies along the axis, and is in radians a second. */
static inline vec_float4 turned(vec_float4 q, vec_float4 spin, float seconds) {
    const vec_float4 half = scaled(spin, 0.5f * seconds);
    const vec_uint4 real = {0, 0, 0, ~0u};
    return unit(q + spu_sel(scaled(half, q[3]) + cross(half, q), -dot(half, q), real));
}
