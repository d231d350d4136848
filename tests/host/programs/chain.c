#include <spu_mfcio.h>
#include <sys/spu_printf.h>
#include <sys/spu_thread.h>

static volatile vec_uint4 data = {1, 2, 3, 4};
static volatile vec_uint4 go = {1, 1, 1, 1};

int main(uint64_t rank, uint64_t count) {
    spu_read_signal1();
    vec_uint4 doubled = data + data;
    data = doubled;
    if (rank == count - 1) {
        spu_printf("%u %u %u %u\n", doubled[0], doubled[1], doubled[2], doubled[3]);
        spu_thread_exit(0);
    }
    uint64_t next = SPU_THREAD_BASE + (rank + 1) * SPU_THREAD_OFFSET;
    mfc_put(&data, next + (uintptr_t)&data, sizeof data, 0, 0, 0);
    mfc_sndsigf((char *)&go + 12, next + SPU_THREAD_Sig_Notify_1, 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    spu_thread_exit(0);
}
