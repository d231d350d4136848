/* Assertions. One that fails stops the SPU with a fault. This header may be included again. */

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
_Noreturn void __spu_fail(const char *, ...);
#define assert(...) ((__VA_ARGS__) ? (void)0 : __spu_fail("assertion failed: %s", #__VA_ARGS__))
#endif

#if !defined static_assert && !defined __cplusplus
#define static_assert _Static_assert
#endif
