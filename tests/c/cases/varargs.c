/* Unnamed arguments, in registers and on the stack. */
#include <stdarg.h>

#include "check.h"

struct triple { int a, b; double c; char pad[20]; };
typedef int words __attribute__((vector_size(16)));

static long long total(const char *kinds, va_list list) {
    long long sum = 0;
    for (; *kinds; kinds++) {
        switch (*kinds) {
        case 'i': sum += va_arg(list, int); break;
        case 'l': sum += va_arg(list, long long); break;
        case 'd': sum += va_arg(list, double) * 2; break;
        case 'p': sum += *va_arg(list, char *); break;
        case 'v': sum += va_arg(list, words)[3]; break;
        case 's': sum += va_arg(list, struct triple).c; break;
        }
    }
    return sum;
}

static long long twice(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    long long sum = total(kinds, list) + total(kinds, copy);
    va_end(copy);
    va_end(list);
    return sum;
}

#define TEN(x) x, x, x, x, x, x, x, x, x, x
#define SEVENTY(x) TEN(x), TEN(x), TEN(x), TEN(x), TEN(x), TEN(x), TEN(x)
#define SEVEN(text) text text text text text text text

int main(void) {
    struct triple t = { 1, 2, 1000 };
    EQ(2 * (-1 + (1LL << 40) + 3 + 'a'), twice("ildp", (signed char)-1, 1LL << 40, 1.5f, "a"));
    EQ(2 * 1004, twice("sv", t, (words){ 1, 2, 3, 4 }));
    /* The struct does not fit in the last register, so it and what follows go on the stack. */
    EQ(2 * 1075, twice(SEVEN("iiiiiiiiii") "si", SEVENTY(1), t, 5));
}
