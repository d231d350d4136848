/* Makes a blip of each unit. Its instances are in the grid's order. */
#include "update_type.h"
#include "plane.h"

static void gather(const instance_t *self, const u32 *unit, const vec_float4 *position, Blip *blip) {
    *blip = (Blip){.position = snapped(*position), .unit = *unit};
}

FOR_EACH_INSTANCE(gather)
