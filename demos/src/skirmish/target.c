/* Aims each unit at the nearest enemy in range. */
#include "update_type.h"
#include "near.h"

/* In metres. */
#define RANGE 20
/* The search is costly, so the units take turns, and each looks once in so many frames. */
#define TURNS 16

static void target(const instance_t *self, const Field *field, const starts_table_t *starts, const blips_table_t *blips,
                   const Unit *unit, Aim *aim) {
    aim->has_target &= unit->health != 0;
    const u32 turn = self->info->m_frame + self->info->m_first + self->index;
    if (__builtin_expect(turn % TURNS != 0 || unit->health == 0, 1))
        return;

    const vec_float4 centre = snapped(unit->position);
    Blip enemies[NEAR_MOST(RANGE)];
    const u32 count = get_near(self, enemies, field, starts, blips, !unit->army, centre, RANGE);
    self->gt->dma_wait(self->tag);

    vec_float4 nearest = spu_splats((float)(RANGE * RANGE)), point = aim->point;
    for (u32 i = 0; i < count; i++) {
        const vec_float4 enemy = enemies[i].position, squared = dot(enemy - centre, enemy - centre);
        const vec_uint4 is_nearer = spu_cmpgt(nearest, squared);
        nearest = spu_sel(nearest, squared, is_nearer);
        point = spu_sel(point, enemy, is_nearer);
    }
    aim->point = point;
    aim->has_target = nearest[0] < RANGE * RANGE;
}

FOR_EACH_INSTANCE(target)
