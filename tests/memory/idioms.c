/* Each case is a right program after this prelude, and exits with 0. */
#include <alloca.h>
#include <setjmp.h>
#include <spu_mfcio.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline))
typedef unsigned long long ea_t;
/* A number that the optimiser does not know. */
static volatile int one = 1;

static void wait_for(unsigned tag) {
    mfc_write_tag_mask(1 << tag);
    mfc_read_tag_status_all();
}

//// a whole quadword around a scalar, loaded and stored again
CALLED static void set(int *at, int value) {
    qword *quad = (qword *)((uintptr_t)at & ~15);
    *quad = si_shufb(si_from_int(value), *quad, si_cwd(si_from_ptr(at), 0));
}
CALLED static int get(const int *at) {
    return si_to_int(si_rotqby(si_lqd(si_from_ptr((void *)at), 0), si_from_ptr((void *)at)));
}
int main(void) {
    int three[3], *heap = malloc(4);
    set(&three[2], 5);
    set(heap, 6);
    return get(&three[2]) + three[2] + get(heap) != 16;
}

//// an unaligned vector from two loads, of which the second is past the end
static unsigned char bytes[32] = {[16] = 7, [31] = 9};
CALLED static vec_uchar16 unaligned(const unsigned char *at) {
    const vec_uchar16 *quads = (const vec_uchar16 *)at;
    int shift = (uintptr_t)at & 15;
    return spu_or(spu_slqwbyte(quads[0], shift), spu_rlmaskqwbyte(quads[1], shift - 16));
}
int main(void) {
    vec_uchar16 last = unaligned(bytes + 16 * one);
    return last[0] + last[15] != 16;
}

//// a pipelined loop that loads one vector too many
CALLED static float total(const vec_float4 *rows, int count) {
    vec_float4 sum = spu_splats(0.0f), next = rows[0];
    for (int i = 0; i < count; i++) {
        vec_float4 present = next;
        next = rows[i + 1];
        sum += present;
    }
    return sum[0];
}
int main(void) {
    vec_float4 rows[3] = {{1}, {2}, {3}};
    return total(rows, 3 * one) != 6;
}

//// four at a time over five, with the spare lanes computed, put and never used
int main(ea_t spu, ea_t output) {
    float in[8] __attribute__((aligned(16))), out[8] __attribute__((aligned(16)));
    for (int i = 0; i < 5 * one; i++) in[i] = i;
    for (int i = 0; i < 2; i++) {
        vec_float4 x = ((vec_float4 *)in)[i];
        ((vec_float4 *)out)[i] = spu_sel(x * x, x, spu_cmpgt(x, spu_splats(3.0f)));
    }
    mfc_put(out, output, sizeof out, 0, 0, 0);
    wait_for(0);
    return out[3] + out[4] != 13;
}

//// a vector that is filled a lane at a time
int main(void) {
    vec_int4 a, b;
    for (int i = 0; i < 3 * one; i++) a = spu_insert(i, a, i);
    b[0] = b[2] = 4;
    return spu_extract(a + b, 2) != 6;
}

//// padding, copied in five ways and put
struct loose { char tag; int value; char mark; double weight; } __attribute__((aligned(32)));
CALLED static struct loose pass(struct loose it) { return it; }
int main(ea_t spu, ea_t output) {
    struct loose a, copies[5];
    a.tag = a.mark = 1, a.value = 2, a.weight = 3;
    copies[0] = a;
    copies[1] = pass(a);
    memcpy(&copies[2], &a, sizeof a * one);
    for (unsigned i = 0; i < sizeof a; i++) ((char *)&copies[3])[i] = ((char *)&a)[i];
    for (unsigned i = 0; i < sizeof a / 4; i++) ((int *)&copies[4])[i] = ((int *)&a)[i];
    mfc_put(copies, output, sizeof copies, 0, 0, 0);
    wait_for(0);
    int sum = 0;
    for (int i = 0; i < 5; i++) sum += copies[i].tag + copies[i].value + copies[i].mark + copies[i].weight;
    return sum != 35;
}

//// a buffer that is put while only its start is filled
int main(ea_t spu, ea_t output) {
    int *buffer = memalign(128, 256);
    buffer[0] = 1;
    mfc_put(buffer, output, 256, 0, 0, 0);
    wait_for(0);
}

