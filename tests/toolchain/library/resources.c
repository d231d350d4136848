#include <assert.h>
#include <errno.h>
#include <spu_mfcio.h>
#include <stdlib.h>

static void heap(void) {
    void *blocks[64];
    int count = 0;
    while ((blocks[count] = malloc(10000)) != NULL)
        assert((uintptr_t)blocks[count++] % 16 == 0);
    assert(count >= 20 && errno == ENOMEM);
    for (int start = 0; start < 2; start++)
        for (int i = start; i < count; i += 2)
            free(blocks[i]);
    assert(malloc(count * 10000) == blocks[0]);
    assert(!malloc(SIZE_MAX) && !calloc(0x10000, 0x10000) && !aligned_alloc(24, 8));
}

static void tags(void) {
    assert(mfc_tag_reserve() == 0 && mfc_multi_tag_reserve(30) == 1);
    assert(mfc_multi_tag_reserve(2) == MFC_TAG_INVALID && mfc_tag_reserve() == 31);
    assert(mfc_multi_tag_release(4, 3) == MFC_TAG_VALID && mfc_tag_release(5) == MFC_TAG_INVALID);
    assert(mfc_tag_release(32) == MFC_TAG_INVALID && mfc_multi_tag_reserve(3) == 4);
}

int main(void) {
    heap();
    tags();
    return 0;
}
