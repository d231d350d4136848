/* Has clang, and the editors that are built on it, accept SPU C. It is for reading only. */
#define __SPU__ 1
#define __vector __attribute__((__vector_size__(16)))
#define vector __vector
#define __builtin_shuffle(first, ...) ((void)(__VA_ARGS__), (first))

#include <vec_types.h>

