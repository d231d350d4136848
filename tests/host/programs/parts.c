#include <spu_mfcio.h>
#include <sys/spu_thread.h>

static unsigned char part[16] __attribute__((aligned(16)));

int main(uint64_t ea, uint64_t rank) {
    unsigned step = spu_read_signal1();
    mfc_write_tag_mask(1);
    mfc_get(part, ea, sizeof part, 0, 0, 0);
    mfc_read_tag_status_all();
    for (unsigned i = 0; i < sizeof part; i++)
        part[i] += step + rank;
    mfc_put(part, ea, sizeof part, 0, 0, 0);
    mfc_read_tag_status_all();
    spu_write_out_mbox(part[0]);
    spu_thread_exit(0);
}
