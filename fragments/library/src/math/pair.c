/* Arithmetic on pairs of doubles. The other functions work in it and round once, at the end. */

#include <private/libm.h>

pair __pair_add(pair a, pair b) {
    pair sum = exact_sum(a.hi, b.hi);
    return ordered_sum(sum.hi, sum.lo + (a.lo + b.lo));
}

pair __pair_multiply(pair a, pair b) {
    pair product = exact_product(a.hi, b.hi);
    return ordered_sum(product.hi, fma(a.hi, b.lo, fma(a.lo, b.hi, product.lo)));
}

pair __pair_divide(pair a, pair b) {
    double inverse = 1 / b.hi, first = a.hi * inverse;
    double rest = fma(-first, b.hi, a.hi) + fma(-first, b.lo, a.lo);
    return ordered_sum(first, rest * inverse);
}

pair __pair_sqrt(pair a) {
    double root = sqrt(a.hi);
    return root > 0 ? ordered_sum(root, (fma(-root, root, a.hi) + a.lo) / (2 * root)) : exactly(root);
}
