/* The loop of the naive variants, for one common block and one stream of `Instance`. It replaces the
   stream helper's, and waits for every transfer, so the SPU stands still twice an instance. */
#undef FOR_EACH_INSTANCE
#define FOR_EACH_INSTANCE(update)                                                      \
    void fragment_main(FRAGMENT_PARAMETERS) {                                          \
        Instance instance;                                                             \
        for (instance_t self = {gt, info}; self.index < info->m_count; self.index++) { \
            const u32 ea = stream_ea(&instance_streams[0], self.index);                \
            gt->dma_get(&instance, ea, sizeof instance, tags[0]);                      \
            gt->dma_wait(tags[0]);                                                     \
            update(&self, common_blocks[0].m_data, &instance);                         \
            gt->dma_put(&instance, ea, sizeof instance, tags[0]);                      \
            gt->dma_wait(tags[0]);                                                     \
        }                                                                              \
    }
