/* The square root, correctly rounded. */

#include <private/libm.h>

/* For x from 1 to 4. Each of Goldschmidt's steps doubles the 12 good bits of the estimate. */
static double reduced_root(double x) {
    double inverse = spu_extract(spu_rsqrte(spu_promote((float)x, 0)), 0);
    double root = x * inverse, half_inverse = 0.5 * inverse;
    for (int step = 0; step < 2; step++) {
        double error = fma(-root, half_inverse, 0.5);
        root = fma(root, error, root);
        half_inverse = fma(half_inverse, error, half_inverse);
    }
    root = fma(fma(-root, root, x), half_inverse, root);
    /* Tuckerman's test: the nearest double has root * below < x <= root * above. */
    double below = root - 0x1p-52, above = root + 0x1p-52;
    return fma(root, above, -x) < 0 ? above : fma(root, below, -x) >= 0 ? below : root;
}

double sqrt(double x) {
    if (is_zero(x) || to_bits(x) == INFINITY_BITS)
        return x;
    if (to_bits(x) > INFINITY_BITS)
        return NOT_A_NUMBER;
    int exponent;
    double mantissa = mantissa_of(x, &exponent);
    return reduced_root(exponent & 1 ? 2 * mantissa : mantissa) * power_of_two(exponent >> 1);
}
