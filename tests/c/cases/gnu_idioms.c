/* What code that was written for GCC counts on, beyond the language. */
#include <math.h>
#include <string.h>

#include "vector.h"

static int table[4] = {5, 6, 7, 8};
static vec_uint4 places = {(unsigned)table, (unsigned)&table[2], 9};
static qword cast = (qword)(vec_uint4){1, (unsigned)&table[3]};
static const double root = 1 / sqrt(0.25);
static const float single_root = sqrtf(6.25f);
static const int length = strlen("four");

typedef float Double __attribute__((mode(DF)));
typedef union {
    qword whole;
    int words[4];
} Register;

static int aligned __attribute__((aligned(128)));
static int copied __attribute__((copy(aligned)));

int main(void) {
    TRUE(*(int *)places[0] == 5 && *(int *)places[1] == 7 && places[2] == 9 && places[3] == 0);
    EQ(8, *(int *)((vec_uint4)cast)[1]);
    TRUE(root == 2 && single_root == 2.5f && length == 4);
    TRUE(sizeof(Double) == 8 && __alignof__(copied) == 128);

    Register in = {.words = {1, 2, 3, 4}}, out;
    __asm__("a %0, %1, %1" : "=r"(out) : "r"(in));
    EQ(8, out.words[3]);
    int n = HIDE(40);
    __asm__("a%i1 %0, %0, %1\n\ta%i2 %0, %0, %2\n\trotmi %0, %0, %n3" : "+r"(n) : "rB"(3), "rB"(HIDE(5)), "i"(2));
    EQ(12, n);

    vec_uchar16 bytes = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    EQ(4, spu_rlqwbyte(bytes, &table[1])[0]);
}
