/* Checks of whole vectors. */
#include <spu_intrinsics.h>

#include "check.h"

__attribute__((noinline)) static void check_vector(vec_uint4 got, vec_uint4 wanted, const char *text, int line) {
    if (memcmp(&got, &wanted, 16))
        printf("line %d: %s is %08x %08x %08x %08x\n", line, text, got[0], got[1], got[2], got[3]);
}

/* `e` has this type and these elements. */
#define VECTOR(e, type, ...) \
    check_vector((vec_uint4)_Generic(e, type: e), (vec_uint4)(type){ __VA_ARGS__ }, #e, __LINE__)
