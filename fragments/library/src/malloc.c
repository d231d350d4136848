/* The heap: first fit from a list of free blocks in address order. */

#include <errno.h>
#include <private/checks.h>
#include <private/services.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LOCAL_STORE_SIZE 0x40000

/* The quadword before each block's bytes. */
typedef struct block {
    _Alignas(16) size_t size; /* with this header */
    struct block *next;       /* IN_USE, or the next free block */
} block;

#define IN_USE ((block *)0xA110CA7E)

static block *free_list;
static block *heap_end;

static __UNCHECKED block *after(block *it) {
    return (block *)((char *)it + it->size);
}

/* Cuts a block down to `size`, and gives the rest as a block of its own. */
static __UNCHECKED block *split(block *it, size_t size) {
    block *rest = (block *)((char *)it + size);
    *rest = (block){it->size - size, it->next};
    it->size = size;
    return rest;
}

static __UNCHECKED void merge_with_next(block *it) {
    if (after(it) == it->next)
        *it = (block){it->size + it->next->size, it->next->next};
}

static __UNCHECKED void release(block *it) {
    block *previous = NULL, **link = &free_list;
    while (*link && *link < it)
        previous = *link, link = &previous->next;
    it->next = *link;
    *link = it;
    merge_with_next(it);
    if (previous)
        merge_with_next(previous);
}

static size_t with_header(size_t bytes) {
    return ((bytes + 15) & ~(size_t)15) + sizeof(block);
}

static void *out_of_memory(void) {
    errno = ENOMEM;
    return NULL;
}

__UNCHECKED void *malloc(size_t bytes) {
    if (bytes > LOCAL_STORE_SIZE)
        return out_of_memory();
    size_t size = with_header(bytes);
    block **link = &free_list;
    while (*link && (*link)->size < size && after(*link) != heap_end)
        link = &(*link)->next;
    block *it = *link;
    if (!it || it->size < size) {
        /* A free block at the heap's end needs only to be made longer. */
        block *added = __spu_grow_heap(size - (it ? it->size : 0));
        if (!added)
            return out_of_memory();
        it = it ? it : added;
        *it = (block){size, NULL};
        heap_end = after(it);
    }
    *link = it->size > size ? split(it, size) : it->next;
    it->next = IN_USE;
    __ALLOCATES(it + 1, bytes, 0);
    return it + 1;
}

static __UNCHECKED block *header_of(void *bytes) {
    block *it = (block *)bytes - 1;
    if ((uintptr_t)bytes % 16 != 0 || it->next != IN_USE)
        __spu_fail("%p was freed already, was never allocated, or lies after an overrun", bytes);
    return it;
}

__UNCHECKED void free(void *bytes) {
    if (bytes) {
        release(header_of(bytes));
        __FREES(bytes);
    }
}

__UNCHECKED void *calloc(size_t count, size_t size) {
    if (size > 0 && count > LOCAL_STORE_SIZE / size)
        return out_of_memory();
    void *bytes = malloc(count * size);
    return bytes ? memset(bytes, 0, count * size) : NULL;
}

__UNCHECKED void *realloc(void *old, size_t bytes) {
    if (!old)
        return malloc(bytes);
    block *it = header_of(old);
    size_t held = it->size - sizeof(block);
    if (bytes <= held) {
        if (with_header(bytes) < it->size)
            release(split(it, with_header(bytes)));
        __ALLOCATES(old, bytes, held);
        return old;
    }
    void *moved = malloc(bytes);
    if (moved) {
        memcpy(moved, old, held);
        release(it);
        __FREES(old);
    }
    return moved;
}

__UNCHECKED int posix_memalign(void **result, size_t alignment, size_t bytes) {
    if (alignment == 0 || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    char *loose = bytes > LOCAL_STORE_SIZE ? NULL : malloc(bytes + alignment);
    if (!loose)
        return ENOMEM;
    size_t skipped = -(uintptr_t)loose & (alignment - 1);
    if (skipped > 0) {
        split(header_of(loose), skipped);
        free(loose);
    }
    *result = realloc(loose + skipped, bytes);
    __ALLOCATES(*result, bytes, 0);
    return 0;
}

__UNCHECKED void *aligned_alloc(size_t alignment, size_t bytes) {
    void *result = NULL;
    int error = posix_memalign(&result, alignment, bytes);
    if (error)
        errno = error;
    return result;
}

__UNCHECKED void *memalign(size_t alignment, size_t bytes) {
    return aligned_alloc(alignment, bytes);
}

/* The break lies in the last stretch that sbrk has had from the host. Once malloc has taken what follows
   that, a new stretch starts. */
__UNCHECKED void *sbrk(ptrdiff_t bytes) {
    static uintptr_t start, position, end;
    const uintptr_t top = (uintptr_t)__spu_grow_heap(0);
    if (top != end)
        start = position = end = top;
    if (!top || bytes < (ptrdiff_t)(start - position))
        return errno = ENOMEM, (void *)-1;
    if (bytes > (ptrdiff_t)(end - position)) {
        const size_t more = (bytes - (end - position) + 15) & -16u;
        if (!__spu_grow_heap(more))
            return errno = ENOMEM, (void *)-1;
        end += more;
        /* No free block can be made longer now. */
        heap_end = NULL;
    }
    position += bytes;
    return (void *)(position - bytes);
}

char *strndup(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

char *strdup(const char *text) {
    return strndup(text, SIZE_MAX);
}
