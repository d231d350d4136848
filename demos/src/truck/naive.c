/* Slide 49's loop: each transfer is waited for at once, so the SPU stands still three times a truck. */
#include "truck_update.h"

void fragment_main(FRAGMENT_PARAMETERS) {
    const TruckCommon *common = common_blocks[COMMON_common].m_data;
    instance_t self = {gt, info};
    TruckInfo truck;
    Moby moby __attribute__((aligned(64)));

    for (; self.index < info->m_count; self.index++) {
        u32 truck_ea = stream_ea(&instance_streams[STREAM_truck], self.index);
        gt->dma_get(&truck, truck_ea, sizeof truck, tags[0]);
        gt->dma_wait(tags[0]);
        gt->dma_get(&moby, truck.moby, sizeof moby, tags[0]);
        gt->dma_wait(tags[0]);

        update_truck(&self, common, &truck, &moby);

        gt->dma_put(&truck, truck_ea, sizeof truck, tags[0]);
        gt->dma_put(&moby, truck.moby, sizeof moby, tags[0]);
        gt->dma_wait(tags[0]);
    }
}
