/* Slide 35's loop: the next truck comes while this one is updated, and the last one leaves meanwhile.
   But a moby's address is known only once its truck is here, so that wait remains. */
#include "truck_update.h"

void fragment_main(FRAGMENT_PARAMETERS) {
    const TruckCommon *common = common_blocks[COMMON_common].m_data;
    const instance_streams_t *stream = &instance_streams[STREAM_truck];
    const u32 truck_tag = tags[0], moby_tag = tags[1], put_tag = tags[2];
    instance_t self = {gt, info};
    TruckInfo trucks[2];
    Moby mobys[2] __attribute__((aligned(64)));

    gt->dma_get(&trucks[0], stream_ea(stream, 0), sizeof(TruckInfo), truck_tag);
    for (u32 i = 0; i < info->m_count; self.index = ++i) {
        TruckInfo *truck = &trucks[i & 1];
        Moby *moby = &mobys[i & 1];
        gt->dma_wait(truck_tag);
        gt->dma_get(moby, truck->moby, sizeof *moby, moby_tag);

        /* The other buffer is free once the last truck has left it. The slide also fetches a truck
           past the end, and never waits for it. */
        gt->dma_wait(put_tag);
        if (i + 1 < info->m_count)
            gt->dma_get(&trucks[~i & 1], stream_ea(stream, i + 1), sizeof *truck, truck_tag);

        gt->dma_wait(moby_tag);
        update_truck(&self, common, truck, moby);
        gt->dma_put(truck, stream_ea(stream, i), sizeof *truck, put_tag);
        gt->dma_put(moby, truck->moby, sizeof *moby, put_tag);
    }
    gt->dma_wait(put_tag);
}
