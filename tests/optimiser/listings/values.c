/* Folding, algebra, common subexpressions, scalar replacement and inlining. */
#include <spu_intrinsics.h>

// -O2 folded: all=2 il=1
int folded(void) { int six = 6; return six * 7 + (six < 0); }

/* The SPU truncates, so this is not 1. */
// -O2 truncated: fs=0 iohl=1
float truncated(void) { float tiny = 0x1p-59f; return 1.0f - tiny; }

// -O2 intrinsics_fold: all=2
int intrinsics_fold(void) { return spu_extract(spu_cntlz(spu_sl(spu_splats(1), 4)), 2); }

// -O2 identities: all=1
int identities(int x, int y) { return (x + 3 + y - y - 3) * 1 | 0; }

// -O2 shared_product: multiplies=3
int shared_product(int a, int b, int c) { return c ? a * b + 1 : a * b - c; }

// -O2 narrow_product: multiplies=1
int narrow_product(short a, short b) { return a * b; }

// -O2 times_ten: multiplies=0
int times_ten(int x) { return x * 10; }

// -Os by_seven: calls=0 tests=0
unsigned by_seven(unsigned x) { return x / 7; }

// -O2 short_by_twenty: multiplies=1
int short_by_twenty(short x) { return x / 20; }

// -O2 by_variable: calls=0 tests=0
// -Os by_variable: all<10
int by_variable(int a, int b) { return a / b; }

// -O2 fused: fma=1 fm=0
float fused(float a, float b, float c) { return a * b + c; }

// -O2 never_fused: dfm=1 dfa=1 dfma=0
double never_fused(double a, double b, double c) { return a * b + c; }

// -O2 one_shuffle: shufb=1 rotqbyi=0
vector float one_shuffle(vector float v, float x) { return spu_splats(spu_extract(spu_insert(x, v, 0), 2)); }

typedef struct { float x, y, z; } Vec3;
static Vec3 add(Vec3 a, Vec3 b) { return (Vec3){ a.x + b.x, a.y + b.y, a.z + b.z }; }

// -O2 structs_vanish: calls=0 loads=0 stores=0 all=3
// -O0 structs_vanish: calls=2
float structs_vanish(float a, float b) { Vec3 v = { a, b, a }; return add(add(v, v), v).y; }

// -O2 array_vanishes: loads=0 stores=0 tests=0
int array_vanishes(int x) {
    int powers[4], sum = 0;
    for (int i = 0; i < 4; i++) powers[i] = x << i;
    for (int i = 0; i < 4; i++) sum ^= powers[i];
    return sum;
}

static int twice(int x) { return 2 * x; }
static inline int apply(int (*f)(int), int x) { return f(x) + 1; }

// -O2 through_pointer: calls=0
int through_pointer(int x) { return apply(twice, x); }

static inline __attribute__((always_inline)) int forced(int x) { return x + 1; }
static __attribute__((noinline)) int refused(int x) { return x + 2; }

// -O0 attributes: calls=1
// -O2 attributes: calls=1
int attributes(int x) { return forced(refused(x)); }

static int never_written = 5;

// -O2 reads_constant_static: loads=0
int reads_constant_static(void) { return never_written; }
