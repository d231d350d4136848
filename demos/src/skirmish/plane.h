/* Arithmetic for things that stand on the ground. */
#include "vectors.h"

static inline vec_float4 larger(vec_float4 a, vec_float4 b) {
    return spu_sel(a, b, spu_cmpgt(b, a));
}

/* `v` without its height. */
static inline vec_float4 level(vec_float4 v) {
    return spu_insert(0.0f, v, 1);
}

/* A point in multiples of 1/16. Short distances between such points need no rounding, so the Rust
   version decides the same by them. */
static inline vec_float4 snapped(vec_float4 point) {
    return spu_convtf(spu_convts(point, 4), 4);
}

/* A direction, turned towards `wish` by at most about `angle`. */
static inline vec_float4 turned_to(vec_float4 forward, vec_float4 wish, float angle) {
    return unit(forward + scaled(direction(wish), angle));
}
