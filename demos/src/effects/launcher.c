/* A launcher asks for an effect of each kind in turn. From then on they need no code of ours. */
#include "update_type.h"
#include "vectors.h"

/* Four bits of the dice, as a number from -8 to 7. */
static inline float spread(u32 dice, int shift) {
    return (int)(dice >> shift & 15) - 8;
}

static inline void update(const instance_t *self, Launcher *launcher) {
    if (__builtin_expect(launcher->countdown-- > 0, 1))
        return;
    const u32 dice = launcher->dice = roll(launcher->dice);
    launcher->countdown = 90 + (dice >> 26);
    /* That effect may have ended, and another may have its slot now. The name will not hit that one. */
    if (dice >> 25 & 1)
        send_KillEffect(self, (KillEffect){launcher->last_effect});

    Effect effect = {
        .movement = launcher->launched++ % 4,
        .position = launcher->position,
        .lifespan = 2 + spread(dice, 21) / 8,
        .fade = 0.5f,
    };
    const vec_float4 outward = {spread(dice, 17), 8, spread(dice, 13), 0};
    switch (effect.movement) {
    case Movement_Stationary: /* a swelling glow */
        effect.colour = (vec_float4){1, 0.75f, 0.25f, 1};
        effect.growth = 0.5f;
        break;
    case Movement_Linear: /* a rocket */
        effect.colour = (vec_float4){1, 0.25f, 0.25f, 1};
        effect.velocity = outward;
        effect.acceleration = scaled(UP, 10);
        break;
    case Movement_Angular: /* a shrinking pinwheel */
        effect.colour = (vec_float4){0.25f, 0.75f, 1, 1};
        effect.velocity = outward;
        effect.spin = scaled(UP, 8);
        effect.growth = -0.25f;
        break;
    case Movement_RigidBody: /* a crate */
        effect.velocity = scaled(outward, 0.5f);
        effect.spin = cross(UP, outward);
        effect.bounce = 0.5f;
        break;
    }
    send_Effect(self, effect);
}

FOR_EACH_INSTANCE(update)
