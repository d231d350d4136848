/* The arithmetic of GCC's -ftrapv, which aborts on overflow. */

#define CHECKED(name, type, operation)                   \
    type name(type a, type b) {                          \
        type result;                                     \
        if (__builtin_##operation##_overflow(a, b, &result)) \
            __builtin_abort();                           \
        return result;                                   \
    }
CHECKED(__addvsi3, int, add)
CHECKED(__subvsi3, int, sub)
CHECKED(__mulvsi3, int, mul)
CHECKED(__addvdi3, long long, add)
CHECKED(__subvdi3, long long, sub)
CHECKED(__mulvdi3, long long, mul)

int __negvsi2(int a) { return __subvsi3(0, a); }
int __absvsi2(int a) { return a < 0 ? __negvsi2(a) : a; }
long long __negvdi2(long long a) { return __subvdi3(0, a); }
long long __absvdi2(long long a) { return a < 0 ? __negvdi2(a) : a; }
