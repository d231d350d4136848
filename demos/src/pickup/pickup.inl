/* The base class. An SPU cannot follow the PPU's vtables, so each virtual function is a macro that a
   leaf class may define anew (slides 73-76). A fragment includes this, its leaf class, and its stage. */
#include "update_type.h"
#include "vectors.h"

#ifdef VARIANT_NAIVE
typedef Pickup Instance;
#include "one_at_a_time.h"
/* Slide 12: by the time that a sleeper says so, it has been fetched. */
#define IS_ASLEEP(self, pickup) ((pickup)->wake_frame > (self)->info->m_frame)
#else
/* Slide 14: the updater has left the sleepers out. */
#define IS_ASLEEP(self, pickup) 0
#endif

#define IS_WANTED(common) 1

static inline void base_on_pickup(const instance_t *self, Common *common, Pickup *pickup) {
    pickup->flags |= PickupEvent_PickedUp;
}
#define ON_PICKUP base_on_pickup

/* Falls, and bounces ever lower. */
static inline void base_idle(Pickup *pickup, float step) {
    const int has_landed = pickup->position[1] <= 0 && pickup->velocity[1] <= 0;
    pickup->velocity = has_landed ? scaled(pickup->velocity, -0.5f) : pickup->velocity - scaled(UP, 10 * step);
}
#define IDLE base_idle
