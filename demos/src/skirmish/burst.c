/* A shell that has landed damages the enemies around it. */
#include "update_type.h"
#include "near.h"

/* In metres. */
#define BLAST 2
#define DAMAGE 20

static void burst(const instance_t *self, const Field *field, const starts_table_t *starts, const blips_table_t *blips,
                  const Shell *shell) {
    const vec_float4 centre = snapped(shell->position);
    Blip enemies[NEAR_MOST(BLAST)];
    const u32 count = get_near(self, enemies, field, starts, blips, !shell->army, centre, BLAST);
    self->gt->dma_wait(self->tag);

    for (u32 i = 0; i < count; i++) {
        const vec_float4 offset = enemies[i].position - centre;
        if (dot(offset, offset)[0] < BLAST * BLAST)
            send_Damage(self, (Damage){.unit = enemies[i].unit, .amount = DAMAGE});
    }
}

FOR_EACH_INSTANCE(burst)
