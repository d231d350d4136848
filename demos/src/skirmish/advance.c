/* A unit takes its wounds, and then its step. One that has fallen comes back from its company's camp. */
#include "update_type.h"
#include "field.h"

#define FULL_HEALTH 100
#define FRAMES_DOWN 90
/* The side of a patch of terrain, in metres. */
#define PATCH 8

/* The terrain's height under a point, in every lane. */
static inline vec_float4 ground(const Field *field, const patches_table_t *patches, vec_float4 point) {
    const vec_float4 along = scaled(point, 1.0f / PATCH);
    const vec_int4 patch = spu_convts(along, 0);
    const vec_float4 within = along - spu_convtf(patch, 0);
    const float x = within[0], z = within[2];
    const vec_float4 weights = (vec_float4){1 - x, x, 1 - x, x} * (vec_float4){1 - z, 1 - z, z, z};
    return dot(table_at(patches, (u16)patch[2] * field->patch_columns + patch[0]), weights);
}

static inline void suffer(u32 frame, const companies_table_t *companies, Unit *unit, u32 wound) {
    if (unit->health > wound) {
        unit->health -= wound;
    } else if (unit->health > 0) {
        unit->health = 0;
        unit->fell_frame = frame;
        unit->falls++;
    } else if (frame - unit->fell_frame >= FRAMES_DOWN) {
        unit->health = FULL_HEALTH;
        unit->position = table_at(companies, unit->company).camp + (vec_float4){0, 0, unit->across};
    }
}

static void advance(const instance_t *self, const Field *field, const patches_table_t *patches,
                    const companies_table_t *companies, Unit *unit, u32 *wound, const vec_float4 *urge,
                    const Aim *aim) {
    suffer(self->info->m_frame, companies, unit, *wound);
    *wound = 0;

    const float step = self->info->m_time_step;
    unit->velocity += scaled(*urge - unit->velocity, 8 * step);
    const vec_float4 gaze = aim->has_target ? level(aim->point - unit->position) : *urge;
    unit->facing = turned_to(unit->facing, gaze, 8 * step);
    const vec_float4 position = on_field(field, unit->position + scaled(unit->velocity, step));
    unit->position = position + UP * ground(field, patches, position);
}

FOR_EACH_INSTANCE(advance)
