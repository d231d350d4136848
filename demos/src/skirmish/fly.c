/* Moves the shells that are in the air, and lists those that have met the terrain. */
#include "update_type.h"
#include "shell.h"
#include "vectors.h"

/* The frames from a shell's landing until its unit can fire again. */
#define RELOAD 90

/* `answer` is about the shell's last step. Says whether it has landed. */
static inline int fly(const instance_t *self, Shell *shell, const coll_result_t *answer) {
    /* Below the terrain, it has missed the field. */
    if (__builtin_expect(answer->m_hit || shell->position[1] < 0, 0)) {
        if (answer->m_hit)
            shell->position = answer->m_point;
        shell->is_flying = 0;
        shell->query = 0;
        shell->reload = RELOAD;
        return answer->m_hit;
    }
    const float step = self->info->m_time_step;
    shell->tail = shell->position;
    shell->velocity -= scaled(UP, GRAVITY * step);
    shell->position += scaled(shell->velocity, step);
    shell->query = sweep_sphere(self->gt, shell->tail, shell->position, 0, 0);
    return 0;
}

/* A batch's answers come with one wait. */
static void fly_batch(const instance_t *self, u32 count, Shell *const *shells) {
    u32 flying[STREAMS_BATCH_MAX], handles[STREAMS_BATCH_MAX], flying_count = 0;
    for (u32 i = 0; i < count; i++) {
        flying[flying_count] = i;
        handles[flying_count] = shells[i]->query;
        flying_count += shells[i]->is_flying;
    }
    coll_result_t answers[STREAMS_BATCH_MAX];
    self->gt->coll_get_results(answers, handles, flying_count, self->tag);
    self->gt->dma_wait(self->tag);

    for (u32 n = 0; n < flying_count; n++)
        if (fly(self, shells[flying[n]], &answers[n]))
            append_to_landed(self, self->info->m_first + self->index + flying[n]);
}

FOR_EACH_BATCH(fly_batch)
