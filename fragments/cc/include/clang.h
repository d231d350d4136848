/* For Clang, what the SPU's own compiler knows by itself. A function whose name in assembly starts with
   `spu.` is not called: the front end for LLVM's IR makes instructions of it. */
#define __SPU_INLINE static __inline__ __attribute__((__always_inline__))

#ifdef __cplusplus
/* The library's headers are C. */
#define _Bool bool
#define _Alignas(bytes) __attribute__((__aligned__(bytes)))
#define __SPU_GENERIC
/* A scalar beside a vector matches exactly, so that the vector alone chooses among the overloads. */
#define __SPU_WITH_SCALAR template <class __Scalar, int = sizeof((int)*(__Scalar *)0)> __SPU_FORM
#define __SPU_SCALAR(type) __Scalar
#else
#define __SPU_GENERIC __attribute__((__overloadable__))
#define __SPU_WITH_SCALAR __SPU_FORM
#define __SPU_SCALAR(type) type
#endif
#define __SPU_FORM __SPU_INLINE __SPU_GENERIC __attribute__((__nodebug__))

/* The SPU's `va_list` is two quadwords, and PowerPC's is not. */
typedef struct __spu_va_list {
    void *__args __attribute__((__aligned__(16)));
    void *__skip __attribute__((__aligned__(16)));
} __spu_va_list;
void __spu_va_start(__spu_va_list *) __asm__("spu.va_start");
void *__spu_va_arg(__spu_va_list *, unsigned) __asm__("spu.va_arg");
#define __builtin_va_list __spu_va_list
#define __builtin_va_start(list, last) (__spu_va_start(&(list)), (void)sizeof(last))
#define __builtin_va_arg(list, ...) (*(__typeof__(__VA_ARGS__) *)__spu_va_arg(&(list), sizeof(__VA_ARGS__)))
#define __builtin_va_copy(to, from) ((void)((to) = (from)))
#define __builtin_va_end(list) ((void)(list))

/* What the memory checker and the optimiser are told. */
void __builtin_check(int, ...) __asm__("spu.check");
void *__spu_aligned(const volatile void *) __asm__("spu.aligned");
void *__spu_instance(const volatile void *, unsigned) __asm__("spu.instance");
void *__spu_element(const volatile void *, unsigned, unsigned, unsigned, int) __asm__("spu.element");
void *__spu_common(const volatile void *) __asm__("spu.common");
#define __SPU_LIKE(pointer) (__typeof__(1 ? (pointer) : 0))
#define __builtin_assume_aligned(pointer, align, ...) \
    ((align) >= 16 && sizeof #__VA_ARGS__ == 1 ? __spu_aligned(pointer) : (void *)(pointer))
#define __builtin_instance(pointer) (__SPU_LIKE(pointer) __spu_instance(pointer, sizeof *(pointer)))
#define __builtin_element(pointer, index, is_fetched) \
    (__SPU_LIKE(pointer) __spu_element(pointer, index, sizeof *(pointer), __alignof__(__typeof__(*(pointer))), is_fetched))
#define __builtin_common(pointer) (__SPU_LIKE(pointer) __spu_common(pointer))

/* Zones and counters. */
void __spu_zone(const char *, unsigned) __asm__("spu.zone");
#define __SPU_COUNTS(type, kind)                                                           \
    __SPU_GENERIC void __spu_count(const char *, unsigned, type) __asm__("spu.count" kind); \
    __SPU_GENERIC void __spu_plot(const char *, unsigned, type) __asm__("spu.plot" kind);
__SPU_COUNTS(int, "") __SPU_COUNTS(long, "") __SPU_COUNTS(long long, "") __SPU_COUNTS(float, "") __SPU_COUNTS(double, "")
__SPU_COUNTS(unsigned, ".unsigned") __SPU_COUNTS(unsigned long, ".unsigned") __SPU_COUNTS(unsigned long long, ".unsigned")
#define __builtin_zone(name) __spu_zone(name, sizeof(name) - 1)
#define __builtin_count(name, amount) __spu_count(name, sizeof(name) - 1, +(amount))
#define __builtin_plot(name, value) __spu_plot(name, sizeof(name) - 1, +(value))

/* The intrinsics. The rest are made from the compiler's own tables. */
/* Clang gives one answer for a whole `vector`, but one for each element of a `vector_size` type. */
#define __SPU_PLAIN(value) ((__typeof__(spu_extract(value, 0)) __attribute__((__vector_size__(16))))(value))
#define __SPU_COMPARE(a, op, b) __SPU_PLAIN(a) op __SPU_PLAIN(b)
#define __SPU_SPLATS(lane, type)                                       \
    __SPU_GENERIC __vector lane spu_splats(type) __asm__("spu.splat"); \
    __SPU_GENERIC __vector lane spu_promote(type, int) __asm__("spu.promote");
#ifdef __CHAR_UNSIGNED__
__SPU_SPLATS(unsigned char, char)
#else
__SPU_SPLATS(signed char, char)
#endif
__SPU_SPLATS(signed int, long) __SPU_SPLATS(unsigned int, unsigned long) __SPU_SPLATS(unsigned int, const volatile void *)
__vector signed char si_from_ptr(const volatile void *) __asm__("spu.move");
void *si_to_ptr(__vector signed char) __asm__("spu.move");
