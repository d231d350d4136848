/* What Clang reads before every source, so that its PowerPC passes for an SPU. */
#pragma clang system_header

#if __clang_major__ < 14
#error "this Clang is too old: version 14 or later is needed"
#endif

#define __SPU__ 1
#define __SPU_CLANG__ 1
#define __EA32__ 1
#define __VECTOR_KEYWORD_SUPPORTED__ 1

