/* Walks a zombie round in a circle. Now and then it loses a limb, which goes on as a guppy. */
#include "update_type.h"
#include "limb.h"
#include "rotation.h"

#define LIFESPAN 200

/* The height of the terrain's triangles under a point. */
static inline float ground(const Yard *yard, vec_float4 point) {
    const vec_float4 grid = (point - yard->corner) * spu_splats(yard->cells_per_metre);
    const vec_int4 cell = spu_convts(grid, 0);
    const vec_float4 within = grid - spu_convtf(cell, 0);
    const float *near = &yard->heights[cell[2]][cell[0]], *far = &yard->heights[cell[2] + 1][cell[0]];
    const float x = within[0], z = within[2];
    return x > z ? near[0] + x * (near[1] - near[0]) + z * (far[1] - near[1])
                 : near[0] + z * (far[0] - near[0]) + x * (far[1] - far[0]);
}

/* The guppy shows the limb's joints as the zombie held them, and gets a rigid body at their centre. */
static void cleave(const instance_t *self, const Yard *yard, const Zombie *zombie, pool_writer_t *limbs,
                   pool_writer_t *bodies) {
    const Part *part = &yard->parts[zombie->lost];
    Guppy *guppy = pool_add(limbs);
    *guppy = (Guppy){
        .position = zombie->position,
        .orientation = zombie->orientation,
        .model = zombie->lost,
        .joint_count = part->joint_count,
        .joints = yard->poses + zombie->pose * yard->joints_per_pose * sizeof(Joint),
    };
    __builtin_memcpy(guppy->remap, part->remap, sizeof guppy->remap);
    guppy->misc[LIMB_ID].u = (self->info->m_first + self->index) * 4 + zombie->lost;
    guppy->misc[LIMB_FRAMES_LEFT].u = LIFESPAN;

    Joint joints[GUPPY_JOINTS_MAX];
    guppy_get_joints(guppy, joints, self->tag);
    self->gt->dma_wait(self->tag);
    const vec_float4 centre = scaled(joints[0].position + joints[part->joint_count - 1].position, 0.5f);
    const vec_float4 position = zombie->position + rotated(centre, zombie->orientation);
    const u32 dice = zombie->dice;
    const vec_float4 kick = spu_convtf((vec_int4){(i8)(dice >> 16), 128, (i8)(dice >> 8), 0}, 6);

    *(Body *)pool_forward(bodies, &guppy->body) = (Body){
        .position = position,
        .goal = position,
        .velocity = kick,
        .orientation = zombie->orientation,
        .spin = scaled(cross(UP, kick), 5),
        .centre = centre,
    };
}

static inline void walk(const instance_t *self, Yard *yard, Zombie *zombie, pool_writer_t *limbs,
                        pool_writer_t *bodies) {
    zombie->hidden = zombie->lost;
    if (__builtin_expect(--zombie->wound == 0, 0)) {
        zombie->dice = roll(zombie->dice);
        zombie->wound = LIFESPAN / 2 + 1 + (zombie->dice >> 25);
        if (zombie->lost < sizeof yard->parts / sizeof(Part)) {
            cleave(self, yard, zombie, limbs, bodies);
            zombie->lost++;
            yard->cleaved++;
        } else {
            zombie->lost = 0;
        }
    }
    const float step = self->info->m_time_step;
    const vec_float4 stride = {0, 0, zombie->speed * step, 0};
    vec_float4 position = zombie->position + rotated(stride, zombie->orientation);
    position[1] = ground(yard, position);
    zombie->position = position;
    zombie->orientation = turned(zombie->orientation, scaled(UP, zombie->turn), step);
    zombie->pose = zombie->pose + 1 == yard->pose_count ? 0 : zombie->pose + 1;
}

FOR_EACH_INSTANCE(walk)
