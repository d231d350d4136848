/* Lists the units that the camera sees. */
#include "update_type.h"
#include "vectors.h"

static void cull(const instance_t *self, const Camera *camera, const Unit *unit) {
    if (inside(unit->position, camera->focus, camera->reach))
        append_self_to_visible(self);
}

FOR_EACH_INSTANCE(cull)
