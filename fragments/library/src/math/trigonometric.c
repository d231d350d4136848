/* Sine, cosine and tangent. */

#include <private/libm.h>

/* What HALF_PI leaves out. */
#define HALF_PI_REST -0x1.f1976b7ed8fbcp-110
#define ONE_SIXTH ((pair){0x1.5555555555555p-3, 0x1.5555555555555p-57})
/* How many words of 2/pi a vast angle is multiplied by. */
#define WINDOW 6

/* 2/pi in binary, with the point after the first word. */
static const uint32_t two_over_pi[] = {
    0x00000000, 0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599, 0x3C439041, 0xFE5163AB,
    0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C, 0xFE1DEB1C, 0xB129A73E, 0xE88235F5,
    0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639, 0x835339F4, 0x9C845F8B, 0xBDF9283B, 0x1FF897FF,
    0xDE05980F, 0xEF2F118B, 0x5A0A6D1F, 0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D, 0x7527BAC7,
    0xEBE5F17B, 0x3D0739F7, 0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB,
};

/* The Taylor series of the sine from x^5 on, and of the cosine from x^4 on. */
static const double sine_terms[] = {
    1.0 / 120,        -1.0 / 5040,          1.0 / 362880,          -1.0 / 39916800,
    1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000,
};
static const double cosine_terms[] = {
    1.0 / 24,        -1.0 / 720,         1.0 / 40320,          -1.0 / 3628800,
    1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000, -1.0 / 6402373705728000,
};

/* Payne and Hanek's reduction: of 2/pi, only the bits count that give the last two whole bits of
   the product and its fraction. */
static __attribute__((noinline)) pair reduce_vast(double x, int *quadrant) {
    int exponent;
    uint64_t mantissa = unpack(x, &exponent), carry = 0;
    int first_bit = exponent - 52 + 30;
    uint32_t product[WINDOW];
    for (int i = WINDOW - 1; i >= 0; i--) {
        const uint32_t *words = two_over_pi + first_bit / 32 + i;
        uint64_t word = ((uint64_t)words[0] << 32 | words[1]) << first_bit % 32 >> 32;
        uint64_t low = word * (uint32_t)mantissa + (uint32_t)carry;
        product[i] = (uint32_t)low;
        carry = word * (mantissa >> 32) + (low >> 32) + (carry >> 32);
    }
    *quadrant = (int)((product[0] + (1u << 29)) >> 30);
    double weight = 0x1p-30;
    pair fraction = exactly(((int32_t)(product[0] << 2) >> 2) * weight);
    for (int i = 1; i < WINDOW; i++)
        fraction = add(fraction, exactly(product[i] * (weight *= 0x1p-32)));
    pair rest = multiply(fraction, HALF_PI);
    *quadrant = x < 0 ? -*quadrant : *quadrant;
    return x < 0 ? negated(rest) : rest;
}

/* Splits a finite x into *quadrant * pi/2 and a rest of at most about pi/4. */
static pair reduce(double x, int *quadrant) {
    if (exponent_of(x) >= 30)
        return reduce_vast(x, quadrant);
    double n = nearest(x * M_2_PI, quadrant);
    pair middle = exact_product(-n, HALF_PI.lo);
    middle.lo = fma(-n, HALF_PI_REST, middle.lo);
    return add(exactly(fma(-n, HALF_PI.hi, x)), middle);
}

/* sin(quadrant * pi/2 + r) */
static pair sine(pair r, int quadrant) {
    pair square = multiply(r, r), result;
    double z = square.hi;
    if (quadrant & 1) {
        double tail = z * z * polynomial(z, cosine_terms, COUNT(cosine_terms));
        result = add(ordered_sum(1, -0.5 * z), exactly(fma(-0.5, square.lo, tail)));
    } else {
        double tail = z * polynomial(z, sine_terms, COUNT(sine_terms));
        result = add(r, multiply(multiply(square, r), add(negated(ONE_SIXTH), exactly(tail))));
    }
    return quadrant & 2 ? negated(result) : result;
}

static double shifted_sine(double x, int quarter_turns) {
    if (exponent_of(x) == 1024)
        return NOT_A_NUMBER;
    int quadrant;
    pair r = reduce(x, &quadrant);
    return sine(r, quadrant + quarter_turns).hi;
}

double sin(double x) {
    return is_tiny(x) ? x : shifted_sine(x, 0);
}

double cos(double x) {
    return shifted_sine(x, 1);
}

double tan(double x) {
    if (is_tiny(x) || exponent_of(x) == 1024)
        return is_tiny(x) ? x : NOT_A_NUMBER;
    int quadrant;
    pair r = reduce(x, &quadrant);
    return divide(sine(r, quadrant), sine(r, quadrant + 1)).hi;
}

/* Plain doubles have bits enough for a float. */
static float shifted_sinef(float x, int quarter_turns) {
    int quadrant;
    double r = x;
    if (fabsf(x) < 0x1p30f) {
        double n = nearest(r * M_2_PI, &quadrant);
        r = fma(-n, HALF_PI.lo, fma(-n, HALF_PI.hi, r));
    } else if (exponent_of(r) == 1024) {
        return NAN;
    } else {
        r = reduce_vast(r, &quadrant).hi;
    }
    quadrant += quarter_turns;
    double z = r * r;
    float result = (float)(quadrant & 1 ? fma(fma(polynomial(z, cosine_terms, 4), z, -0.5), z, 1)
                                        : fma(fma(polynomial(z, sine_terms, 4), z, -1.0 / 6), z * r, r));
    return quadrant & 2 ? -result : result;
}

float sinf(float x) {
    return shifted_sinef(x, 0);
}

float cosf(float x) {
    return shifted_sinef(x, 1);
}

FLOAT_VERSION(tan)
