/* Guppys: instances of one 128-byte type that live, move and die without the PPU. */
#ifndef SPU_GUPPY_H
#define SPU_GUPPY_H

#include <spu_pool.h>

/* Guppy, GuppyDraw and Joint. */
#include "spu_guppy_types.h"

/* The other flags are the game's. */
#define GUPPY_RETIRED 0x80000000u /* it leaves its school at the end of this update */
#define GUPPY_HIDDEN 0x40000000u  /* it stays out of the draw list */

enum { GUPPY_JOINTS_MAX = 16 };

/* Starts to get a guppy's joints through its remap table: wait for the tag. */
void guppy_get_joints(const Guppy *guppy, Joint *dest, u32 tag);

/* Forwards the guppys that are not retired, and lists those that are not hidden either. The macros of
   update_type.h do this after each batch. */
void guppys_keep(pool_writer_t *school, pool_writer_t *draws, Guppy *const *guppys, u32 count);

#endif
