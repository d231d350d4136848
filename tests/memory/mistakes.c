/* Each case is a program of its own after this prelude. Its heading gives the fault's kind and some of
   its words. The fault is on the line with WRONG, whose second argument makes the right twin. Two such
   lines both read the value, and the optimiser decides which does so first. */
#include <alloca.h>
#include <spu_mfcio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))
typedef unsigned long long ea_t;
/* A number that the optimiser does not know. */
static volatile int one = 1;

//// bad-pointer: a store of 4 bytes is at offset 24 of the static `scores`, which has 24 bytes
static int scores[6], next[6];
int main(void) {
    for (int i = 0; i < 6 + one * WRONG(1, 0); i++) scores[i] = i;
    return scores[one] + next[one] != 1;
}

//// bad-pointer: a load of 2 bytes is at offset -2 of the static `second`
static short first[8] = {1}, second[8] = {2};
int main(void) {
    first[one] = second[one] = 3;
    return printf("%d %d\n", first[0], second[one - WRONG(2, 1)]) < 0;
}

//// bad-pointer: offset 800 of the static `near`
static int near[4], far[1000];
int main(void) {
    near[one * WRONG(200, 2)] = 5;
    return far[one] + near[one];
}

//// bad-pointer: a store of 4 bytes is at offset 12 of the local `three`, which has 12 bytes
int main(void) {
    int three[3] = {1, 2, 3};
    three[WRONG(3, 2)] = one;
    return three[one] != 2;
}

//// bad-pointer: offset 20 of the local `row`, which has 20 bytes
CALLED static void fill(int *to, int count) {
    while (count--) *to++ = WRONG(7, 7);
}
int main(void) {
    int row[5], other[5] = {0};
    fill(row, SIZE(6, 5));
    fill(other, 5);
    return row[one] != other[one];
}

//// bad-pointer: offset 64 of the static `cells`, which has 64 bytes
struct span { float *data; int count; };
static float cells[16], after[16];
CALLED static float sum(const struct span *span) {
    float total = 0;
    for (int i = 0; i < span->count; i++) total += WRONG(span->data[i], span->data[i]);
    return total;
}
int main(void) {
    after[one] = cells[one] = 1;
    struct span span = {cells, SIZE(17, 16)};
    return sum(&span) != 1;
}

//// bad-pointer: offset 10 of a block of the heap, which has 10 bytes
int main(void) {
    char *name = malloc(10);
    name[9 + one * WRONG(1, 0)] = 0;
    free(name);
}

//// bad-pointer: of a block of the heap of 32 bytes, which has been freed
int main(void) {
    int *old = calloc(8, 4);
    free(old);
    int *new = calloc(8, 4);
    return WRONG(old, new)[one];
}

//// bad-pointer: which has been freed
int main(void) {
    int *small = calloc(4, 4), *fence = malloc(4), *large = realloc(small, 400);
    WRONG(small, large)[one] = 1;
    return !fence;
}

//// bad-pointer: offset 8 of a block of the heap, which has 8 bytes
int main(void) {
    int *numbers = realloc(calloc(100, 4), 8);
    return numbers[one * WRONG(2, 1)];
}

//// bad-pointer: offset 16 of a block on the stack, which has 16 bytes
int main(void) {
    int count = 4 * one, sized[count];
    for (int i = 0; i < count + WRONG(1, 0); i++) sized[i] = i;
    return sized[0];
}

//// bad-pointer: a load of 4 bytes goes through a null pointer, at offset 8
struct node { int key, weight; struct node *next; };
static struct node last = {2, 5, NULL}, head = {1, 4, &last};
int main(void) {
    struct node *at = &head;
    for (int i = 0; i < 2 + one * WRONG(1, 0); i++) at = at->next;
    return at != NULL;
}

//// bad-pointer: a store of 4 bytes goes through a null pointer, at offset 4
struct pair { int a, b; };
static struct pair only;
CALLED static struct pair *find(int key) { return key == 1 ? &only : NULL; }
int main(void) {
    find(WRONG(2, 1) * one)->b = 3;
    return only.b != 3;
}

