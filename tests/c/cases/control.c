/* Loops, switches, jumps and statement expressions. */
#include "check.h"

static int classify(long long n) {
    switch (n) {
        int skipped;
    case -1: return 1;
    case 2 ... 4: skipped = 2; return skipped;
    default: return 3;
    case 1000 ... 0x100000000: return 4;
    case 0x200000002: __attribute__((fallthrough));
    case 5: { case 6: return 5; }
    }
}

static int duff(int count) {
    int sum = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum++;
    case 3: sum++;
    case 2: sum++;
    case 1: sum++; } while (--rounds > 0);
    }
    return sum;
}

static int interpret(const unsigned char *code) {
    static const void *const handlers[] = { &&stop, &&add, &&twice };
    static const int offsets[] = { 0, &&add - &&stop };
    int value = 0;
    goto *(&&stop + offsets[1]);
add: value++;
    goto *handlers[*code++];
twice: value *= 2;
    goto *handlers[*code++];
stop: return value;
}

#define FIRST_SET(bits) ({ __label__ found; int i = 0; for (;; i++) if (bits >> i & 1) goto found; found: i; })

static int leaves_early(int n) {
    return 10 + ({ if (n) return 1; 2; });
}

int main(void) {
    EQ(12345, classify(-1) * 10000 + classify(3) * 1000 + classify(2LL << 32) * 100 + classify(1 << 30) * 10 + classify(6));
    EQ(5, classify(HIDE(0x200000002)));
    EQ(7, duff(HIDE(7)));
    EQ(7, interpret(HIDE((const unsigned char *)"\2\1\2\1")));
    EQ(7, FIRST_SET(8) + FIRST_SET(16));
    EQ(13, leaves_early(HIDE(1)) + leaves_early(HIDE(0)));

    int sum = 0;
    for (int i = 0, j = 10; i < j; i++, j--) {
        switch ((char)i) {
        case 1: continue;
        case 257: sum = -100;
        case 2: break;
        }
        int i = 100;
        sum += i;
    }
    EQ(400, sum);
    do if (++sum % 2) continue; else break; while (1);
    EQ(402, sum);
    goto inside;
    while (sum < 410) {
        sum += 4;
    inside:
        sum++;
    }
    EQ(413, sum);
    if (0) { dead: sum = 0; } else if (sum) goto dead;
    EQ(0, sum);
    if (sum) if (1) sum = 1; else sum = 2;
    EQ(0, sum);
    while (({ if (sum > 3) goto done; 1; })) sum++;
done:
    EQ(4, ({ sum;; }));
}
