/* A company's captain picks the weakest of its foes, and carries the banner towards it. */
#include "update_type.h"
#include "plane.h"

/* In metres a second. */
#define SPEED 5
/* The frames for which a captain keeps to one foe. */
#define RESOLVE 256

static void lead(const instance_t *self, const tallies_table_t *tallies, Company *company) {
    if (--company->resolve == 0) {
        company->resolve = RESOLVE;
        for (u32 i = 0; i < sizeof company->foes / sizeof company->foes[0]; i++)
            if (table_at(tallies, company->foes[i]).standing < table_at(tallies, company->foe).standing)
                company->foe = company->foes[i];
    }
    /* A whole company goes three quarters of the way from its camp, and a battered one gives ground. */
    const u32 standing = table_at(tallies, self->info->m_first + self->index).standing;
    const float strength = (standing + 1.0f) / (company->count + 1.0f);
    const vec_float4 way = table_at(tallies, company->foe).centre - company->camp;
    const vec_float4 to_goal = company->camp - company->banner + scaled(way, 0.25f + 0.5f * strength);

    const float step = self->info->m_time_step;
    company->banner += scaled(direction(to_goal), SPEED * step);
    company->forward = turned_to(company->forward, way, step);
}

FOR_EACH_INSTANCE(lead)
