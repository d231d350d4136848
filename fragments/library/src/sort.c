/* Sorting and searching. A heap sort needs no stack, and no input makes it slow. */

#include <stdint.h>
#include <stdlib.h>

typedef int (*comparison)(const void *, const void *);

static void swap(char *a, char *b, size_t size) {
    if (((uintptr_t)a | (uintptr_t)b | size) % 4 == 0) {
        for (uint32_t *x = (uint32_t *)a, *y = (uint32_t *)b; size > 0; x++, y++, size -= 4) {
            uint32_t held = *x;
            *x = *y, *y = held;
        }
    }
    for (; size > 0; a++, b++, size--) {
        char held = *a;
        *a = *b, *b = held;
    }
}

/* Moves the item `parent` bytes into a heap of `end` bytes down to its place. */
static void sink(char *heap, size_t parent, size_t end, size_t size, comparison compare) {
    for (size_t child; (child = 2 * parent + size) < end; parent = child) {
        if (child + size < end && compare(heap + child, heap + child + size) < 0)
            child += size;
        if (compare(heap + parent, heap + child) >= 0)
            return;
        swap(heap + parent, heap + child, size);
    }
}

void qsort(void *items, size_t count, size_t size, comparison compare) {
    char *heap = items;
    for (size_t parent = count / 2 * size; parent > 0; parent -= size)
        sink(heap, parent - size, count * size, size, compare);
    for (size_t end = count * size; end > size; end -= size) {
        swap(heap, heap + end - size, size);
        sink(heap, 0, end - size, size, compare);
    }
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        char *item = (char *)items + middle * size;
        int order = compare(key, item);
        if (order == 0)
            return item;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
