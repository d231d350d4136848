#include "update_type.h"

static void update(const instance_t *self, const Weather *weather, Spark *spark) {
    vector float step = spu_splats(self->info->m_time_step);
    spark->velocity += weather->gravity * step;
    spark->position += spark->velocity * step;
    if (spark->position[1] < 0 && spark->velocity[1] < 0) {
        send_Bounce(self, (Bounce){.speed = -spark->velocity[1]});
        spark->velocity[1] *= -0.5f;
    }
}

FOR_EACH_INSTANCE(update)
