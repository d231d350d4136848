/* Spins down to the ground, and asks for an explosion there. */
#include "jet.h"

static inline void crash(const instance_t *self, const Sky *sky, Flight *jet) {
    if (jet->position[1] > 0) {
        fly(self, jet, scaled(UP, -0.5f), scaled(cross(jet->forward, jet->up), 2));
        return;
    }
    jet->events |= JetEvent_Crashed;
    send_Effect(self, (Effect){
        .movement = Movement_Linear,
        .position = jet->position,
        .velocity = {0, 8, 0},
        .colour = {1, 0.5f, 0.125f, 1},
        .lifespan = 1,
        .fade = 1,
        .growth = 12,
    });
}

FOR_EACH_INSTANCE(crash)
