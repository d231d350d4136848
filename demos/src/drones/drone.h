/* The update that both variants share. The structs come from Rust, through update_type.h. */
#include "update_type.h"
#include "vectors.h"

#define TOP_SPEED 18.0f
/* How much of the way to its desired velocity a drone gets in a second. */
#define AGILITY 4.0f

/* `leader` is where its leader was when the frame began: the leader's own moby is changing now. */
static inline void update_drone(const instance_t *self, const Swarm *swarm, DroneInfo *drone, Moby *moby,
                                const vec_float4 *leader) {
    const float step = self->info->m_time_step;
    drone->station = scaled(drone->station, swarm->cosine) + scaled(cross(UP, drone->station), swarm->sine);
    const vec_float4 desired = scaled(direction(*leader - moby->position + drone->station), TOP_SPEED);
    drone->velocity += scaled(desired - drone->velocity, AGILITY * step);
    moby->position += scaled(drone->velocity, step);
    moby->forward = direction(drone->velocity);

    if (--drone->charge == 0) {
        drone->velocity = spu_splats(0.0f);
        drone->charge = swarm->full_charge;
        drone->wake_frame = self->info->m_frame + swarm->charging_time;
    }
}
