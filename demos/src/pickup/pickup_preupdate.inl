/* Perception: is the hero near enough to draw a pickup in, or to take it? */
#define MAGNET 6
#define REACH 1

static inline void preupdate(const instance_t *self, Common *common, Pickup *pickup) {
    if (__builtin_expect(IS_ASLEEP(self, pickup) || !inside(pickup->position, common->hero, MAGNET), 1))
        return;
    pickup->is_attracted |= IS_WANTED(common);
    if (pickup->is_attracted && inside(pickup->position, common->hero, REACH))
        ON_PICKUP(self, common, pickup);
}

FOR_EACH_INSTANCE(preupdate)
