/* Gives each standing unit its cell of the grid. */
#include "update_type.h"
#include "field.h"

static void locate(const instance_t *self, const Field *field, const Unit *unit, u32 *cell) {
    const vec_int4 place = place_of(field, unit->position);
    *cell = unit->health ? first_cell(field, unit->army, place[2]) + place[0] : GRID_NO_CELL;
}

FOR_EACH_INSTANCE(locate)
