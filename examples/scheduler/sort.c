// Sorts `count` words of main memory in place. Unless `is_leaf`, both halves are in order already.
#include <spu_mfcio.h>
#include <string.h>

#define MOST_WORDS 16384
#define LARGEST_TRANSFER 16384

static unsigned words[MOST_WORDS] __attribute__((aligned(128)));
static unsigned merged[MOST_WORDS];

static void move(unsigned command, unsigned long long ea, unsigned bytes) {
    for (unsigned done = 0; done < bytes; done += LARGEST_TRANSFER) {
        unsigned size = bytes - done < LARGEST_TRANSFER ? bytes - done : LARGEST_TRANSFER;
        spu_mfcdma32((char *)words + done, ea + done, size, 0, command);
    }
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
}

static void merge(unsigned *run, unsigned half) {
    unsigned left = 0, right = half;
    for (unsigned next = 0; next < 2 * half; next++) {
        int takes_left = right == 2 * half || (left < half && run[left] <= run[right]);
        merged[next] = run[takes_left ? left++ : right++];
    }
    memcpy(run, merged, 2 * half * sizeof *run);
}

int main(unsigned long long ea, unsigned long long count, unsigned long long is_leaf) {
    move(MFC_GET_CMD, ea, count * sizeof *words);
    for (unsigned half = is_leaf ? 1 : count / 2; half < count; half *= 2)
        for (unsigned start = 0; start < count; start += 2 * half)
            merge(words + start, half);
    move(MFC_PUT_CMD, ea, count * sizeof *words);
    return 0;
}
