/* What C and C++ give each other. */
#include <spu_intrinsics.h>
#include <stdarg.h>

typedef struct { char bytes[3]; } Tiny;
typedef struct { float x, y; } Point;
typedef struct Body { vec_float4 at; double mass; short tag; } Body;
typedef struct { int words[300]; } Huge;
typedef union { int whole; char first; } Either;

#ifdef __cplusplus
extern "C" {
#endif
/* Both languages define these, from the same text. */
#define FUNCTIONS(PREFIX, BODY)                                                                                 \
    Tiny PREFIX##tiny(Tiny t, signed char add) BODY({ t.bytes[2] += add; return t; })                           \
    Point PREFIX##point(int scale, Point p) BODY({ Point q = {p.y * scale, p.x}; return q; })                   \
    Body PREFIX##body(Body b, vec_float4 by, Either e) BODY({ b.at = spu_add(b.at, by); b.tag += e.first; return b; }) \
    Huge PREFIX##huge(long long n, Huge h, int last) BODY({ h.words[299] += (n >> 32) + last; return h; })      \
    Point PREFIX##through(Point (*f)(int, Point), Point p) BODY({ return f(2, p); })                            \
    double PREFIX##list(va_list list) BODY({ double d = va_arg(list, double); return d + va_arg(list, Point).y; })
#define DECLARED(...) ;
#define DEFINED(...) __VA_ARGS__
FUNCTIONS(c_, DECLARED)
FUNCTIONS(cxx_, DECLARED)
double c_varying(int n, ...), cxx_varying(int n, ...);
void check_from_c(void);
#ifdef __cplusplus
}
#endif

#define VARYING(name, other) \
    double name(int n, ...) { va_list list; va_start(list, n); n += va_arg(list, vec_int4)[3]; return n + other(list); }

#define CHECK(PREFIX, OWN)                                                   \
    Tiny tiny = {{1, 2, 3}};                                                 \
    Point point = {1, 2};                                                    \
    Body body = {{1, 2, 3, 4}, 2.5, -3};                                     \
    Either either = {0x07000000};                                            \
    static Huge huge;                                                        \
    huge.words[299] = 5;                                                     \
    EQ(1, PREFIX##tiny(tiny, -2).bytes[2]);                                  \
    EQ(6, PREFIX##point(3, point).x);                                        \
    EQ(8, PREFIX##body(body, body.at, either).at[3]);                        \
    EQ(4, PREFIX##body(body, body.at, either).tag);                          \
    EQ(15, PREFIX##huge(3LL << 32, huge, 7).words[299]);                     \
    EQ(4, PREFIX##through(OWN##point, point).x);                             \
    EQ(15, 2 * PREFIX##varying(1, spu_splats(4), 0.5, point));
