/* The cache behind `__ea` pointers: 16 sets of 4 lines. Lines move by atomic commands, which need no tag
   and let SPUs that write different bytes of one line keep each other's. */

#include <spu_mfcio.h>

#define LINE 128
#define SETS 16
#define WAYS 4
#define QUADS (LINE / 16)
#define LOCAL_STORE_SIZE 0x40000

int atexit(void (*)(void));
void *memcpy(void *, const void *, unsigned long);

/* Where `__ea` pointers see this local store. Main memory starts above it, so a plain pointer is one as it is. */
const unsigned long long __ea_local_store = 0;

typedef struct {
    vec_uchar16 bytes[QUADS];
} __attribute__((aligned(LINE))) Line;

typedef struct {
    unsigned address; /* Of the line's last byte, so that 0 is no line. */
    unsigned last_use;
    vec_ushort8 dirty; /* A bit for each byte. */
} Entry;

static Line lines[SETS * WAYS], merged;
static Entry entries[SETS * WAYS];
static unsigned uses;
static int flushes_at_exit;

static void get(Line *line, unsigned address) {
    mfc_getllar(line, address & -LINE, 0, 0);
    mfc_read_atomic_status();
}

static void write_back(unsigned index) {
    Entry *entry = &entries[index];
    if (!spu_extract(spu_orx((vec_uint4)entry->dirty), 0))
        return;
    do {
        get(&merged, entry->address);
        for (int i = 0; i < QUADS; i++)
            merged.bytes[i] = spu_sel(merged.bytes[i], lines[index].bytes[i], spu_maskb(entry->dirty[i]));
        mfc_putllc(&merged, entry->address & -LINE, 0, 0);
    } while (mfc_read_atomic_status() & MFC_PUTLLC_STATUS);
    entry->dirty = (vec_ushort8){0};
}

static void evict(unsigned index) {
    write_back(index);
    entries[index].address = entries[index].last_use = 0;
}

/* The entry that has an address, or else the one of its set that has gone unused for longest. */
static unsigned find(unsigned address) {
    unsigned first = address / LINE % SETS * WAYS, oldest = first;
    for (unsigned index = first; index < first + WAYS; index++) {
        if (entries[index].address == (address | (LINE - 1)))
            return index;
        if (entries[index].last_use < entries[oldest].last_use)
            oldest = index;
    }
    return oldest;
}

void __cache_flush(void) {
    for (unsigned index = 0; index < SETS * WAYS; index++)
        evict(index);
}

void __cache_evict(unsigned address) {
    unsigned index = find(address);
    if (entries[index].address == (address | (LINE - 1)))
        evict(index);
}

/* A later handler that uses the cache has this registered again. */
static void flush_at_exit(void) {
    flushes_at_exit = 0;
    __cache_flush();
}

/* Marks at most the rest of the line. */
void *__cache_fetch_dirty(unsigned address, int count) {
    if (address < LOCAL_STORE_SIZE)
        return (void *)address;
    unsigned index = find(address), start = address % LINE;
    Entry *entry = &entries[index];
    if (entry->address != (address | (LINE - 1))) {
        if (!flushes_at_exit)
            flushes_at_exit = !atexit(flush_at_exit);
        write_back(index);
        get(&lines[index], address);
        entry->address = address | (LINE - 1);
    }
    entry->last_use = ++uses;
    if (count > 0) {
        vec_uint4 ones = spu_splats(~0u);
        unsigned end = (unsigned)count < LINE - start ? start + count : LINE;
        vec_uint4 from_start = spu_srqw(spu_srqwbytebc(ones, start), start);
        vec_uint4 from_end = spu_srqw(spu_srqwbytebc(ones, end), end);
        entry->dirty |= (vec_ushort8)spu_andc(from_start, from_end);
    }
    return (char *)&lines[index] + start;
}

void *__cache_fetch(unsigned address) { return __cache_fetch_dirty(address, 0); }

void __cache_touch(unsigned address) { __cache_fetch(address); }

static unsigned within_line(unsigned address, unsigned size) {
    unsigned rest = LINE - address % LINE;
    return size < rest ? size : rest;
}

void __cache_read(char *to, unsigned from, unsigned size) {
    for (unsigned piece; size > 0; to += piece, from += piece, size -= piece) {
        piece = within_line(from, size);
        memcpy(to, __cache_fetch(from), piece);
    }
}

void __cache_write(unsigned to, const char *from, unsigned size) {
    for (unsigned piece; size > 0; to += piece, from += piece, size -= piece) {
        piece = within_line(to, size);
        memcpy(__cache_fetch_dirty(to, piece), from, piece);
    }
}
