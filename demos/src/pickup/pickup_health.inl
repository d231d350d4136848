/* A health pack hovers, and comes only to a hero who needs it. */

#undef IS_WANTED
#define IS_WANTED(common) ((common)->hero_is_hurt)

static inline void health_on_pickup(const instance_t *self, Common *common, Pickup *pickup) {
    base_on_pickup(self, common, pickup);
    common->healing += pickup->value;
}
#undef ON_PICKUP
#define ON_PICKUP health_on_pickup

static inline void health_idle(Pickup *pickup, float step) {
    pickup->velocity += scaled(UP, (1.5f - pickup->position[1]) * 8 * step);
}
#undef IDLE
#define IDLE health_idle
