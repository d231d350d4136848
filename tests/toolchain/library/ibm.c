#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <libgmath.h>
#include <libmatrix.h>
#include <libmisc.h>
#include <libvector.h>
#include <simdmath/_ldexpf4.h>
#include <simdmath/cbrtf4.h>
#include <stdint.h>
#include <transpose_matrix4x4.h>
#include <vec_literal.h>

#define NEAR(x, y) (fabs((x) - (y)) < 1e-6)

static const vec_float4 a = VEC_LITERAL(vec_float4, 2, 3, 6, 24), b = {1, -1, 4, 5};
static const vec_uchar16 sevens = VEC_SPLAT_U8(7);

static void geometry(void) {
    vec_float4 m[4], x, y, z;
    for (int i = 0; i < 16; i++)
        m[i / 4][i % 4] = i;
    _transpose_matrix4x4(m, m);
    for (int i = 0; i < 16; i++)
        assert(m[i % 4][i / 4] == i);
    identity_matrix4x4(m);
    for (int i = 0; i < 16; i++)
        assert(m[i / 4][i % 4] == (i % 5 == 0));

    assert(dot_product3(a, b) == 23 && dot_product4(a, b) == 143 && length_vec3(a) == 7 && length_vec4(a) == 25);
    assert(NEAR(normalize3(a)[1], 3.0 / 7) && NEAR(normalize4(a)[3], 0.96) && lerp_vec4(a, b, 0.25f)[1] == 2);
    x = cross_product3(a, b);
    assert(x[0] == 18 && x[1] == -2 && x[2] == -5);
#define SPREAD(v) spu_splats(v[0]), spu_splats(v[1]), spu_splats(v[2])
    cross_product3_v(&x, &y, &z, SPREAD(a), SPREAD(b));
    assert(x[3] == 18 && y[3] == -2 && z[3] == -5 && length_vec3_v(SPREAD(a))[2] == 7);
    normalize3_v(&x, &y, &z, SPREAD(a));
    assert(NEAR(z[1], 6.0 / 7) && NEAR(sin14_v(a)[0], sin(2)) && NEAR(_cos8(3), cos(3)) && NEAR(tan18(1), tan(1)));
    assert(NEAR(_cbrtf4(VEC_SPLAT_F32(-8))[3], -2) && _ldexpf4(a, VEC_SPLAT_S32(2))[1] == 12);
}

static void bytes(void) {
    char *text = malloc_align(40, 4);
    assert(strlcpy(text, "Cell", 40) == 4 && strlcat(text, " broadband", 8) == 14);
    store_vec_unaligned(text + 9, sevens);
    text = realloc_align(text, 4000, 10);
    assert((uintptr_t)text % 1024 == 0 && load_vec_unaligned(text + 9)[15] == 7 && !realloc_align(text, 1 << 20, 4));
    assert(!strcmp(strupr(text), "CELL BR") && !strcmp(strlwr(text), "cell br") && toascii(0xC1) == 'A');
    unsigned seed = 1, same = 1;
    int first = rand_r(&seed);
    assert(first >= 0 && first == rand_r(&same) && first != rand_r(&seed));
}

static void miscellany(uint64_t ea) {
    char text[12] = "";
    assert(copy_from_ls(ea + 3, (uint32_t)"broadband", 10) == 10 && copy_to_ls((uint32_t)text, ea + 8, 5) == 5);
    assert(!strcmp(text, "band"));
    assert(min_float_v(a, b)[1] == -1 && max_float_v(a, b)[2] == 6 && max_int_v(VEC_SPLAT_S32(-2), VEC_SPLAT_S32(1))[0] == 1);
    assert(clamp_0_to_1(-3) == 0 && clamp_0_to_1(0.5f) == 0.5f && clamp_minus1_to_1_v(b * b * b)[3] == 1);
    float least = 1, most = -1;
    for (int i = 0; i < 200; i++) {
        const float unit = rand_0_to_1(), either = rand_minus1_to_1_v()[i % 4];
        assert(unit >= 0 && unit < 1);
        least = fminf(least, either), most = fmaxf(most, either);
    }
    assert(least >= -1 && least < -0.9f && most > 0.9f && most < 1);
}

int main(uint64_t spu, uint64_t ea) {
    miscellany(ea);
    geometry();
    bytes();
}
