/* Counts each company's standing units, and finds their centre. */
#include "update_type.h"
#include "plane.h"

static void census(const instance_t *self, const units_table_t *units, const Company *company, Tally *tally) {
    Unit *members = (Unit *)self->work_buffer;
    table_get(units, members, company->first, company->count, self->tag);
    self->gt->dma_wait(self->tag);

    vec_float4 sum = spu_splats(0.0f);
    u32 standing = 0;
    for (u32 i = 0; i < company->count; i++) {
        if (members[i].health) {
            sum += snapped(level(members[i].position));
            standing++;
        }
    }
    tally->centre = standing ? sum / spu_splats((float)standing) : company->camp;
    tally->standing = standing;
}

FOR_EACH_INSTANCE(census)
