#include "check.h"
#include <complex.h>
#include <stdarg.h>

#define IS(re, im, ...) ({ double complex z_ = (__VA_ARGS__); TRUE(creal(z_) == (re) && cimag(z_) == (im)); })

static const double complex constant = (1 + 2 * I) * (3 - I) / 2;
static float complex table[] = {1, 2.5fi, {3 + I}, -(1 - I)};
static struct { char c; _Complex float f; __complex__ double d; } mixed = {1, 2, 3.0i * 0 + 4};
static int calls;

__attribute__((noinline)) static float complex next(void) { return ++calls + I; }

__attribute__((noinline)) static double complex sum(int count, ...) {
    va_list list;
    va_start(list, count);
    double complex total = 0;
    while (count-- > 0)
        total += va_arg(list, double complex);
    return total;
}

int main(void) {
    EQ(8, sizeof(float complex));
    EQ(16, sizeof(_Complex));
    EQ(4, _Alignof(float complex));
    IS(2.5, 2.5, constant);
    IS(0, 2.5, table[1]);
    IS(3, 1, table[2]);
    IS(-1, 1, table[3]);
    IS(6, 0, mixed.f + mixed.d);

    float complex a = HIDE(1.0f) + HIDE(2.0f) * I;
    double complex b = CMPLX(HIDE(3), HIDE(-4));
    TYPE(float complex, a * 2);
    TYPE(double complex, a * 2.0);
    TYPE(double complex, calls ? a : b);
    TYPE(float, __imag__ a);
    IS(4, -2, a + b);
    IS(0, -2, 1 - a);
    IS(11, 2, a * b);
    IS(1, 2, a * b / b);
    IS(5, -10, 25 / a);
    IS(0.5, 1, a / 2);
    IS(-3, 4, -b);
    IS(3, 4, ~b);
    IS(1, -2, conjf(a));
    IS(7, 0, calls ? a : 7);
    TRUE(cabs(b) == 5 && carg(I) == M_PI_2 && cabs(cexp(I * M_PI) + 1) < 1e-15);
    TRUE(a != b && a == 1 + 2 * I && a != 1 && a && !!I && !(a - a) && (_Bool)(0 + I));
    EQ(3, (int)b);

    a *= a;
    IS(-3, 4, a);
    __real__ a = 8, __imag__ a += 1;
    IS(8, 5, a);
    b = b * I + b;
    IS(7, -1, b);
    double real = 2;
    real *= a;
    TRUE(real == 16 && __imag__ real == 0);

    IS(2, 2, next() * 2);
    table[calls++] -= next() * 0;
    EQ(3, calls);
    IS(9, 0, sum(2, b, 2.0 + I));
    for (int i = 0; i < 4; i++)
        b = i % 2 ? b * I : conj(b);
    IS(7, -1, b);
}