//// bad-pointer: which is beyond the local store
int main(ea_t spu, ea_t input) {
    static int copy[4];
    mfc_get(copy, input, 16, 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    return (WRONG((int *)(unsigned)input, copy))[1];
}

//// bad-pointer: the local `result` of 4 bytes, whose scope has ended
static int *kept;
CALLED static void keep(void) { int result = 3; kept = &result; }
CALLED static int peek(void) { volatile int mine = 4; return WRONG(*kept, 3) + mine; }
int main(void) {
    keep();
    return peek() != 7;
}

//// bad-pointer: whose scope has ended
static int *square(int x, int *room) { int result = x * x, *to = SIZE(&result, room); *to = result; return to; }
int main(void) {
    int room, *answer = square(one, &room);
    return *WRONG(answer, answer) != 1;
}

//// bad-pointer: the local `large` of 4000 bytes, whose scope has ended
static int *kept;
CALLED static void keep(int is_skipped) {
    if (is_skipped)
        return;
    int large[1000];
    large[500] = 3, kept = &large[500];
}
int main(void) {
    keep(0), keep(one), keep(0), keep(one);
    return WRONG(*kept, 3) != 3;
}

//// bad-pointer: the local `inner` of 8 bytes, whose scope has ended
int main(void) {
    int outer[2] = {0, 0}, *pointer = outer;
    {
        int inner[2] = {one, one};
        outer[0] = inner[one];
        pointer = SIZE(inner, outer);
    }
    WRONG(pointer, pointer)[1] = 5;
    return outer[0] != 1;
}

//// bad-pointer: a store of 13 bytes is at offset 0 of the local `name`, which has 12 bytes
int main(void) {
    char name[12];
    strcpy(name, WRONG("twelve chars", "eleven char"));
    return name[one] == 0;
}

//// bad-pointer: a store of 100 bytes is at offset 0 of the static `table`
static char table[99];
int main(void) {
    memset(table, 1, WRONG(100, 99));
    return table[one] != 1;
}

//// bad-pointer: a load of 24 bytes is at offset 0 of the local `from`, which has 20 bytes
int main(void) {
    int from[5] = {1, 2, 3, 4, 5}, to[8];
    memmove(to, from, one * WRONG(24, 20));
    return to[0] != 1;
}

//// bad-pointer: a store of 8 bytes is at offset 0 of the local `word`, which has 4 bytes
int main(void) {
    static const long long wide = 1;
    int word;
    memcpy(&word, &wide, WRONG(8, 4));
    return word;
}

//// bad-pointer: of the local `text`, which has 8 bytes
int main(void) {
    char text[8];
    sprintf(text, "%d", WRONG(12345678, 1234567) * one);
    return text[0] != '1';
}

//// bad-pointer: of the local `letters`, which has 3 bytes
int main(void) {
    char letters[3] = {'a', 'b', SIZE('c', 0)};
    printf("%s\n", WRONG(letters, letters));
}

//// bad-pointer: of the static `keys`, which has 16 bytes
static int keys[4] = {4, 3, 2, 1};
static int order(const void *a, const void *b) { return WRONG(*(const int *)a - *(const int *)b, *(const int *)a - *(const int *)b); }
int main(void) {
    int key = 9;
    return bsearch(&key, keys, SIZE(40, 4), sizeof *keys, order) != NULL;
}

//// bad-pointer: a load of 16 bytes is at offset 64 of the static `rows`
static vec_float4 rows[4], total;
int main(void) {
    rows[one] = spu_splats(1.0f);
    for (int i = 0; i < 4 + one * WRONG(1, 0); i++) total += rows[i];
    return total[0] != 1;
}

//// bad-pointer: a get of 128 bytes is at offset 0 of the static `line`, which has 64 bytes
static char line[64] __attribute__((aligned(128))), neighbour[64];
int main(ea_t spu, ea_t input) {
    mfc_get(line, input, WRONG(128, 64), 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    return line[one] + neighbour[one]++;
}

//// bad-pointer: offset 32 of the local `small`
int main(ea_t spu, ea_t input) {
    int small[8], arriving[64];
    mfc_get(arriving, input, sizeof arriving, 0, 0, 0);
    for (int i = 0; i < 8 + one * WRONG(4, 0); i++) small[i] = i;
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    return arriving[small[one]];
}

//// bad-pointer: offset 32 of the local `distances`, which has 32 bytes
static int nearest(float *distances) {
    int best = 0;
    for (int i = 0; i < 8; i++) distances[i] = one * i;
    for (int i = 1; i < WRONG(9, 8); i++) if (distances[i] < distances[best]) best = i;
    return best;
}
static int search(void) { float distances[8]; return nearest(distances); }
int main(void) {
    int sum = 0;
    for (int i = 0; i < 100 * one; i++) sum += search();
    return sum;
}

//// bad-pointer: a load of 4 bytes is at offset 8 of the local `pair`, which has 8 bytes
int main(void) {
    int pair[2] = {1};
    return pair[WRONG(2, 1)] + pair[one];
}

//// uninitialised: the local `id`
int main(void) {
    long long id SIZE(, = 0);
    return WRONG(id, id) == 5;
}

//// uninitialised: the local `unit`
static unsigned long long hash;
CALLED static void mix(long long x) { hash = (hash ^ x) * 1099511628211; }
int main(void) {
    struct { int health; short ammo; } unit, copy;
    unit.health = one;
    SIZE(, unit.ammo = 0);
    copy = unit;
    hash += WRONG(copy, copy).ammo == 5;
    mix(4);
    return printf("%llx", hash) == 0;
}

//// uninitialised: the local `list`
int main(ea_t spu, ea_t input) {
    int numbers[48] __attribute__((aligned(16)));
    mfc_list_element_t list[3];
    for (int i = 0; i < 2 * one; i++) list[i].notify = 0, list[i].size = 64, list[i].eal = input;
    mfc_getl(numbers, input, list, WRONG(24, 16), 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    return numbers[0];
}

//// uninitialised: the local `total` is read before anything has written it
int main(void) {
    int total SIZE(, = 0);
    for (int i = 0; i < 3 * one; i++) total += WRONG(i, i);
    return total != 3;
}

//// uninitialised: the local `best` is read before anything has written it, and the value is printed
int main(void) {
    int best;
    if (one > SIZE(1, 0))
        best = 4;
    printf("%d\n", WRONG(best, best));
}

//// uninitialised: decides a branch
CALLED static int parse(const char *text, int *value) { return *text == '7' ? *value = 7 : 0; }
int main(void) {
    int value;
    parse(SIZE("x", "7"), &value);
    if (WRONG(value, value) == 7)
        puts("seven");
}

//// uninitialised: the local `counts`
int main(void) {
    int counts[20];
    for (int i = 0; i < SIZE(19, 20); i++) counts[i] = i;
    return WRONG(counts[18 + one], counts[18 + one]) != 19;
}

//// uninitialised: the local `p`
struct point { float x, y, z; };
CALLED static float length(struct point p) { return WRONG(p.x * p.x + p.z * p.z, p.x * p.x + p.z * p.z); }
int main(void) {
    struct point p;
    p.x = p.y = one;
    SIZE(, p.z = 0);
    return length(WRONG(p, p)) > 100;
}

//// uninitialised: offset 4 of a block of the heap
int main(void) {
    int *pair = SIZE(malloc(12), calloc(3, 4));
    pair[0] = 1;
    return WRONG(pair[one], pair[one]) == 77;
}

//// uninitialised: offset 40 of a block of the heap
int main(void) {
    int *grown = realloc(calloc(10, 4), 80);
    return grown[WRONG(10, 9)] == 77;
}

//// uninitialised: is used in an address
static int table[8];
int main(void) {
    unsigned char index[2];
    index[0] = 1;
    return table[index[one * WRONG(1, 0)] & 7];
}

//// uninitialised: the local `target` is read before anything has written it, and the value is used in an address
int main(void) {
    int value, *target SIZE(, = &value);
    *WRONG(target, target) = 0;
    return 0;
}

//// uninitialised: is put to main memory
int main(ea_t spu, ea_t output) {
    static int out[4];
    int sum SIZE(, = 0);
    out[0] = WRONG(sum, sum) + one;
    mfc_put(out, output, 16, 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
}

//// uninitialised: is written to a channel
int main(void) {
    unsigned tags[2];
    tags[0] = 1;
    mfc_write_tag_mask(tags[one * WRONG(1, 0)]);
}

//// uninitialised: the local `fresh`
int main(void) {
    int total = 0;
    for (int round = 0; round < 2 * one; round++) {
        int fresh;
        if (round == 0 || SIZE(0, 1))
            fresh = 5;
        total += WRONG(fresh, fresh);
    }
    return total != 10;
}

//// uninitialised: the local `from`
int main(void) {
    int from[40], to[40];
    from[0] = 1;
    memcpy(to, from, sizeof to * one);
    return to[WRONG(1, 0)] == 77;
}

//// uninitialised: the local `flags`
int main(void) {
    struct { unsigned alive : 1, angry : 1; } flags[2];
    flags[0].alive = flags[1].alive = 1;
    return flags[one].WRONG(angry, alive) ? 0 : 1;
}

//// uninitialised: the result of `sign`
CALLED static int sign(int x) {
    switch (x) { case 0: return 0; case 1: return 1; }
WRONG(, ) }
int (*volatile choose)(int) = sign;
int main(void) {
    return choose(SIZE(2, 1)) != 1;
}

//// uninitialised: the local `lanes`
int main(void) {
    float lanes[4] __attribute__((aligned(16)));
    for (int i = 0; i < 3 * one; i++) lanes[i] = 1;
    vec_float4 twice = *(vec_float4 *)WRONG(lanes, lanes) * spu_splats(2.0f);
    return spu_extract(twice, WRONG(3, 2)) != 2;
}

//// bad-pointer: a store of 4 bytes is at offset 16 of the static
static int low[4], middle[4], high[4];
struct { int *begin, *end; } span = { middle, middle + 4 };
CALLED int length(void) { return span.end - span.begin; }
int main(void) {
    low[one] = high[one] = 1;
    middle[length() - WRONG(0, 1)] = 1;
    return middle[one] + low[one] + high[one] != 2;
}

//// bad-pointer: a store of 4 bytes is at offset
static int low[4], middle[4], high[4];
int *from_one = middle - 1;
int main(void) {
    low[one] = high[one] = 1;
    from_one[WRONG(5, 4) * one] = 1;
    return middle[one] + low[one] + high[one] != 2;
}

//// bad-pointer: a store of 4 bytes is at offset 248 of the static `heights`
static float heights[62], speeds[64];
int main(void) {
    int count = SIZE(64, 62) * one;
    speeds[one] = 1;
    for (int i = 0; i < count; i++) {
        float fall = speeds[i] * speeds[i];
        heights[i] = fall * WRONG(3, 3) + 1;
    }
    return heights[one] != 4;
}

//// bad-pointer: a load of 4 bytes is at offset 248 of the static `speeds`
static float heights[64], speeds[62];
int main(void) {
    int count = SIZE(64, 62) * one;
    speeds[one] = 1;
    for (int i = 0; i < count; i++) {
        float speed = speeds[i] * WRONG(3, 3);
        heights[i] = speed * speed + 1;
    }
    return heights[one] != 10;
}

//// uninitialised: offset 88 of a block of the heap
CALLED void square(float *restrict to, const float *restrict from, int count) {
    for (int i = 0; i < count; i++) {
        float x = from[i] * WRONG(1, 1);
        to[i] = x * x + 1;
    }
}
int main(void) {
    float *from = malloc(160), *to = malloc(160), sum = 0;
    for (volatile int i = 0; i < 40; i++) if (i != SIZE(22, 40)) from[i] = 1;
    square(to, from, 40 * one);
    for (volatile int i = 0; i < 40; i++) sum += to[i];
    if (sum == 80) return 0;
    puts("wrong");
    return 1;
}

//// bad-pointer: a store of 4 bytes is at offset 80 of the static `out`
static float out[20], in[40];
CALLED void scale(float *to, const float *from, int n) {
    for (int i = 0; i < n + WRONG(4, 0); i++) to[i] = from[i] * 2 + 1;
}
int main(void) {
    scale(out + one - 1, in + one, 20 * one);
    return out[3] != 1;
}

//// bad-pointer: a store of 2 bytes is at offset 36 of the static `health`
static short health[18];
static unsigned char is_hit[32];
int main(void) {
    is_hit[one * 3] = is_hit[one * 18] = 1;
    for (int i = 0, n = one * WRONG(32, 18); i < n; i++) if (is_hit[i]) health[i] = 0;
    return health[one];
}

//// bad-pointer: a load of 4 bytes is at offset 40 of the static `ids`
static int ids[10];
int main(void) {
    int at = 0, n = 64 * one;
    ids[9 * one] = 7;
    for (int wanted = one * WRONG(8, 7); at < n; at++) if (ids[at] == wanted) break;
    return at != 9;
}

//// uninitialised: the local `marks`
CALLED int total(const int *marks, int n) {
    int sum = 0;
    for (int i = 0; i < n + WRONG(1, 0); i++) sum += marks[i];
    return sum;
}
int main(void) {
    int marks[24];
    for (int i = 0; i < 15 * one; i++) marks[i] = i;
    return printf("%d\n", total(marks, 15 * one)) < 0;
}

//// bad-pointer: a load of 16 bytes is at offset 48 of the static `rows`
static vec_uint4 rows[3], beyond[3];
CALLED vec_uint4 total(const vec_uint4 *middle) {
    vec_uint4 sum = middle[0] + middle[-1];
    return sum + middle[WRONG(2, 1)];
}
int main(void) {
    rows[one] = beyond[one] = spu_splats(2u);
    return total(rows + one)[0] != beyond[one][0];
}

//// bad-pointer: a store of 16 bytes is at offset -16 of the static `rows`
static vec_uint4 before[3], rows[3];
CALLED void spread(vec_uint4 *middle) {
    middle[1] = middle[0];
    middle[-WRONG(2, 1)] = middle[0];
}
int main(void) {
    rows[one] = before[one] = spu_splats(2u);
    spread(rows + one);
    return rows[0][0] != before[one][0];
}
