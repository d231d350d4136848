/* Scopes, linkage, typedefs, attributes and the older forms of declaration. */
#include "check.h"

typedef int number, *pointer, vector3[3], function(void);
typedef int number;
static int shadowed = 1;
extern int shadowed;
int tentative, tentative;
_Thread_local int own = 4;
_Alignas(128) char line[1];
typedef unsigned byte __attribute__((mode(QI)));

static function seven;
static int seven(void) { return 7; }
static int next(void) { static int count = 10; return count++; }
static int old(a, b, c) char a; float c; int *b; { return a + *b + c; }
inline int only_inline(int x) { return x + 1; }
inline int also_external(int x) { return x + 2; }
extern int also_external(int);
int eight(void) { return 8; }
int octet(void) __attribute__((alias("eight")));
int renamed(void) __asm__("eight");
extern int absent __attribute__((weak));
static int tagged(enum { ONE = 1 } n) { return n + ONE; }

static void scopes(void) {
    int shadowed = 2;
    {
        extern int tentative;
        number number = shadowed + tentative;
        EQ(2, number);
        enum { shadowed = 3 };
        EQ(3, shadowed);
    }
    struct s { int a; } outer = { 1 };
    {
        struct s;
        struct t { struct s *p; } t;
        struct s { char a, b; } inner = { 2, 3 };
        t.p = &inner;
        EQ(4, t.p->b + outer.a);
    }
    int vector = 3, size = sizeof size;
    goto number;
number:
    EQ(12, vector * size);
}

static void types(void) {
    const vector3 v = { 1, 2, 3 };
    TYPE(const int *, v);
    TYPE(unsigned long long, (long int unsigned long)0);
    TYPE(signed char, (char signed)0);
    EQ(0, _Generic((char)0, signed char: 1, unsigned char: 2, default: 0));
    EQ(1, _Generic(v[0], int: 1, const int: 2));
    EQ(7, _Generic(0.f, float: seven, default: next)());
    typeof(v[0]) constant = 5;
    TYPE(const int *, &constant);
    __auto_type inferred = constant;
    TYPE(int *, &inferred);
    EQ(40, sizeof(int (*[10])(pointer, ...)));
    EQ(4, sizeof(int (*)[10]));
    EQ(1, sizeof(byte));
    EQ(10, sizeof next(), next());
}

int main(void) {
    scopes();
    types();
    EQ(11, next());
    EQ(1 + 4 + 2, old(257, &own, 2.5));
    EQ(4, also_external(HIDE(also_external)(0)));
#ifdef __SPU__
    EQ(3, only_inline(HIDE(only_inline)(1)));
#endif
    EQ(16, octet() + renamed());
    TRUE(&absent == 0 && shadowed == 1);
    EQ(2, tagged(1));
    _Alignas(64) char local[3];
    EQ(0, HIDE((unsigned)line) % 128 + HIDE((unsigned)local) % 64);
    EQ(128, __alignof__ line);
}
