/* Finds the velocity that each unit wants: towards its place behind the banner, and clear of its comrades. */
#include "update_type.h"
#include "near.h"

/* In metres a second. */
#define SPEED 12
/* Comrades push each other away within this many metres. */
#define ROOM 2
/* So many units' searches share one wait. */
#define TOGETHER 8

static inline vec_float4 steer(const Unit *unit, const Company *company, const Blip *comrades, u32 count) {
    const vec_float4 zero = spu_splats(0.0f), centre = snapped(unit->position);
    vec_float4 push = zero;
    for (u32 i = 0; i < count; i++) {
        const vec_float4 away = level(centre - comrades[i].position);
        push += away * larger(zero, spu_splats((float)(ROOM * ROOM)) - dot(away, away));
    }
    const vec_float4 place = scaled(cross(UP, company->forward), unit->across) - scaled(company->forward, unit->behind);
    const vec_float4 pull = level(company->banner - unit->position) + place;
    return scaled(direction(scaled(pull, 0.125f)) + direction(scaled(push, 0.0625f)), unit->health ? SPEED : 0);
}

static void steer_batch(const instance_t *self, u32 count, const Field *field, const starts_table_t *starts,
                        const blips_table_t *blips, const companies_table_t *companies, const Unit *const *units,
                        vec_float4 *const *urges) {
    for (u32 first = 0; first < count; first += TOGETHER) {
        const u32 some = count - first < TOGETHER ? count - first : TOGETHER;
        Blip comrades[TOGETHER][NEAR_MOST(ROOM)];
        u32 counts[TOGETHER];
        for (u32 i = 0; i < some; i++) {
            const Unit *unit = units[first + i];
            counts[i] = get_near(self, comrades[i], field, starts, blips, unit->army, snapped(unit->position), ROOM);
        }
        self->gt->dma_wait(self->tag);

        for (u32 i = 0; i < some; i++) {
            const Unit *unit = units[first + i];
            const Company company = table_at(companies, unit->company);
            *urges[first + i] = steer(unit, &company, comrades[i], counts[i]);
        }
    }
}

FOR_EACH_BATCH(steer_batch)