//// double buffers, swapped by index, by pointer, by xor and by difference
static int left[32] __attribute__((aligned(128))), right[32] __attribute__((aligned(128)));
int main(ea_t spu, ea_t input) {
    int both[2][32] __attribute__((aligned(128))), *now = left, *next = right, *toggled = left, *moved = left;
    uintptr_t step = (uintptr_t)right - (uintptr_t)left;
    int sum = 0;
    for (int i = 0; i < 5 * one; i++) {
        mfc_get(both[i & 1], input, 128, 0, 0, 0);
        mfc_get(now, input, 128, 0, 0, 0);
        wait_for(0);
        sum += both[i & 1][31] + now[31] + toggled[i] + moved[i + 4];
        int *was = now;
        now = next, next = was;
        toggled = (int *)((uintptr_t)toggled ^ (uintptr_t)left ^ (uintptr_t)right);
        moved = (int *)((uintptr_t)moved + step), step = -step;
    }
    return sum;
}

//// a struct found from its member
struct link { struct link *next; };
struct item { int weight; char name[20]; struct link link; };
CALLED static int weigh(struct link *at) {
    int sum = 0;
    for (; at; at = at->next) sum += ((struct item *)((char *)at - offsetof(struct item, link)))->weight;
    return sum;
}
int main(void) {
    static struct item first = {1};
    struct item second = {2, "", {&first.link}}, *third = malloc(sizeof *third);
    third->weight = 4, third->link.next = &second.link;
    return weigh(&third->link) != 7;
}

//// an end pointer that is also the start of the next object
static int low[4] = {1, 2, 3, 4}, high[4] = {5, 6, 7, 8};
struct range { int *start, *end; };
CALLED static int backwards(const struct range *range) {
    int sum = 0;
    for (int *at = range->end; at != range->start;) sum += *--at;
    return sum + range->end[-1];
}
int main(void) {
    int a[4] = {1, 1, 1, 1}, b[4] = {2, 2, 2, 2};
    struct range ranges[] = {{low, low + 4}, {high, high + 4}, {a, a + 4}, {b, b + 4}};
    int sum = 0;
    for (int i = 0; i < 4 * one; i++) sum += backwards(&ranges[i]);
    return sum != 14 + 34 + 5 + 10;
}

//// an array that is counted from 1, also through a struct
static float before[16], samples[4] = {1, 2, 3, 4};
struct vector { float *at; int count; };
CALLED static float last(const float *at, int count) { return at[count]; }
CALLED static float first(const struct vector *it) { return it->at[1]; }
int main(void) {
    float *heap = malloc(16), *from_one = heap - 1;
    from_one[1] = before[one]++ + 5;
    struct vector vectors[] = {{samples - 1, 4}, {from_one, 4}};
    return last(samples - 1, 4 * one) + first(&vectors[one - 1]) + first(&vectors[one]) != 10;
}

//// an arena, aligned by hand
static char arena[1000];
CALLED static void *take(unsigned size) {
    static uintptr_t next;
    next = ((next ? next : (uintptr_t)arena) + 127 & ~127) + size;
    return (void *)(next - size);
}
int main(void) {
    char raw[200], *aligned = (char *)((uintptr_t)raw + 127 & ~127);
    int *a = take(40), *b = take(400);
    aligned[70] = a[9] = b[99] = 1;
    return aligned[70] + a[9] + b[99] != 3;
}

//// free local store, by its address and after the image
extern char _end[], __bss_start[];
static int zeros[2][8];
int main(void) {
    *(volatile int *)0x30000 = 4;
    _end[100] = 1;
    int sum = zeros[one][one]++;
    for (char *at = __bss_start; at < _end; at++) sum += *at;
    return *(volatile int *)0x30000 + _end[100] + sum != 6;
}

//// variables that are set and used under the same condition
CALLED static int pick(int wanted, int count) {
    int best, best_cost, found = 0, unused;
    for (int i = 0; i < count; i++)
        if (i % 3 == wanted && (!found || i * 7 % 5 < best_cost))
            best = i, best_cost = i * 7 % 5, found = 1;
    int copy = unused;
    (void)copy;
    return found ? best : -1;
}
int main(void) {
    return pick(one, 9) != 1 || pick(5, 9 * one) != -1;
}

