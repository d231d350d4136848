/* Structs, unions and enums: layout, members, and copies by value. */
#include "check.h"

#define OFFSET __builtin_offsetof

struct mixed { char c; long long l; short s; };
struct __attribute__((packed)) tight { char c; int i; short s[3]; double d; struct mixed m; };
struct spaced { char c; int i __attribute__((aligned(32))); _Alignas(8) char d; };
struct nested { int tag; union { float f; struct { short x, y; }; }; int tail[]; };
struct empty {};
struct small { char a, b, c; };
struct large { int v[400]; };
#pragma pack(push, 2)
struct halves { char c; int i; };
#pragma pack(pop)
struct restored { char c; int i; };

enum colour { RED, GREEN = 5, BLUE, LAST = BLUE * 2, };
enum negative { BELOW = -1 };
enum wide { WIDE = 1LL << 40 };
enum __attribute__((packed)) narrow { NARROW = 200 };

__attribute__((noinline)) static struct small rotate(struct small s) { return (struct small){ s.b, s.c, s.a }; }
__attribute__((noinline)) static struct large doubled(int first, struct large l, struct empty e, int last) {
    for (int i = 0; i < 400; i++)
        l.v[i] = l.v[i] * 2 + first + last;
    return l;
}

static void layout(void) {
#ifdef __SPU__
    EQ(24, sizeof(struct mixed));
    EQ(8, OFFSET(struct mixed, l));
    EQ(8, _Alignof(double));
    EQ(8, sizeof(long double));
    EQ(0x12, (union { int i; char c[4]; }){ 0x12345678 }.c[0]);
#endif
    EQ(11, OFFSET(struct tight, d));
    EQ(9, OFFSET(struct tight, s[2]));
    EQ(1, _Alignof(struct tight));
    EQ(40, OFFSET(struct spaced, d));
    EQ(64, sizeof(struct spaced));
    EQ(6, OFFSET(struct nested, y));
    EQ(8, sizeof(struct nested));
    EQ(0, sizeof(struct empty));
    EQ(6, sizeof(struct halves));
    EQ(8, sizeof(struct restored));
    _Static_assert((unsigned long)&((struct nested *)0)->tail[2] == 16, "the old offsetof is constant");
}

static void packed(void) {
    static struct tight all[4];
    for (int i = 0; i < HIDE(4); i++) {
        struct tight *t = &all[i];
        t->i = 0x01020304 * i;
        t->d = i + 0.5;
        t->m = (struct mixed){ 1, -i, 3 };
        for (int k = 0; k < HIDE(3); k++)
            t->s[k] = -k - i;
    }
    for (int i = 0; i < HIDE(4); i++) {
        struct mixed m = all[i].m;
        TRUE(all[i].i == 0x01020304 * i && all[i].d == i + 0.5 && all[i].s[HIDE(2)] == -2 - i);
        TRUE(m.l == -i && all[i].m.l == -i && m.s == 3);
    }
}

static void copies(void) {
    struct small a = { 1, 2, 3 }, b, c;
    c = b = rotate(a);
    EQ(231, c.a * 100 + c.b * 10 + c.c);
    EQ(3, rotate(rotate(a)).a);
    EQ(1, (HIDE(0) ? a : b).c);
    a = (struct small){ a.c, a.b, a.a };
    EQ(1, a.c);
    static struct large l;
    l.v[399] = 20;
    EQ(43, doubled(1, l, (struct empty){}, 2).v[399]);
    EQ(20, l.v[399]);
    struct nested n = { .x = 1, .y = 2 };
    EQ(3, n.x + (&n)->y);
    union either { int i; double d; };
    TRUE(((union either)2.5).d == 2.5);
}

static void enums(void) {
    EQ(12, LAST);
    TYPE(int, RED);
    TRUE((enum colour)-1 > 0 && (enum negative)-1 < 0);
    EQ(8, sizeof(enum wide));
    EQ(1LL << 40, WIDE);
    EQ(1, sizeof(enum narrow));
}

int main(void) {
    layout();
    packed();
    copies();
    enums();
}
