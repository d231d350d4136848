#include <spu_intrinsics.h>
#include <spu_mfcio.h>
#include <sys/spu_thread.h>

static vec_uchar16 text[256];

static void wait(unsigned tag) {
    mfc_write_tag_mask(1 << tag);
    mfc_read_tag_status_all();
}

int main(uint64_t ea, uint64_t size) {
    unsigned rounded = (size + 15) & ~15;
    mfc_get(text, ea, rounded, 1, 0, 0);
    wait(1);
    for (unsigned i = 0; i < rounded / 16; i++) {
        vec_uchar16 is_lower = spu_andc(spu_cmpgt(text[i], 'a' - 1), spu_cmpgt(text[i], 'z'));
        text[i] = spu_xor(text[i], spu_and(is_lower, 0x20));
    }
    mfc_put(text, ea, rounded, 1, 0, 0);
    wait(1);
    spu_thread_exit(0);
}
