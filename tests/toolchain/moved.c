/* Runs a function where it was linked, and then in a copy of the whole program. */

#include <spu_intrinsics.h>
#include <stdio.h>
#include <string.h>

#define DISTANCE 0x20000

extern char __executable_start[], _end[];
static int counts[8];
static char greeting[] = "here";

static int twice(int n) { return 2 * n; }

__attribute__((noinline)) static int choose(int n) {
    switch (n) {
    case 0: return counts[1] += 3;
    case 1: return puts(greeting) < 0;
    case 2: return counts[n]++;
    case 3: return putchar('!');
    case 4: return counts[7] -= n;
    case 5: return counts[0] ^= 9;
    }
    return -1;
}

static void work(char *where) {
    int (*volatile function)(int) = twice;
    int total = 0;
    spu_idisable();
    for (volatile int n = 0; n < 7; n++)
        total += function(choose(n));
    printf(" %d %d\n", total, (char *)function > where && (char *)counts > where);
}

int main(void) {
    char *copy = __executable_start + DISTANCE;
    if (MOVES) {
        memcpy(copy, __executable_start, _end - __executable_start);
        /* The copy must use nothing of the original. */
        strcpy(greeting, "gone");
        memset(counts, 1, sizeof counts);
        *(int *)twice = *(int *)choose = 0;
        __builtin___clear_cache(0, 0);
        ((void (*)(char *))((char *)work + DISTANCE))(copy);
    } else {
        work(0);
    }
}
