/* The update of every AsyncEffect. It is built once for each MOVEMENT, so the choice costs nothing. */
#include "update_type.h"

/* A body that meets the floor more slowly than this stays on it. */
#define REST_SPEED 0.5f
/* The share of its sliding and spinning that a body keeps each time it touches the floor. */
#define FRICTION 0.75f

/* Turns the quaternion q by a small angle, given as a vector along its axis. */
static inline vec_float4 turn(vec_float4 q, vec_float4 angle) {
    const vec_float4 h = angle * spu_splats(0.5f);
    q += spu_splats(h[0]) * (vec_float4){q[3], -q[2], q[1], -q[0]} +
         spu_splats(h[1]) * (vec_float4){q[2], q[3], -q[0], -q[1]} +
         spu_splats(h[2]) * (vec_float4){-q[1], q[0], q[3], -q[2]};
    vec_float4 square = q * q;
    square += spu_rlqwbyte(square, 8);
    square += spu_rlqwbyte(square, 4);
    const vec_float4 rough = spu_rsqrte(square);
    return q * rough * spu_nmsub(spu_splats(0.5f) * square, rough * rough, spu_splats(1.5f));
}

static inline void touch_floor(Effect *effect) {
    const float falling = -effect->velocity[1];
    effect->velocity *= spu_splats(FRICTION);
    effect->velocity[1] = falling > REST_SPEED ? falling * effect->bounce : 0;
    effect->spin *= spu_splats(FRICTION);
}

static inline void move(Effect *effect, vec_float4 step) {
    const int is_body = MOVEMENT == Movement_RigidBody;
    if (is_body && effect->position[1] <= effect->floor && effect->velocity[1] <= 0)
        touch_floor(effect);
    else
        effect->velocity += effect->acceleration * step;
    effect->position += effect->velocity * step;
    if (is_body && effect->position[1] < effect->floor)
        effect->position[1] = effect->floor;
    if (MOVEMENT != Movement_Linear)
        effect->orientation = turn(effect->orientation, effect->spin * step);
}

static inline void update(const instance_t *self, Effect *effect) {
    const float step = self->info->m_time_step, left = effect->lifespan;
    if (left <= step) {
        send_EffectExpired(self, (EffectExpired){effect->moby_class});
        return;
    }
    /* Subtraction truncates, so it would wear down even the largest float. */
    if (left < 1e30f)
        effect->lifespan = left - step;
    if (left <= effect->fade)
        effect->colour[3] *= effect->lifespan / left;
    const float scale = effect->scale + effect->growth * step;
    effect->scale = scale > 0 ? scale : 0;
    if (MOVEMENT != Movement_Stationary)
        move(effect, spu_splats(step));
}

FOR_EACH_INSTANCE(update)
