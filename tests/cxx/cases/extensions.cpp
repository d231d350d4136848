// What little C++ uses, and still must get right.
#include <csetjmp>
#include <cstdarg>

#define CACHE_NAME numbers
#define CACHED_TYPE int
#define CACHE_TYPE 1
#include <cache-api.h>

#include "check.h"

struct Varying {
    virtual int second(int count, ...) {
        va_list list;
        va_start(list, count);
        return va_arg(list, int);
    }
};
struct First { virtual void nothing() {} };
struct Second { virtual Second *self() { return this; } int value = 1; };
struct Covariant : First, Second { Covariant *self() override { return this; } };

static int jump(int index) {
    static void *const labels[] = {&&ten, &&twenty};
    goto *labels[index];
ten:
    return 10;
twenty:
    return 20;
}

static float unfused(float a, float b, float c) {
#pragma STDC FP_CONTRACT OFF
    return a * b + c;
}

static jmp_buf back;
static thread_local int own = 3;
static volatile int one = 1;

int main(unsigned long long, unsigned long long input) {
    EQ(42, Varying().second(1, 42));
    Covariant both;
    Second *volatile second = &both;
    EQ(1, second->self()->value);
    EQ(20, jump(one));
    EQ(4, ++own);
    float third = one / 3.0f;
    TRUE(unfused(third, 3, -1) == -0x1p-24f && unfused(third, third, -(third * third)) == 0);

    volatile int rounds = 0;
    if (setjmp(back) < 3)
        longjmp(back, rounds = rounds + 1);
    EQ(3, rounds);

    int sized[one + 4];
    for (int i = 0; i < 5; i++)
        sized[i] = i;
    EQ(4, sized[one + 3]);
    EQ(0x6DB6DB6DB, ((__int128)one << 100) * 3 / 7 >> 64);
    int shared = one;
    EQ(1, __atomic_fetch_add(&shared, 2, __ATOMIC_SEQ_CST));
    TRUE(__sync_bool_compare_and_swap(&shared, 3, 9) && shared == 9);

    cache_wr(numbers, input + 4, 7);
    EQ(7, cache_rd(numbers, input + 4));
}
