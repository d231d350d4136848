/* Copying and filling by quadwords. None is touched unless it holds a byte of an argument, since a
   transfer may be in flight next door. */

#include <private/checks.h>
#include <spu_intrinsics.h>
#include <stdint.h>
#include <string.h>

typedef __vector unsigned char bytes;

static inline unsigned offset_of(const void *address) {
    return (uintptr_t)address & 15;
}

/* These move the quadword that holds a byte. */
static inline bytes load(const char *address) {
    return (bytes)si_lqd(si_from_ptr((void *)address), 0);
}

static inline __attribute__((always_inline)) void store(char *address, bytes value) {
    si_stqd((__vector signed char)value, si_from_ptr(address), 0);
}

/* Stores `count` bytes of `value`, which all lie in the quadword of `to`. */
static inline __attribute__((always_inline)) void store_part(char *to, bytes value, unsigned count) {
    bytes mask = spu_maskb((0xFFFF0000u >> count & 0xFFFF) >> offset_of(to));
    store(to, spu_sel(load(to), value, mask));
}

/* The shuffle that moves the bytes from `from` on, in two quadwords, to where they lie at `to`. */
static inline bytes realignment(const char *to, const char *from) {
    __vector unsigned in_order = {0x00010203, 0x04050607, 0x08090A0B, 0x0C0D0E0F};
    unsigned char distance = (offset_of(from) - offset_of(to)) & 31;
    return (bytes)spu_add(in_order, (__vector unsigned)spu_splats(distance));
}

static inline __attribute__((always_inline)) void copy_part(char *to, const char *from, unsigned count) {
    store_part(to, spu_shuffle(load(from), load(from + count - 1), realignment(to, from)), count);
}

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* It copies upwards and reads ahead of what it writes, which memmove relies on. */
static inline __attribute__((always_inline)) void copy_upwards(char *to, const char *from, size_t size) {
    size_t head = least(-offset_of(to) & 15, size);
    if (head > 0) {
        copy_part(to, from, head);
        to += head, from += head, size -= head;
    }
    bytes order = realignment(to, from);
    for (; size >= 64; to += 64, from += 64, size -= 64) {
        bytes a = load(from), b = load(from + 16), c = load(from + 32), d = load(from + 48);
        bytes e = load(from + 63);
        store(to, spu_shuffle(a, b, order));
        store(to + 16, spu_shuffle(b, c, order));
        store(to + 32, spu_shuffle(c, d, order));
        store(to + 48, spu_shuffle(d, e, order));
    }
    for (; size >= 16; to += 16, from += 16, size -= 16)
        store(to, spu_shuffle(load(from), load(from + 15), order));
    if (size > 0)
        copy_part(to, from, size);
}

__UNCHECKED void *memcpy(void *target, const void *source, size_t size) {
    __COPIES(target, source, size);
    copy_upwards(target, source, size);
    return target;
}

__UNCHECKED void *memmove(void *target, const void *source, size_t size) {
    __COPIES(target, source, size);
    char *to = target;
    const char *from = source;
    /* It does not call memcpy, whose checks would take these pointers on trust. */
    if ((uintptr_t)to - (uintptr_t)from >= size) {
        copy_upwards(to, from, size);
        return target;
    }
    while (size > 0) {
        size_t count = least(offset_of(to + size - 1) + 1, size);
        size -= count;
        copy_part(to + size, from + size, count);
    }
    return target;
}

__UNCHECKED void *memset(void *target, int value, size_t size) {
    __FILLS(target, size);
    char *to = target;
    bytes fill = spu_splats((unsigned char)value);
    size_t head = least(-offset_of(to) & 15, size);
    if (head > 0) {
        store_part(to, fill, head);
        to += head, size -= head;
    }
    for (; size >= 64; to += 64, size -= 64) {
        store(to, fill);
        store(to + 16, fill);
        store(to + 32, fill);
        store(to + 48, fill);
    }
    for (; size >= 16; to += 16, size -= 16)
        store(to, fill);
    if (size > 0)
        store_part(to, fill, size);
    return target;
}

/* A bit for each byte in which a and b are the same, with the first byte's at the top. */
static inline unsigned matches(bytes a, bytes b) {
    return spu_extract(spu_gather(spu_cmpeq(a, b)), 0) << 16;
}

/* `count` bytes, 1 to 16, moved to the start of a quadword. */
static inline bytes load_part(const char *from, unsigned count) {
    return spu_shuffle(load(from), load(from + count - 1), realignment(NULL, from));
}

int memcmp(const void *left, const void *right, size_t size) {
    const char *a = left, *b = right;
    while (size > 0) {
        size_t count = least(size, 16);
        size_t same = __builtin_clz(~matches(load_part(a, count), load_part(b, count)));
        if (same < count)
            return a[same] - b[same];
        a += count, b += count, size -= count;
    }
    return 0;
}

size_t strlen(const char *text) {
    bytes zeros = spu_splats((unsigned char)0);
    const char *at = text;
    unsigned found = matches(load(at), zeros) << offset_of(at);
    while (found == 0) {
        at += 16 - offset_of(at);
        found = matches(load(at), zeros);
    }
    return at - text + __builtin_clz(found);
}
