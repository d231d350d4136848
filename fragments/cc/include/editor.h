/* Has clang, and the editors that are built on it, accept SPU C. It is for reading only: what follows
   declares the intrinsics that the SPU's compiler knows by itself. */
#define __SPU__ 1
#define __SPU_INLINE static __inline__ __attribute__((__always_inline__))
#define __vector __attribute__((__vector_size__(16)))
#define vector __vector
#define __builtin_shuffle(first, ...) ((void)(__VA_ARGS__), (first))
#define __SPU_GENERIC __attribute__((__overloadable__))

/* The SPU's `va_list` is two quadwords, and PowerPC's is not. */
typedef struct {
    _Alignas(16) void *__next;
    _Alignas(16) void *__skip;
} __spu_va_list;
#define __builtin_va_list __spu_va_list
#define __builtin_va_start(list, last) ((void)((list).__next = 0), (void)sizeof(last))
#define __builtin_va_arg(list, type) (*(__typeof__(type) *)(list).__next)
#define __builtin_va_copy(to, from) ((void)((to) = (from)))
#define __builtin_va_end(list) ((void)(list))

#include <vec_types.h>

__SPU_GENERIC vec_uchar16 spu_splats(char);
__SPU_GENERIC vec_int4 spu_splats(long);
__SPU_GENERIC vec_uint4 spu_splats(unsigned long);
