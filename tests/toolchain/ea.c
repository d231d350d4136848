/* Reads and writes its input, which is 64 KB of zeros, through `__ea` pointers alone. */

#include <spu_cache.h>
#include <spu_mfcio.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) || printf("line %d\n", __LINE__))

typedef struct {
    unsigned low : 3, high : 9;
    vec_int4 lanes;
    char text[200];
    double number;
} Record;

typedef struct __attribute__((packed)) {
    char before[126];
    int across;
    unsigned char first : 4;
    unsigned bits : 20;
} Packed;

static __ea int *words;

static int sum(const __ea int values[], int count) {
    int total = 0;
    while (count-- > 0)
        total += *values++;
    return total;
}

static void last(void) { words[0] = 77; }

int main(unsigned long long id, unsigned long long input) {
    atexit(last);
    words = (__ea int *)(unsigned)input;
    /* More than the cache holds, with both sides of an assignment in one set. */
    for (int i = 0; i < 4096; i++)
        words[i] = i;
    for (int i = 0; i < 4096; i++)
        words[4096 + i] += words[i]++;
    CHECK(sum(words, 8192) == 4096 * 4096);

    __ea Record *records = (__ea Record *)(words + 8192);
    Record own = {5, 300, {1, 2, 3, 4}, "far away", 2.5};
    records[0] = own;
    records[1] = records[0];
    records[1].high++, records[1].lanes[2] *= 10, records[1].text[199] = 'z';
    own = records[1];
    CHECK(own.low == 5 && own.high == 301 && own.lanes[2] == 30 && own.lanes[3] == 4);
    CHECK(own.text[4] == 'a' && own.text[199] == 'z' && own.number == 2.5 && records->high == 300);

    __ea Packed *packed = (__ea Packed *)(words + 9216);
    packed->across = 0x01020304, packed->first = 9, packed->bits = 0xABCDE;
    CHECK(packed->across == 0x01020304 && packed->first == 9 && packed->bits == 0xABCDE);

    int near[] = {1, 2, 3};
    __ea int *either = near;
    either[1] = 20;
    CHECK(sum(near, 3) == 24 && near[1] == 20 && (int *)either == near);

    static int line[4] __attribute__((aligned(16)));
    words[3] = -3;
    cache_evict(words);
    mfc_get(line, input, sizeof line, 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    CHECK(line[2] == 3 && line[3] == -3);
}
