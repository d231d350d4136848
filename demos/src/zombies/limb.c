/* A limb tumbles, bounces, comes to rest and expires.

   Its body asks about each step a frame before it takes it, so it never enters the terrain. The body is
   direct data: it moves to a fresh slot each frame, and is freed by being left behind. */
#include "update_type.h"
#include "limb.h"
#include "rotation.h"

#define RADIUS 0.125f
#define GRAVITY 10
/* A bounce keeps these shares of the speed along the ground, and of that into it. */
#define FRICTION 0.625f
#define RESTITUTION 0.375f
/* A body that lands more slowly than this along each axis stays there. */
#define REST_SPEED 0.5f

/* Takes the step that `answer` is about, and asks about the next. Says whether the body lives on. */
static inline int tumble(const instance_t *self, Tally *tally, Guppy *guppy, Body *body, const coll_result_t *answer) {
    const float step = self->info->m_time_step;
    vec_float4 position = body->goal, velocity = body->velocity;
    int rests = 0;
    if (__builtin_expect(answer->m_hit, 0)) {
        const vec_float4 inward = answer->m_normal * dot(velocity, answer->m_normal);
        rests = inside(velocity, spu_splats(0.0f), REST_SPEED);
        position = body->position + scaled(position - body->position, answer->m_fraction);
        velocity = scaled(velocity - inward, FRICTION) - scaled(inward, RESTITUTION);
        body->spin = scaled(body->spin, FRICTION);
        tally->bounces += !rests;
        tally->rested += rests;
    }
    velocity -= scaled(UP, GRAVITY * step);
    body->position = position;
    body->velocity = velocity;
    body->goal = position + scaled(velocity, step);
    guppy->orientation = body->orientation = turned(body->orientation, body->spin, step);
    guppy->position = position - rotated(body->centre, body->orientation);
    if (__builtin_expect(rests, 0))
        return 0;
    guppy->misc[LIMB_QUERY].u = sweep_sphere(self->gt, position, body->goal, RADIUS, 0);
    return 1;
}

/* Says whether the limb's body lives on. `body` and `answer` count only if it has one. */
static inline int update(const instance_t *self, Tally *tally, Guppy *guppy, Body *body, const coll_result_t *answer) {
    if (__builtin_expect(--guppy->misc[LIMB_FRAMES_LEFT].u == 0, 0)) {
        guppy->flags |= GUPPY_RETIRED;
        tally->expired++;
        return 0;
    }
    if (guppy->body && tumble(self, tally, guppy, body, answer))
        return 1;
    guppy->body = guppy->misc[LIMB_QUERY].u = 0;
    return 0;
}

#ifdef VARIANT_NAIVE

/* The steps of slide 63 for each limb, with a wait after every one. All SPUs fight over the pool's line. */
static void update_one(const instance_t *self, Tally *tally, Guppy *guppy, pool_writer_t *school, pool_writer_t *bodies) {
    const global_funcs_t *gt = self->gt;
    Body body;
    coll_result_t answer;
    if (guppy->body) {
        gt->dma_get(&body, guppy->body, sizeof body, self->tag);
        gt->dma_wait(self->tag);
        gt->coll_get_result(&answer, guppy->misc[LIMB_QUERY].u, self->tag);
        gt->dma_wait(self->tag);
    }
    if (update(self, tally, guppy, &body, &answer) && pool_allocate(bodies->pool, 1, &guppy->body)) {
        gt->dma_put(&body, guppy->body, sizeof body, self->tag);
        gt->dma_wait(self->tag);
    }
}

FOR_EACH_INSTANCE(update_one)

#else

/* A batch's bodies and answers come with one wait, and its bodies leave with one allocation. */
static void update_batch(const instance_t *self, u32 count, Tally *tally, Guppy *const *guppys, pool_writer_t *school,
                         pool_writer_t *bodies) {
    u32 addresses[STREAMS_BATCH_MAX], handles[STREAMS_BATCH_MAX], moving = 0;
    for (u32 i = 0; i < count; i++) {
        addresses[moving] = guppys[i]->body;
        handles[moving] = guppys[i]->misc[LIMB_QUERY].u;
        moving += guppys[i]->body != 0;
    }
    Body *body = (Body *)self->work_buffer;
    coll_result_t *answer = (coll_result_t *)(body + moving);
    pool_get(bodies->pool, body, addresses, moving, self->tag);
    self->gt->coll_get_results(answer, handles, moving, self->tag);
    self->gt->dma_wait(self->tag);

    for (u32 i = 0; i < count; i++) {
        Guppy *guppy = guppys[i];
        const u32 has_body = guppy->body != 0;
        if (update(self, tally, guppy, body, answer))
            *(Body *)pool_forward(bodies, &guppy->body) = *body;
        body += has_body, answer += has_body;
    }
}

FOR_EACH_BATCH(update_batch)

#endif
