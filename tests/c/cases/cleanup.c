#include "check.h"

static char trail[32];
static int length;

static void note(char *letter) { trail[length++] = *letter; trail[length] = 0; *letter = '?'; }
#define NOTED(name, letter) char name __attribute__((cleanup(note))) = letter
#define TRAIL(wanted, ...) (length = 0, __VA_ARGS__, TEXT(wanted, trail))

static void falls_off(void) {
    NOTED(a, 'a');
    { NOTED(b, 'b'); NOTED(c, 'c'); }
    NOTED(d, 'd');
}

static void loops(int n) {
    for (NOTED(i, '0'); i < '4'; i++) {
        int room[n];
        NOTED(turn, i - '0' + 'a');
        room[0] = i;
        if (room[0] == '0')
            continue;
        if (i == '2')
            break;
        NOTED(late, 'x');
    }
}

static char jumps(int early) {
    NOTED(a, 'a');
again:;
    NOTED(b, 'b');
    if (early-- > 0) {
        NOTED(c, 'c');
        goto again;
    }
    return a;
}

struct pair { int x, y; };
static void wipe(struct pair *pair) { pair->x = pair->y = 0; }
static struct pair made(void) {
    __attribute__((cleanup(wipe))) struct pair pair = {3, 4};
    return pair;
}

typedef union { int *number; const char *text; } either __attribute__((transparent_union));
__attribute__((noinline)) static const void *unwrapped(either it) { return it.text; }

int main(void) {
    TRAIL("cbda", falls_off());
    TRAIL("axbc2", loops(HIDE(3)));
    TRAIL("cbba", EQ('a', jumps(1)));
    TRAIL("v", EQ('v', ({ NOTED(v, 'v'); v; })));
    EQ(7, made().x + made().y);
    TRUE(unwrapped(&length) == &length && unwrapped(trail) == trail && !unwrapped(0));
}
