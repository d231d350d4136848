/* The field, and the grid over it. Each army has cells of its own, so a search meets only one. */
#include "plane.h"

/* A cell's side, in metres. */
#define CELL 4

/* The nearest point of the field, at height 0. */
static inline vec_float4 on_field(const Field *field, vec_float4 point) {
    return larger(spu_splats(0.0f), spu_sel(point, field->corner, spu_cmpgt(point, field->corner)));
}

/* A point's place in the grid: its column in the first lane, and its row in the third. */
static inline vec_int4 place_of(const Field *field, vec_float4 point) {
    return spu_convts(scaled(on_field(field, point), 1.0f / CELL), 0);
}

static inline u32 first_cell(const Field *field, u8 army, u16 row) {
    return (u16)(army * field->rows + row) * field->columns;
}