//// bit-fields and flags that are set one at a time
int main(void) {
    struct { unsigned kind : 3, level : 7, rest : 22; } packed[2];
    unsigned mask[2];
    packed[one].level = 70, packed[one].kind = 5;
    mask[one] |= 8, mask[one] &= ~3;
    return packed[one].level + packed[one].kind + (mask[one] & 11) != 83;
}

//// strings in buffers that are longer than they are
int main(void) {
    char text[100], copy[100];
    strcpy(text, "tide");
    strcat(text, one ? "s" : "");
    snprintf(copy, sizeof copy, "%s %.2s", text, (char[2]){'i', 'n'});
    char *again = strdup(copy);
    return strlen(again) != 8 || memcmp(again, "tides in", 8) || !strchr(copy, ' ') || strcmp(text, "tides");
}

//// a function whose missing result nobody uses
CALLED static int old_style(int *to) { if (one > 1) return 1; *to = 3; }
int main(void) {
    int value;
    old_style(&value);
    return value != 3;
}

//// jumps into scopes, and out of frames
static jmp_buf back;
CALLED static void deep(int *outer, int depth) {
    int mine[5] = {depth};
    if (depth == 3) longjmp(back, 1);
    deep(mine, depth + outer[0] - outer[0] + 1);
    outer[1] = mine[0];
}
CALLED static int rounds(int *total) {
    for (int i = 0; i < 4; i++) {
        if (i & 1) goto inside;
        {
            int scratch[3];
        inside:
            scratch[i % 3] = i;
            *total += scratch[i % 3];
        }
        switch (i) { int early[2]; case 1: case 2: early[i - 1] = i; *total += early[i - 1]; }
    }
    int start[2] = {0};
    if (!setjmp(back)) deep(start, 0);
    return *total;
}
int main(void) {
    int total = 0, *kept = &total;
    return rounds(kept) + *kept != 18;
}

//// unnamed arguments and stack blocks, where other locals have been
CALLED static int litter(void) { volatile int old[300]; old[one] = 1; return old[one]; }
CALLED static int sum(int count, ...) {
    va_list list;
    va_start(list, count);
    int total = 0, *copies = alloca(count * 4);
    for (int i = 0; i < count; i++) copies[i] = *va_arg(list, int *);
    while (count--) total += copies[count];
    return total;
}
int main(void) {
    int a = litter(), b = 2;
    return sum(2, &a, &b) != 3;
}

//// a frame of assembly, where other locals have been
CALLED static int litter(void) { volatile int old[30]; old[one] = 1; return old[one]; }
int with_frame(void);
void fill(int *four) { four[3] = 9; }
__asm__(".global with_frame\nwith_frame: stqd $0, 16($1); stqd $1, -96($1); ai $1, $1, -96\n"
        "ai $3, $1, 48; brsl $0, fill; lqd $3, 48($1); rotqbyi $3, $3, 12\n"
        "ai $1, $1, 96; lqd $0, 16($1); bi $0");
int main(void) {
    return litter() + with_frame() != 10;
}

//// a function that asks not to be checked
static int table[4], following[4];
__attribute__((no_sanitize("address"))) static int peek(int index) { return table[index]; }
int main(void) {
    following[one] = table[one] = 0;
    return peek(4 * one) & 0;
}

//// a pointer to an array that counts from 1, alone in a struct
static float lower[4], upper[4];
static struct view { float *from_one; } view;
CALLED float last_of(struct view *it, int count) { return it->from_one[count]; }
int main(void) {
    lower[0] = 1;
    view.from_one = upper - 1;
    return last_of(&view, 4 * one) != 0;
}

//// a pointer that follows its block through realloc
int main(void) {
    char *old = malloc(4), *end = old + 4, *neighbour = malloc(8), *moved = realloc(old, 64);
    end += moved - old;
    *end = 1;
    return moved[4] != 1 || !neighbour;
}

