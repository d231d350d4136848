/* The optimiser takes none of the freedoms that -fwrapv and -fno-strict-aliasing withdraw, which is why
   `spu cc` can accept those flags and change nothing. */
#include <limits.h>

#include "check.h"

#define APART __attribute__((noinline))

APART int grows(int x) { return x + 1 > x; }
APART int halved(int x) { return x * 2 / 2; }
APART int differs_by_less(int a, int b) { return a - b < 0; }
APART int magnitude_is_negative(int x) { return (x < 0 ? -x : x) < 0; }
APART long long widened(int x) { return (long long)(x + 1); }

APART int steps_to_wrap(int from) {
    int steps = 0;
    for (int i = from; i > 0; i++)
        steps++;
    return steps;
}

APART int sum_across_the_wrap(int from, int count) {
    int sum = 0;
    for (int i = from; i != from + count; i++)
        sum += i < 0;
    return sum;
}

APART void fill_below(int *out, int from, int count) {
    for (int i = from; i < from + count; i++)
        out[i - from] = 1;
}

APART int punned(int *word, float *number) {
    *word = 1;
    *number = 2;
    return *word;
}

APART void punned_loop(float *to, const int *from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = from[i] >> 23;
}

int main(void) {
    EQ(0, grows(HIDE(INT_MAX)));
    EQ(-1, halved(HIDE(INT_MAX)));
    EQ(0, differs_by_less(HIDE(INT_MIN), HIDE(1)));
    EQ(1, magnitude_is_negative(HIDE(INT_MIN)));
    TRUE(widened(HIDE(INT_MAX)) == INT_MIN);
    EQ(21, steps_to_wrap(HIDE(INT_MAX - 20)));
    EQ(19, sum_across_the_wrap(HIDE(INT_MAX - 20), HIDE(40)));

    static int words[41];
    fill_below(HIDE(&words[0]), HIDE(INT_MAX - 20), HIDE(40));
    EQ(0, words[0]);
    EQ(0x40000000, punned(HIDE(&words[0]), HIDE((float *)words)));
    /* Each element is made from the one before: 2.0f gives 128.0f, and from there on all are 134.0f. */
    punned_loop(HIDE((float *)words + 1), HIDE(&words[0]), HIDE(40));
    EQ(0x43000000, words[1]);
    EQ(0x43060000, words[2]);
    EQ(0x43060000, words[40]);
}
