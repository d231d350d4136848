/* What every generated program starts with. */

int printf(const char *, ...);
void *memcpy(void *, const void *, __SIZE_TYPE__);
void *memset(void *, int, __SIZE_TYPE__);

typedef _Bool u1;
typedef signed char i8;
typedef char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

#define VECTOR __attribute__((vector_size(16)))
typedef i8 vi8 VECTOR;
typedef unsigned char vu8 VECTOR;
typedef i16 vi16 VECTOR;
typedef u16 vu16 VECTOR;
typedef i32 vi32 VECTOR;
typedef u32 vu32 VECTOR;
typedef i64 vi64 VECTOR;
typedef u64 vu64 VECTOR;

static u32 hash;

static __attribute__((noinline)) void mix(u64 value) {
    hash = (hash << 5 | hash >> 27) + (u32)value;
    hash ^= (hash >> 11) + (u32)(value >> 32);
}

static u64 bits_of(double x) {
    return (union { double value; u64 bits; }){x}.bits;
}

#define DIVISION(name, type, operator, is_signed) \
    static type name##_##type(type a, type b) { \
        return b == 0 || (is_signed && b == (type)-1) ? a : a operator b; \
    }
#define DIVISIONS(type, is_signed) DIVISION(div, type, /, is_signed) DIVISION(rem, type, %, is_signed)
DIVISIONS(i32, 1)
DIVISIONS(u32, 0)
DIVISIONS(i64, 1)
DIVISIONS(u64, 0)

/* Stored doubles stay far from overflow and from denormals, which the SPU reads as zero. */
static double tame(double x) {
    double size = x < 0 ? -x : x;
    return size > 1e12 ? x > 0 ? 1e12 / 7 : -3.0 : size < 1e-12 ? 0.1 : x;
}

static double clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

/* Stored floats are quarters under 256, so a * b + c is exact however it is rounded or fused. */
static float quarters(float x) {
    return (float)((i32)(x * 4) % 1024) * 0.25f;
}

/* The same with no branch and no division. */
#define EXACT(x) ((float)(i8)(i32)((x) * 4) * 0.25f)

/* The instance at an index, as FOR_EACH_INSTANCE finds it. */
#if defined __SPU_CC__ || defined __SPU_CLANG__
#define ELEMENT(pointers, i) __builtin_element(__builtin_instance(__builtin_common(pointers)[i]), i, 1)
#else
#define ELEMENT(pointers, i) pointers[i]
#endif

typedef struct {
    u32 words[5];
} wide;

static u64 sum_arguments(const char *kinds, ...) {
    __builtin_va_list list;
    __builtin_va_start(list, kinds);
    u64 sum = 0;
    for (; *kinds; kinds++) {
        sum *= 3;
        switch (*kinds) {
        case 'i': sum += __builtin_va_arg(list, u32); break;
        case 'l': sum += __builtin_va_arg(list, u64); break;
        case 'd': sum += bits_of(__builtin_va_arg(list, double)); break;
        case 'v': sum += __builtin_va_arg(list, vu32)[2]; break;
        case 's': sum += __builtin_va_arg(list, wide).words[4]; break;
        }
    }
    __builtin_va_end(list);
    return sum;
}
