/* Variable-length arrays and `alloca`. The loops would overflow the stack if arrays were not freed. */
#include "check.h"

static int trace(int n, int matrix[*][*]);
static int trace(int n, int matrix[n][n]) {
    int sum = sizeof *matrix;
    for (int i = 0; i < n; i++)
        sum += matrix[i][i];
    return sum;
}

void *alloca(__SIZE_TYPE__ size);

static int kept(int count) {
    int *blocks[3];
    for (int i = 0; i < 3; i++) {
        blocks[i] = alloca(count * sizeof(int));
        blocks[i][count - 1] = i + 1;
    }
    return blocks[0][count - 1] * 100 + blocks[1][count - 1] * 10 + blocks[2][count - 1];
}

static int freed(int size) {
    int rounds = 0;
    for (int i = 0; i < 100; i++) {
        volatile char a[size];
        a[size - 1] = 1;
        if (i % 2)
            continue;
        volatile char b[size];
        rounds += (b[0] = a[size - 1]) + ({ volatile char c[size]; c[1] = 0; });
    }
again:;
    volatile char d[size];
    if ((rounds += d[0] = 1) < 150)
        goto again;
    return rounds;
}

int main(void) {
    int n = HIDE(3);
    typedef int row[n++];
    row matrix[n - 1];
    n = 100;
    EQ(36, sizeof matrix);
    for (int i = 0; i < 9; i++)
        matrix[i / 3][i % 3] = i;
    EQ(12 + 12, trace(3, matrix));
    row *p = matrix;
    EQ(5, (*++p)[2]);
    EQ(2, &matrix[2] - matrix);
    EQ(12, sizeof *p++);
    EQ(6, **p);
    EQ(7, ((int (*)[n - 98])matrix)[3][1]);
    EQ(800, sizeof(int[2][n++]));
    EQ(101, n);
    EQ(123, kept(HIDE(50)));
    EQ(150, freed(HIDE(20000)));
}
