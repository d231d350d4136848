/* Runs on the SPUs. The structs come from enemy.rs, through update_type.h. */
#include "update_type.h"

static void update(const instance_t *self, Enemy *enemy, Moby *moby) {
    /* The answer to last frame's query. */
    coll_result_t result;
    self->gt->coll_get_result(&result, enemy->query, self->tag);
    self->gt->dma_wait(self->tag);
    if (result.m_hit) {
        enemy->velocity = -enemy->velocity;
        if (--enemy->health == 0)
            send_Died(self, (Died){.bounty = 25});
    }

    vec_float4 next = moby->position + enemy->velocity * spu_splats(self->info->m_time_step);
    enemy->query = sweep_sphere(self->gt, moby->position, next, 0.5f, 0);
    moby->position = next;
}

FOR_EACH_INSTANCE(update)
