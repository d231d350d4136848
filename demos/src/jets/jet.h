/* What the fragments of a jet's three states share. The structs come from Rust. */
#include "update_type.h"
#include "vectors.h"

/* Per second, how far `forward` is drawn towards the heading, and `up` towards the lean. */
#define TURN 2.5f
#define ROLL 3.0f

static inline void fly(const instance_t *self, Flight *jet, vec_float4 heading, vec_float4 lean) {
    const float step = self->info->m_time_step;
    const vec_float4 forward = unit(jet->forward + scaled(heading, TURN * step));
    const vec_float4 up = jet->up + scaled(lean, ROLL * step);
    jet->position += scaled(forward, jet->speed * step);
    jet->forward = forward;
    jet->up = unit(up - forward * dot(up, forward));
}

/* Flies under power, banking into the turn. */
static inline void steer(const instance_t *self, Flight *jet, vec_float4 heading) {
    fly(self, jet, heading, UP + scaled(heading - jet->forward, 2));
    if (--jet->fuel == 0)
        jet->events |= JetEvent_OutOfFuel;
}

#ifdef VARIANT_NAIVE
/* Packing the jets side by side buys nothing if they move one by one. */
typedef Flight Instance;
#include "one_at_a_time.h"
#endif
