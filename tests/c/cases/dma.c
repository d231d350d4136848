/* spu_mfcio.h, on 4,096 zero bytes of main memory. No buffer is volatile. */
#include <spu_mfcio.h>

#include "check.h"

static unsigned out[32] __attribute__((aligned(128))), in[32] __attribute__((aligned(128)));

static unsigned wait_for(unsigned tag) {
    mfc_write_tag_mask(1 << tag);
    return mfc_read_tag_status_all();
}

static void transfers(uint64_t ea) {
    for (int i = 0; i < 32; i++)
        out[i] = i;
    mfc_put(out, ea, sizeof out, 3, 0, 0);
    mfc_getf(in, ea, sizeof in, 3, 0, 0);
    EQ(8, wait_for(3));
    EQ(31, in[31]);
    uint64_t next = ea;
    mfc_putb(in, next += 128, 16, 3, 0, 0);
    mfc_barrier(3), mfc_sync(3), mfc_eieio(3, 0, 0);
    mfc_getb(out + 4, (void *)(uintptr_t)next, 16, 3, 0, 0);
    mfc_write_tag_update_any();
    EQ(8, mfc_read_tag_status() & mfc_read_tag_mask());
    EQ(3, out[7]);
    EQ(16, mfc_stat_cmd_queue());
}

static void lists(uint64_t ea) {
    mfc_list_element_t list[] = { { .notify = 1, .size = 16, .eal = mfc_ea2l(ea) + 64 }, { .size = 32, .eal = ea + 16 } };
    EQ(0x80000010, *(unsigned *)list);
    mfc_getl(in, ea, list, sizeof list, 5, 0, 0);
    EQ(1 << 5, mfc_read_list_stall_status());
    mfc_write_list_stall_ack(5);
    wait_for(5);
    TRUE(in[0] == 16 && in[4] == 4 && in[11] == 11);
}

static void atomics(uint64_t ea) {
    mfc_getllar(in, ea, 0, 0);
    EQ(MFC_GETLLAR_STATUS, mfc_read_atomic_status());
    in[1] += 40;
    mfc_putllc(in, ea, 0, 0);
    EQ(0, mfc_read_atomic_status());
    mfc_putllc(in, ea, 0, 0);
    EQ(MFC_PUTLLC_STATUS, mfc_read_atomic_status());
    mfc_get(out, ea, 16, 0, 0, 0);
    wait_for(0);
    EQ(41, out[1]);
}

int main(uint64_t spu, uint64_t ea) {
    transfers(ea);
    lists(ea);
    atomics(ea);
    EQ(0x100000002, mfc_hl2ea(mfc_ea2h(0x100000000), 2));
    EQ(256, mfc_ceil128(129));
    EQ(0, mfc_tag_reserve());
    EQ(1, mfc_multi_tag_reserve(3));
    EQ(MFC_TAG_VALID, mfc_tag_release(0));
    EQ(MFC_TAG_INVALID, mfc_tag_release(0));
    spu_write_decrementer(1000);
    TRUE(spu_read_decrementer() <= 1000 && spu_stat_out_mbox() == 1 && spu_stat_signal1() == 0);
    mfc_end_critical_section(mfc_begin_critical_section());
}
