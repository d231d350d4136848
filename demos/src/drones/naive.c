/* Slide 45's loop. Whatever a stream's addressing mode, the job gets an address array and indices. */
#include "drone.h"

void fragment_main(FRAGMENT_PARAMETERS) {
    const instance_streams_t *drones = &instance_streams[STREAM_drone];
    const instance_streams_t *mobys = &instance_streams[STREAM_moby];
    DroneInfo drone;
    Moby moby;
    vec_float4 leader;

    for (u32 i = 0; i < drones->m_count; i++) {
        const u32 drone_ea = drones->m_ea_array[drones->m_indices[i]] + drones->m_offset;
        const u32 moby_ea = mobys->m_ea_array[mobys->m_indices[i]] + mobys->m_offset;
        gt->dma_get(&drone, drone_ea, sizeof drone, tags[0]);
        gt->dma_get(&moby, moby_ea, sizeof moby, tags[0]);
        gt->dma_get(&leader, stream_ea(&instance_streams[STREAM_leader], i), sizeof leader, tags[0]);
        gt->dma_wait(tags[0]);

        const instance_t self = {gt, info, instance_streams, i};
        update_drone(&self, common_blocks[COMMON_swarm].m_data, &drone, &moby, &leader);

        gt->dma_put(&drone, drone_ea, sizeof drone, tags[0]);
        gt->dma_put(&moby, moby_ea, sizeof moby, tags[0]);
        gt->dma_wait(tags[0]);
    }
}
