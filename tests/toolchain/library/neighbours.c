/* The race checker stops this if a function touches a quadword next to its arguments. */

#include <assert.h>
#include <spu_mfcio.h>
#include <string.h>

static _Alignas(16) char first[16 + 160 + 16], second[16 + 160 + 16];

/* Starts transfers into the quadwords on both sides of `size` bytes. */
static void surround(char *bytes, size_t size, uint64_t input) {
    mfc_get((char *)((uintptr_t)bytes & ~15u) - 16, input, 16, 0, 0, 0);
    mfc_get((char *)(((uintptr_t)bytes + size + 15) & ~15u), input, 16, 0, 0, 0);
}

int main(uint64_t spu, uint64_t input) {
    static const size_t sizes[] = {1, 2, 15, 16, 17, 48, 64, 65, 128};
    mfc_write_tag_mask(1);
    for (int i = 0; i < 9 * 16 * 16; i++) {
        char *a = first + 16 + i % 16, *b = second + 16 + i / 16 % 16;
        size_t size = sizes[i / 256];
        surround(a, size, input);
        surround(b, size, input);
        memset(a, 'x', size);
        a[size - 1] = 0;
        memcpy(b, a, size);
        assert(memcmp(a, b, size) == 0 && strlen(b) == size - 1 && strcmp(strcpy(a, b), b) == 0);
        memmove(a + 1, a, size - 1);
        memmove(b, b + 1, size - 1);
        mfc_read_tag_status_all();
    }
    return (int)spu;
}
