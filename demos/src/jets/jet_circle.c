/* Circles its waypoint until its holding time is up. */
#include "jet.h"

static inline void circle(const instance_t *self, const Sky *sky, Flight *jet) {
    const vec_float4 inward = sky->waypoints[jet->waypoint] - jet->position;
    steer(self, jet, direction(cross(UP, inward) + scaled(inward, 0.75f)));
    if (--jet->holding == 0)
        jet->events |= JetEvent_Cleared;
}

FOR_EACH_INSTANCE(circle)
