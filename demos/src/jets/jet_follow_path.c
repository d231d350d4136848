/* Flies from waypoint to waypoint, and tells the PPU when it has reached the last of its route. */
#include "jet.h"

#define REACH 24

static inline void follow_path(const instance_t *self, const Sky *sky, Flight *jet) {
    const vec_float4 goal = sky->waypoints[jet->waypoint];
    if (__builtin_expect(inside(jet->position, goal, REACH), 0)) {
        if ((jet->waypoint + 1) % sky->route_length == 0)
            jet->events |= JetEvent_Arrived;
        else
            jet->waypoint++;
    }
    steer(self, jet, direction(goal - jet->position));
}

FOR_EACH_INSTANCE(follow_path)
