/* Blends the poses for a unit that the camera sees, and puts its joints in the world. */
#include "update_type.h"
#include "vectors.h"

/* In frames. */
#define STRIDE 32
#define TOPPLE 16

static void animate(const instance_t *self, const Poses *poses, const Unit *unit, Figure *figure) {
    /* Its legs go from -1 to 1 and back at full speed, out of step with its neighbours'. */
    const u32 frame = self->info->m_frame, phase = (frame + 5 * unit->across) % STRIDE;
    const float swing = __builtin_fabsf(phase * (4.0f / STRIDE) - 2) - 1;
    const vec_float4 stride = scaled(dot(unit->velocity, unit->facing), swing / 12);
    const u32 frames_down = unit->health ? 0 : frame - unit->fell_frame;
    const float fallen = frames_down < TOPPLE ? frames_down * (1.0f / TOPPLE) : 1;

    const vec_float4 right = cross(UP, unit->facing);
    for (u32 n = 0; n < sizeof figure->joints / sizeof figure->joints[0]; n++) {
        const vec_float4 upright = poses->standing.joints[n] + poses->stride.joints[n] * stride;
        const vec_float4 joint = upright + scaled(poses->fallen.joints[n] - upright, fallen);
        const vec_float4 turned = scaled(right, joint[0]) + scaled(UP, joint[1]) + scaled(unit->facing, joint[2]);
        figure->joints[n] = unit->position + turned;
    }
}

FOR_EACH_INSTANCE(animate)
