/* As mistakes.c, for a fragment. `crab` is read and written, `tide` only read, and `track` only written. */
#include "update_type.h"
#include <string.h>

#define UPDATE static void update(const instance_t *self, const Beach *beach, Crab *crab, const Tide *tide, Track *track)

//// bad-pointer: offset 16 of an instance of the stream `crab`, which has 12 bytes
UPDATE {
    crab[WRONG(1, 0)].legs = 8;
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset 12 of an instance of the stream `crab`
__attribute__((noinline)) static void grow(u8 *claws, u32 count) {
    for (u32 i = 0; i < count; i++) claws[i] += WRONG(1, 1);
}
UPDATE {
    grow(crab->claws, SIZE(5, 4) + crab->legs - 6);
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: of a batch of the stream `crab`
static void update(const instance_t *self, u32 count, const Beach *beach, Crab *const *crab, const Tide *const *tide, Track *const *track) {
    for (u32 i = 0; i < count + WRONG(1, 0); i++) crab[0][i].legs++;
}
FOR_EACH_BATCH(update)

//// bad-pointer: offset 20 of the common block `beach`, which has 20 bytes
UPDATE {
    crab->x = beach->dunes[crab->legs - WRONG(1, 2)];
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: of the work buffer
UPDATE {
    self->work_buffer[self->buf_size - WRONG(0, 1)] = 1;
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: offset -4 of the work buffer
UPDATE {
    ((u32 *)self->work_buffer)[WRONG(-1, 0)] = 1;
}
FOR_EACH_INSTANCE(update)

//// bad-pointer: beyond the local store
UPDATE {
    u32 ea = stream_ea(&self->streams[STREAM_crab], self->index);
    (WRONG((Crab *)ea, crab))->legs = ea != 0;
}
FOR_EACH_INSTANCE(update)

//// read-only: a store changes `tide.height`, whose stream is read-only
UPDATE {
    WRONG(((Tide *)tide)->height, crab->x) += 1;
}
FOR_EACH_INSTANCE(update)

//// read-only: `tide.height`
UPDATE {
    memset(WRONG((void *)tide, crab), 0, crab->legs - 2);
}
FOR_EACH_INSTANCE(update)

//// uninitialised: of the work buffer is read before anything has written it, and the value ends up in `crab.legs`
UPDATE {
    u32 *counts = (u32 *)self->work_buffer;
    counts[1] = 2;
    crab->legs = counts[WRONG(0, 1)];
}
FOR_EACH_INSTANCE(update)

//// uninitialised: `track.steps` is read before anything has written it
UPDATE {
    track->steps WRONG(+=, =) 1;
}
FOR_EACH_INSTANCE(update)

//// uninitialised: ends up in `track.steps`
UPDATE {
    Track fresh;
    fresh.at = spu_splats(crab->x);
    SIZE(, fresh.steps = 0);
    *track = WRONG(fresh, fresh);
}
FOR_EACH_INSTANCE(update)

//// uninitialised: ends up in a command
UPDATE {
    Pinch pinch;
    pinch.side = 1;
    SIZE(, pinch.force = 2);
    send_Pinch(self, WRONG(pinch, pinch));
}
FOR_EACH_INSTANCE(update)
