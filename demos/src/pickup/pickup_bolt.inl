/* A bolt is money, which the hero is credited with through the game's SPU API (slide 65). */
#include "rcf2_api.h"

static inline void bolt_on_pickup(const instance_t *self, Common *common, Pickup *pickup) {
    base_on_pickup(self, common, pickup);
    common->active_bolt_delta--;
    const rcf2_interface *rcf_api = self->gt->get_spu_api("rcf2");
    if (rcf_api->derived_from(common->hero_class, Class_Hero))
        rcf_api->add_bolts(common->hero_class, pickup->value);
}
#undef ON_PICKUP
#define ON_PICKUP bolt_on_pickup
