/* Bit-fields: values, promotions, and their big-endian places. */
#include "check.h"

struct flags { unsigned a : 3; int b : 5; _Bool c : 1; unsigned : 0; unsigned char d : 7, e : 2; };
struct wide { unsigned long long a : 1, b : 40; long long c : 23, d : 64; unsigned long long e : 32; };
struct __attribute__((packed)) tight { unsigned a : 5; long long b : 63; int c : 20; };

static struct flags flags = { 5, -3, 1, 100, 2 };
static struct tight tight = { 17, -0x123456789ABCDEF, -77777 };

int main(void) {
    EQ(2, sizeof(struct { int bits : 9 __attribute__((mode(HI))); }));
    struct flags *f = HIDE(&flags);
    TRUE(f->a == 5 && f->b == -3 && f->c && f->d == 100 && f->e == 2);
    EQ(8, sizeof flags);
    EQ(1, f->a = HIDE(9));
    EQ(-16, f->b = HIDE(16));
    EQ(15, --f->b);
    EQ(1, f->c = 4);
    EQ(7, f->a /= -1);
    EQ(7, f->a++);
    TRUE(f->a == 0 && f->a - 1 < 0 && (unsigned)f->a - 1 > 0 && f->b == 15 && f->d == 100);

    struct wide w = { .b = 0xFEDCBA9876, .c = -2, .d = -1 };
    w.a = HIDE(1);
    w.b += HIDE(1);
    TRUE(w.a == 1 && w.b == 0xFEDCBA9877 && w.c == -2 && w.d == -1 && w.e == 0);
    EQ(0xFFFFFFFF, w.e - 1);
    EQ(0xDCBA987700, w.b << 8);
    EQ(0x0123456789, -w.b);
    EQ(0x1FDB97530EE, w.b * 2LL);

    struct tight *t = HIDE(&tight);
    EQ(11, sizeof tight);
    TRUE(t->a == 17 && t->b == -0x123456789ABCDEF && t->c == -77777);
    t->b = HIDE(0x3FEDCBA987654321);
    t->c *= -2;
    TRUE(t->a == 17 && t->b == 0x3FEDCBA987654321 && t->c == 155554);

#ifdef __SPU__
    static const struct flags fixed = { 5, -3, 1, 100, 2 };
    EQ(0, memcmp(&fixed, "\xBD\x80\0\0\xC8\x80\0\0", 8));
    struct flags built = { HIDE(5), HIDE(-3), 1, 100, 2 };
    EQ(0, memcmp(&built, &fixed, 8));
    EQ(0, memcmp(&(struct tight){ 1, HIDE(1), -1 }, "\x08\0\0\0\0\0\0\0\x1F\xFF\xFF", 11));
#endif
}
