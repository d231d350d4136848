/* Vector types, literals, operators and subscripts. */
#include "vector.h"

typedef short shorts __attribute__((vector_size(16)));
struct body { float mass; vector float position; };

static const vec_int4 fixed = (vec_int4){ 1, 2 } * 3 - 1;
static vec_uchar16 pattern = (vec_uchar16)(vec_uint4){ 0x01020304, [3] = 5 };
static vec_float4 splatted = spu_splats(1.5f);
static struct body bodies[] = { { 1, { 2, 3 } }, 4, 5, 6, 7, 8 };

__attribute__((noinline)) static vec_double2 swapped(vec_double2 v) { return (vec_double2){ v[1], v[0] }; }

static void types(void) {
    TYPE(vec_uchar16, (vector char){ 0 });
    TYPE(vec_int4, (__vector long){ 0 });
    TYPE(vec_uint4, (vector const unsigned){ 0 });
    TYPE(vec_short8, (shorts){ 0 });
    EQ(32, sizeof(struct body));
    EQ(16, _Alignof(qword));
    VECTOR(fixed, vec_int4, 2, 5, -1, -1);
    VECTOR(pattern, vec_uchar16, 1, 2, 3, 4, [15] = 5);
    VECTOR(splatted, vec_float4, 1.5f, 1.5f, 1.5f, 1.5f);
    VECTOR(bodies[0].position, vec_float4, 2, 3, 0, 0);
    VECTOR(bodies[1].position, vec_float4, 5, 6, 7, 8);
}

static void operators(void) {
    vec_int4 a = HIDE((vec_int4){ 10, -20, 70000, 3 }), b = { HIDE(3), 3, 70000, -1 };
    VECTOR(a + b, vec_int4, 13, -17, 140000, 2);
    VECTOR(1 - a, vec_int4, -9, 21, -69999, -2);
    VECTOR(a * b, vec_int4, 30, -60, 605032704, -3);
    VECTOR(a / b, vec_int4, 3, -6, 1, -3);
    VECTOR(a % b, vec_int4, 1, -2, 0, 0);
    VECTOR(a >> 2, vec_int4, 2, -5, 17500, 0);
    VECTOR(~a & -b, vec_int4, -11, 17, -70016, 0);
    VECTOR(a > b, vec_int4, -1, 0, 0, -1);
    vec_uint4 mask = a == b;
    VECTOR(mask, vec_uint4, 0, 0, -1u, 0);
    a <<= 1;
    a++;
    VECTOR(a, vec_int4, 21, -39, 140001, 7);
    vec_float4 f = HIDE((vec_float4){ 1, 2, 3, -4 });
    VECTOR(f * f + 0.5f, vec_float4, 1.5f, 4.5f, 9.5f, 16.5f);
    VECTOR(-f / 2, vec_float4, -0.5f, -1, -1.5f, 2);
    VECTOR(HIDE(0) ? f : f + f, vec_float4, 2, 4, 6, -8);
    VECTOR(swapped((vec_double2){ 1, 8 }) / 4, vec_double2, 2, 0.25);
    VECTOR(HIDE((vec_uchar16){ 200, 1 }) * 2, vec_uchar16, 144, 2);
    VECTOR(HIDE((vec_llong2){ 0xFFFFFFFF, -1 }) + 1, vec_llong2, 0x100000000, 0);
    VECTOR(__builtin_shuffle(a, b, (vec_int4){ 7, 0, 4, 11 }), vec_int4, -1, 21, 3, 7);
    VECTOR(__builtin_shuffle(f, ((vec_int4){ 3, 2, 1, 4 })), vec_float4, -4, 3, 2, 1);
}

static void subscripts(void) {
    shorts v = { 0 };
    for (int i = 0; i < HIDE(8); i++)
        v[i] = -i;
    v[2] *= 10;
    ++*&v[HIDE(7)];
    VECTOR(v, shorts, 0, -1, -20, -3, -4, -5, -6, -6);
    EQ(-6, (v + v)[HIDE(3)]);
    EQ(7, HIDE(&bodies[1])->position[2]++);
    EQ(8, bodies[1].position[2]);
}

int main(void) {
    types();
    operators();
    subscripts();
}
