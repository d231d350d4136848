/* Action: a pickup spins, and flies to the hero or idles. */
#define PULL_SPEED 25

static inline void update(const instance_t *self, Common *common, Pickup *pickup) {
    if (IS_ASLEEP(self, pickup))
        return;
    const float step = self->info->m_time_step, turn = pickup->turn;
    pickup->turn = (turn < 1 ? turn : turn - 1) + step;
    if (__builtin_expect(pickup->is_attracted, 0)) {
        const vec_float4 desired = scaled(direction(common->hero - pickup->position), PULL_SPEED);
        pickup->velocity += scaled(desired - pickup->velocity, 12 * step);
    } else {
        IDLE(pickup, step);
    }
    pickup->position += scaled(pickup->velocity, step);
}

FOR_EACH_INSTANCE(update)
