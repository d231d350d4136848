/* The update that every variant shares. The structs come from Rust, through update_type.h. */
#include "update_type.h"

enum { SUBSTEPS = 4 };

/* About `v` over its length, but short where `v` is. The fourth lanes are 0. */
static inline vec_float4 direction(vec_float4 v) {
    vec_float4 sum = spu_madd(v, v, spu_splats(0.0625f));
    sum += spu_rlqwbyte(sum, 8);
    sum += spu_rlqwbyte(sum, 4);
    /* The estimate has 12 bits, and one Newton-Raphson step doubles them. */
    vec_float4 estimate = spu_rsqrte(sum);
    vec_float4 error = spu_nmsub(sum * estimate, estimate, spu_splats(1.0f));
    return v * spu_madd(error, spu_splats(0.5f) * estimate, estimate);
}

static inline void update_truck(const instance_t *self, const TruckCommon *common, TruckInfo *truck, Moby *moby) {
    if (truck->wait_frame > common->frame)
        return;

    vec_float4 position = moby->position, velocity = truck->velocity, goal = truck->goal;
    vec_float4 yard = spu_splats(common->yard);
    vec_uint4 inside = spu_cmpgt(position, goal - yard) & spu_cmpgt(goal + yard, position);
    if (__builtin_expect(spu_extract(spu_gather(inside), 0) == 15, 0)) {
        send_Delivery(self, (Delivery){truck->cargo});
        u32 orders = truck->orders = truck->orders * 1664525 + 1013904223;
        truck->goal = (vec_float4){orders >> 8 & 255, 0, orders >> 16 & 255, 0};
        truck->velocity = spu_splats(0.0f);
        truck->cargo = 1 + (orders >> 28);
        truck->wait_frame = common->frame + 8;
        return;
    }

    for (int step = 0; step < SUBSTEPS; step++) {
        vec_float4 change = spu_msub(direction(goal - position), spu_splats(truck->top_speed), velocity);
        velocity = spu_madd(change, spu_splats(common->grip), velocity);
        position = spu_madd(velocity, spu_splats(common->substep), position);
    }
    vec_float4 forward = direction(velocity);
    truck->velocity = velocity;
    moby->position = position;
    moby->forward = forward;
    moby->right = (vec_float4){forward[2], 0, -forward[0], 0};
    moby->centre = position + forward;
}
