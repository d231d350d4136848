/* A float product fuses with a sum, and so keeps its low bits, unless a pragma forbids it. */
#include "check.h"

static float by_default(float x) { return x * x - 1; }

static float off_inside(float x) {
#pragma STDC FP_CONTRACT OFF
    return x * x - 1;
}

static float after_that(float x) { return x * x - 1; }
#pragma STDC FP_CONTRACT OFF
static float off_outside(float x) { return x * x - 1; }
#pragma STDC FP_CONTRACT DEFAULT
static float on_again(float x) { return x * x - 1; }

int main(void) {
    float x = HIDE(1 + 0x1p-13f), fused = 0x1p-12f + 0x1p-26f;
    TRUE(by_default(x) == fused && after_that(x) == fused && on_again(x) == fused);
    TRUE(off_inside(x) == 0x1p-12f && off_outside(x) == 0x1p-12f);
}