//// an unaligned vector's store, at the very end of its array
static unsigned char text[48] __attribute__((aligned(16)));
static void store(unsigned char *to, vec_uchar16 value) {
    int shift = (unsigned)to & 15;
    vec_uchar16 *both = (vec_uchar16 *)to, first = both[0], second = both[1];
    vec_uchar16 mask = spu_rlmaskqwbyte(spu_splats((unsigned char)255), -shift);
    value = spu_rlqwbyte(value, -shift);
    both[0] = spu_sel(first, value, mask);
    both[1] = spu_sel(value, second, mask);
}
int main(void) {
    store(text + 32 * one, spu_splats((unsigned char)7));
    return text[47] != 7;
}

//// a pointer into a struct that is passed on the stack, where other locals have been
struct level { int tiles[320]; };
static struct level level;
CALLED static int litter(void) { volatile int first[3], second[400]; first[one] = second[one] = 1; return first[one]; }
CALLED int count(struct level copy) {
    int *volatile tile = copy.tiles, sum = 0;
    for (int i = 0; i < 320; i++) sum += tile[i];
    return sum;
}
CALLED static int pass(void) { return count(level); }
int main(void) {
    return litter() + pass() != 1;
}

//// static pointers that start outside their arrays
static float first[4], second[4], third[4];
float *from_one = second - 1;
struct { int count; float *from_minus_eight; } view = { 4, second + 8 };
int main(void) {
    first[one] = third[one] = 1;
    from_one[one] = 2;
    view.from_minus_eight[-8 + one] = 3;
    return second[0] + second[1] != 5;
}

//// double buffers that are swapped by their difference
static int front[8], back[8];
int main(void) {
    int *buffer = front, distance = (char *)back - (char *)front;
    for (int i = 0; i < 3 + one; i++, distance = -distance) {
        back[3] = 0;
        buffer[i] = 1;
        if (back[3] != (i == 3)) return 1;
        buffer = (int *)((char *)buffer + distance);
    }
    return front[2] != 1;
}

//// a local and a block of the heap, whose difference is taken as integers
CALLED int *other(int *here, int *from, int *to) { return (int *)((char *)here + ((uintptr_t)to - (uintptr_t)from)); }
int main(void) {
    int local[4], *block = malloc(16);
    *other(local + one, local, block) = 5;
    *other(block + one, block, local) = 6;
    return block[1] + local[1] != 11;
}

//// a pointer that is written only if the loop will use it
static int from[40], to[40];
CALLED int copy(int wanted, int *in, int *out, int n) {
    int *spare, sum = 0;
    if (wanted) spare = out;
    for (int i = 0; i < n; i++) {
        sum += in[i];
        if (wanted) spare[i] = in[i];
    }
    return sum;
}
int main(void) { return copy(one - 1, from + one, to + one, 30 * one) + copy(one, from, to + one, 30 * one); }

//// a search that ends before what is unwritten, and a limit beyond the array
static int ids[22];
int main(void) {
    int known[22], at = 0, n = 1000 * one;
    for (int i = 0; i < 10 * one; i++) known[i] = i;
    for (int i = 0; i < 22; i++) ids[i] = known[i];
    for (; at < 22; at++) if (ids[at] == 9 * one) break;
    for (int i = 0, wanted = 8 * one; i < n; i++) if (ids[i] == wanted) return at + i != 17;
    return 1;
}

//// a copy in lanes of what is partly unwritten
CALLED void copy(short *to, const short *from, int n) { for (int i = 0; i < n; i++) to[i] = from[i]; }
int main(void) {
    short some[40], again[40];
    some[one * 17] = 4;
    copy(again, some, 40 * one);
    return again[17] != 4;
}

//// an index that is written only if it will be used
static const int prices[256] = { 1, 2, 3 };
CALLED int total(const unsigned char *kinds, unsigned present) {
    int sum = 0;
    for (int i = 0; i < 20; i++) {
        unsigned char kind = kinds[i];
        if (present >> i & 1) sum += prices[kind];
    }
    return sum;
}
int main(void) {
    unsigned char kinds[20];
    kinds[one] = 2;
    return total(kinds, 2 * one) != 3;
}

//// a loop that never reaches the element after a small array
static long long wide[1] = { 5 }, total[1];
CALLED long long sum(int rounds, int count) {
    long long all = 0;
    for (int round = 0; round < rounds; round++) {
        if (count > 1) all += wide[1], total[1] += round;
        all += wide[0] * round;
    }
    wide[0] = all;
    return all + total[0];
}
int main(void) { return sum(3 * one, one) != 15; }
