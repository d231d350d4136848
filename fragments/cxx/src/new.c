/* C++'s `new` and `delete`, by their names in assembly. They are weak, so that a program that replaces
   the plain two has replaced the others. */

#include <stdlib.h>

#define REPLACEABLE __attribute__((weak))

_Noreturn void __spu_fail(const char *, ...);

static void *found(void *block, size_t size) {
    if (!block)
        __spu_fail("`new` finds no room for %lu bytes: the heap is full, or this is a fragment, which has none", size);
    return block;
}

/* One object, and an array. */
REPLACEABLE void *_Znwm(size_t size) { return found(malloc(size), size); }
REPLACEABLE void *_Znam(size_t size) { return _Znwm(size); }
REPLACEABLE void _ZdlPv(void *block) { free(block); }
REPLACEABLE void _ZdaPv(void *block) { _ZdlPv(block); }

/* With the size, and with `std::nothrow`. */
REPLACEABLE void _ZdlPvm(void *block) { _ZdlPv(block); }
REPLACEABLE void _ZdaPvm(void *block) { _ZdaPv(block); }
REPLACEABLE void *_ZnwmRKSt9nothrow_t(size_t size) { return malloc(size); }
REPLACEABLE void *_ZnamRKSt9nothrow_t(size_t size) { return malloc(size); }
REPLACEABLE void _ZdlPvRKSt9nothrow_t(void *block) { _ZdlPv(block); }
REPLACEABLE void _ZdaPvRKSt9nothrow_t(void *block) { _ZdaPv(block); }

/* For types that are aligned to more than a quadword. */
REPLACEABLE void *_ZnwmSt11align_val_t(size_t size, size_t align) { return found(memalign(align, size), size); }
REPLACEABLE void *_ZnamSt11align_val_t(size_t size, size_t align) { return _ZnwmSt11align_val_t(size, align); }
REPLACEABLE void *_ZnwmSt11align_val_tRKSt9nothrow_t(size_t size, size_t align) { return memalign(align, size); }
REPLACEABLE void *_ZnamSt11align_val_tRKSt9nothrow_t(size_t size, size_t align) { return memalign(align, size); }
REPLACEABLE void _ZdlPvSt11align_val_t(void *block, size_t align) { free(block); }
REPLACEABLE void _ZdaPvSt11align_val_t(void *block, size_t align) { _ZdlPvSt11align_val_t(block, align); }
REPLACEABLE void _ZdlPvmSt11align_val_t(void *block, size_t size, size_t align) { _ZdlPvSt11align_val_t(block, align); }
REPLACEABLE void _ZdaPvmSt11align_val_t(void *block, size_t size, size_t align) { _ZdaPvSt11align_val_t(block, align); }
