/* Right fragments, with the streams of job_mistakes.c. */
#include "update_type.h"
#include <string.h>

#define UPDATE static void update(const instance_t *self, const Beach *beach, Crab *crab, const Tide *tide, Track *track)

//// walking a batch
static void update(const instance_t *self, u32 count, const Beach *beach, Crab *const *crab, const Tide *const *tide, Track *const *track) {
    for (Crab *at = crab[0]; at < crab[0] + count; at++) at->legs++;
    const vec_float4 *heights = (const vec_float4 *)tide[0];
    for (u32 i = 0; i < count; i += 4) track[i]->at = heights[i / 4] * spu_splats(0.0f);
}
FOR_EACH_BATCH(update)

//// the quadword around an instance that shares it
UPDATE {
    qword *quad = (qword *)((u32)&crab->legs & ~15);
    *quad = si_shufb(si_from_uint(8), *quad, si_cwd(si_from_ptr(&crab->legs), 0));
}
FOR_EACH_INSTANCE(update)

//// a write-only instance that is written a lane at a time, read back, and partly left
UPDATE {
    track->at[0] = crab->x;
    track->at[2] = tide->height;
    crab->x = track->at[0] + track->at[2];
}
FOR_EACH_INSTANCE(update)

//// structs with padding, sent and copied
UPDATE {
    Track fresh;
    Pinch pinch;
    fresh.at[0] = fresh.at[1] = fresh.at[2] = 1;
    pinch.force = fresh.steps = pinch.side = 1;
    memcpy(track, &fresh, sizeof fresh + crab->legs - 6);
    *track = fresh;
    send_Pinch(self, pinch);
}
FOR_EACH_INSTANCE(update)

//// the work buffer, from one instance to the next and by DMA
UPDATE {
    u32 *kept = (u32 *)self->work_buffer, *end = (u32 *)(self->work_buffer + self->buf_size);
    if (self->index == 0) {
        self->gt->dma_get(kept, self->streams[STREAM_tide].m_ea_base & ~15, 16, self->tag);
        self->gt->dma_wait(self->tag);
        end[-1] = 0;
    }
    crab->legs = (kept[3] & 1) + end[-1]++;
}
FOR_EACH_INSTANCE(update)

//// the whole work buffer, once the stream helper has done with it
void fragment_main(FRAGMENT_PARAMETERS) {
    stream_batches_t batches;
    for (int pass = 0; pass < 2; pass++) {
        streams_begin(&batches, info, instance_streams, work_buffer, buf_size, tags);
        while (streams_next(&batches))
            ((Crab *)batches.elements[STREAM_crab][0])->legs = 7;
        memset(work_buffer, 0, 20000);
    }
}

//// fields of each stream that only some instances reach, in a loop that is vectorised
UPDATE {
    float x = crab->x * tide->height + beach->dunes[1];
    if (self->index & 1) track->steps = crab->legs;
    if (x > 9) ((Tide *)tide)->height = 0;
    if (self->index % 4 == 0) crab->claws[1] = 2, crab->legs++;
    crab->x = (x * x + 1) * (x * x + 2) * (x * x + 3) * (x * x + 4) * (x * x + 5);
}
FOR_EACH_INSTANCE(update)
