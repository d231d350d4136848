/* Once it has moved, a health pack tells the renderer to glow as the hero comes near. */
#include "pickup.inl"

static inline void postupdate(const instance_t *self, Common *common, Pickup *pickup) {
    if (IS_ASLEEP(self, pickup))
        return;
    const vec_float4 away = scaled(pickup->position - common->hero, 0.125f);
    pickup->glow = inverse_root(dot(away, away) + spu_splats(1.0f))[0];
}

FOR_EACH_INSTANCE(postupdate)
