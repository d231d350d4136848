/* Searches the grid. */
#include "field.h"

/* However dense the crowd, a search takes only so many units from each row of cells. */
enum { ROW_MOST = 24 };

/* The room that a search with this reach needs. */
#define NEAR_MOST(reach) (((2 * (reach) + CELL - 1) / CELL + 1) * ROW_MOST)

/* Starts to get the blips of one army in the cells within `reach` of `centre`, and gives their number.
   Wait for `self->tag`. */
static inline u32 get_near(const instance_t *self, Blip *dest, const Field *field, const starts_table_t *starts,
                           const blips_table_t *blips, u8 army, vec_float4 centre, float reach) {
    const vec_int4 low = place_of(field, centre - spu_splats(reach));
    const vec_int4 high = place_of(field, centre + spu_splats(reach));
    u32 total = 0;
    for (int row = low[2]; row <= high[2]; row++) {
        /* The blips are in the grid's order, so a row of cells is one transfer. */
        const u32 cells = first_cell(field, army, row);
        const u32 first = table_at(starts, cells + low[0]), end = table_at(starts, cells + high[0] + 1);
        const u32 count = end - first < ROW_MOST ? end - first : ROW_MOST;
        if (count > 0)
            table_get(blips, dest + total, first, count, self->tag);
        total += count;
    }
    return total;
}
