/* The update of every AsyncEffect. It is built once for each MOVEMENT, so the choice costs nothing.

   An effect is not moved on from where it was in the last frame. It is worked out afresh from its course
   and its age, so neither the length of a frame nor the SPU's truncation adds up. */
#include <simdmath.h>

#include "update_type.h"

/* A body that meets the floor no faster than this stays on it. */
#define REST_SPEED 0.5f
/* The share of its sliding and spinning that a body keeps in a bounce. */
#define FRICTION 0.75f
/* On the floor they fall off as exp(-DRAG * seconds), which is by FRICTION in each 1/60 s. */
#define DRAG 17.260924f
/* A body that has more bounces than this in one frame catches up in the next frames. */
#define MOST_BOUNCES 500

static inline vec_float4 scaled(vec_float4 v, float factor) {
    return v * spu_splats(factor);
}

/* The orientation after spinning for so long. */
static inline vec_float4 turned(const Course *course, double seconds) {
    /* A quaternion comes round again after two turns. Adding this and taking it off rounds a double. */
    const double rounds = course->spin_speed * seconds * (0.25 / M_PI), rounder = 0x1.8p52;
    vec_float4 sine, cosine;
    sincosf4(spu_splats((float)(rounds - (rounds + rounder - rounder)) * (float)(2 * M_PI)), &sine, &cosine);
    const vec_float4 h = course->axis * sine, start = course->orientation;
    const vec_float4 q = cosine * start + scaled((vec_float4){start[3], -start[2], start[1], -start[0]}, h[0]) +
                         scaled((vec_float4){start[2], start[3], -start[0], -start[1]}, h[1]) +
                         scaled((vec_float4){-start[1], start[0], start[3], -start[2]}, h[2]);
    vec_float4 square = q * q;
    square += spu_rlqwbyte(square, 8);
    square += spu_rlqwbyte(square, 4);
    return q * rsqrtf4(square);
}

static inline void fly(Effect *effect, const Course *course, float seconds) {
    const vec_float4 gain = scaled(effect->acceleration, seconds);
    effect->velocity = course->velocity + gain;
    effect->position = course->position + scaled(course->velocity + scaled(gain, 0.5f), seconds);
}

/* Gives the time in which the body would have got as far without drag. */
static inline float slide(Effect *effect, const Course *course, float seconds) {
    const float kept = expf4(spu_splats(-DRAG * fminf(seconds, 10)))[0], undragged = (1 - kept) * (1 / DRAG);
    effect->velocity = scaled(course->velocity, kept);
    effect->spin = scaled(course->axis, course->spin_speed * kept);
    effect->position = course->position + scaled(course->velocity, undragged);
    return undragged;
}

/* If the body meets the floor within so many seconds, starts a new course from there. */
static inline int land(Effect *effect, Course *course, float within) {
    const float height = course->position[1] - effect->floor, rise = course->velocity[1];
    const float lift = effect->acceleration[1], square = rise * rise - 2 * lift * height;
    if (lift >= 0 && (rise >= 0 || square < 0))
        return 0;
    /* Each form of the root is the one that subtracts no like numbers. */
    const float speed = sqrtf(square), seconds = rise < 0 ? 2 * height / (speed - rise) : (rise + speed) / -lift;
    if (__builtin_expect(seconds > within, 1))
        return 0;

    const int bounces = speed > REST_SPEED;
    const float kept = bounces ? FRICTION : 1;
    fly(effect, course, seconds);
    course->orientation = turned(course, seconds);
    course->position = spu_insert(effect->floor, effect->position, 1);
    course->velocity = spu_insert(bounces ? speed * fmaxf(effect->bounce, 0) : 0, scaled(effect->velocity, kept), 1);
    course->spin_speed *= kept;
    course->begun += seconds;
    effect->spin = scaled(course->axis, course->spin_speed);
    return 1;
}

/* Gives the time for which the body has spun since its course began. */
static inline double tumble(Effect *effect, Course *course) {
    course->position[1] = fmaxf(course->position[1], effect->floor);
    for (int bounces = 0; bounces < MOST_BOUNCES; bounces++) {
        const double seconds = course->age - course->begun;
        if (course->position[1] == effect->floor && course->velocity[1] == 0 && effect->acceleration[1] <= 0)
            return slide(effect, course, seconds);
        if (!land(effect, course, seconds)) {
            fly(effect, course, seconds);
            effect->position[1] = fmaxf(effect->position[1], effect->floor);
            return seconds;
        }
    }
    fly(effect, course, 0);
    return 0;
}

static inline void update(const instance_t *self, Effect *effect, Course *course) {
    const float step = self->info->m_time_step;
    if (effect->lifespan <= step) {
        send_EffectExpired(self, (EffectExpired){effect->moby_class});
        return;
    }
    if (step == 0)
        return;
    const double age = course->age += step;
    if (course->lifespan < 1e30f) {
        const float left = effect->lifespan = fmaxf(course->lifespan - age, 0);
        const float fade = fminf(effect->fade, course->lifespan);
        if (left < fade)
            effect->colour[3] = course->opacity * (left / fade);
    }
    effect->scale = fmaxf(course->scale + effect->growth * (float)age, 0);
    if (MOVEMENT == Movement_Linear || MOVEMENT == Movement_Angular)
        fly(effect, course, age);
    if (MOVEMENT == Movement_Angular)
        effect->orientation = turned(course, age);
    if (MOVEMENT == Movement_RigidBody)
        effect->orientation = turned(course, tumble(effect, course));
}

FOR_EACH_INSTANCE(update)
