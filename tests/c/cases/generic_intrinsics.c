/* Every form of the `spu_` intrinsics that compute. */
#include "vector.h"

static vec_int4 w = { 1, -2, 0x7FFFFFFF, -16 }, w2 = { 3, 5, 1, -16 }, carry = { 1, 0, 1, 0 };
static vec_uint4 u = { 1, 0xFFFFFFFF, 0x80000000, 0x00F0 }, u2 = { 2, 1, 0x80000000, 0x0FF0 };
static vec_short8 h = { 1, -2, 300, 400, -32768, 6, 7, -8 }, h2 = { 2, 3, 300, -400, 1, 1, 0, -8 };
static vec_ushort8 uh = { 0xFFFF, 0x8000, 3, 4 };
static vec_uchar16 b = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255 }, b2 = { 9, 0, 2, 200 };
static vec_char16 sb = { 0, -1, 0, 2 };
static vec_float4 f = { 1, -2, 4, 0.5f }, f2 = { 3, 2, 4, -8 };
static vec_double2 d = { 1.5, -4 }, d2 = { 2, 4 };
static const unsigned ON = -1u;

static void arithmetic(void) {
    VECTOR(spu_add(w, w2), vec_int4, 4, 3, 0x80000000, -32);
    VECTOR(spu_add(u, 1000), vec_uint4, 1001, 999, 0x800003E8, 1240);
    VECTOR(spu_add(h, HIDE(-1)), vec_short8, 0, -3, 299, 399, 32767, 5, 6, -9);
    VECTOR(spu_add(f, f2), vec_float4, 4, 0, 8, -7.5f);
    VECTOR(spu_add(d, d2), vec_double2, 3.5, 0);
    VECTOR(spu_sub(w, w2), vec_int4, -2, -7, 0x7FFFFFFE, 0);
    VECTOR(spu_sub(10, h2), vec_short8, 8, 7, -290, 410, 9, 9, 10, 18);
    VECTOR(spu_sub(f, f2), vec_float4, -2, -4, 0, 8.5f);
    VECTOR(spu_sub(d, d2), vec_double2, -0.5, -8);
    VECTOR(spu_addx(w, w2, carry), vec_int4, 5, 3, 0x80000001, -32);
    VECTOR(spu_genc(u, u2), vec_uint4, 0, 1, 1, 0);
    VECTOR(spu_gencx(w, ~w, carry), vec_int4, 1, 0, 1, 0);
    VECTOR(spu_subx(w, w2, carry), vec_int4, -2, -8, 0x7FFFFFFE, -1);
    VECTOR(spu_genb(u, u2), vec_uint4, 0, 1, 1, 0);
    VECTOR(spu_genbx(w, w2, carry), vec_int4, 0, 1, 1, 0);
    VECTOR(spu_mul(f, f2), vec_float4, 3, -4, 16, -4);
    VECTOR(spu_mul(d, d2), vec_double2, 3, -16);
    VECTOR(spu_madd(f, f2, f), vec_float4, 4, -6, 20, -3.5f);
    VECTOR(spu_madd(d, d2, d), vec_double2, 4.5, -20);
    VECTOR(spu_madd(h, h2, w2), vec_int4, -3, -159995, 7, 48);
    VECTOR(spu_msub(f, f2, f), vec_float4, 2, -2, 12, -4.5f);
    VECTOR(spu_msub(d, d2, d), vec_double2, 1.5, -12);
    VECTOR(spu_nmsub(f, f2, f), vec_float4, -2, 2, -12, 4.5f);
    VECTOR(spu_nmsub(d, d2, d), vec_double2, -1.5, 12);
    VECTOR(spu_nmadd(d, d2, d), vec_double2, -4.5, 20);
    VECTOR(spu_mulo(h, -3), vec_int4, 6, -1200, -18, 24);
    VECTOR(spu_mulo(uh, uh), vec_uint4, 0x40000000, 16);
    VECTOR(spu_mule(h, h2), vec_int4, 2, 90000, -32768, 0);
    VECTOR(spu_mule(uh, uh), vec_uint4, 0xFFFE0001, 9);
    VECTOR(spu_mhhadd(h, h2, w2), vec_int4, 5, 90005, -32767, -16);
    VECTOR(spu_mhhadd(uh, uh, u2), vec_uint4, 0xFFFE0003, 10, 0x80000000, 0x0FF0);
    VECTOR(spu_mulh(h2, h), vec_int4, 0xFFFC0000, 0xD4C00000, 0x60000, 0);
    VECTOR(spu_mulsr(h, h2), vec_int4, -1, -3, 0, 0);
    VECTOR(spu_convts(spu_madd(spu_re(f), spu_splats(100.f), spu_splats(200.5f)), 0), vec_int4, 300, 150, 225, 400);
    VECTOR(spu_convts(spu_madd(spu_rsqrte(f), spu_splats(100.f), spu_splats(0.5f)), 0), vec_int4, 100, 71, 50, 141);
    VECTOR(spu_absd(b, b2), vec_uchar16, 9, 1, 0, 197, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255);
    VECTOR(spu_avg(b, b2), vec_uchar16, 5, 1, 2, 102, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 128);
    VECTOR(spu_sumb(b, b2), vec_ushort8, 211, 6, 0, 22, 0, 38, 0, 294);
}

static void conversions(void) {
    VECTOR(spu_convtf(w2, 1), vec_float4, 1.5f, 2.5f, 0.5f, -8);
    VECTOR(spu_convtf(w2, HIDE(0)), vec_float4, 3, 5, 1, -16);
    VECTOR(spu_convtf(u2, HIDE(127)), vec_float4, 0x1p-126f, 0, 0x1p-96f, 0xFF0p-127f);
    VECTOR(spu_convts(f, 2), vec_int4, 4, -8, 16, 2);
    VECTOR(spu_convtu(f, HIDE(30)), vec_uint4, 1 << 30, 0, ON, 1 << 29);
    VECTOR(spu_extend(sb), vec_short8, -1, 2);
    VECTOR(spu_extend(h), vec_int4, -2, 400, 6, -8);
    VECTOR(spu_extend(w), vec_llong2, -2, -16);
    VECTOR(spu_extend(f), vec_double2, 1, 4);
    VECTOR(spu_roundtf(d), vec_float4, 1.5f, 0, -4, 0);
}

static void comparisons(void) {
    VECTOR(spu_cmpeq(b, 2), vec_uchar16, [2] = 255);
    VECTOR(spu_cmpeq(h, h2), vec_ushort8, [2] = 0xFFFF, [7] = 0xFFFF);
    VECTOR(spu_cmpeq(w, -2), vec_uint4, 0, ON);
    VECTOR(spu_cmpeq(f, f2), vec_uint4, 0, 0, ON);
    VECTOR(spu_cmpeq(d + 0.5, d2), vec_ullong2, -1ULL, 0);
    VECTOR(spu_cmpgt(b, 14), vec_uchar16, [15] = 255);
    VECTOR(spu_cmpgt(sb, 0), vec_uchar16, [3] = 255);
    VECTOR(spu_cmpgt(uh, 3), vec_ushort8, 0xFFFF, 0xFFFF, 0, 0xFFFF);
    VECTOR(spu_cmpgt(h, 7), vec_ushort8, 0, 0, 0xFFFF, 0xFFFF);
    VECTOR(spu_cmpgt(w, w2), vec_uint4, 0, 0, ON, 0);
    VECTOR(spu_cmpgt(u, u2), vec_uint4, 0, ON, 0, 0);
    VECTOR(spu_cmpgt(f, f2), vec_uint4, 0, 0, 0, ON);
    VECTOR(spu_cmpgt(d, -d2 + 1), vec_ullong2, -1ULL, 0);
    VECTOR(spu_cmpabseq(f, f2), vec_uint4, 0, ON, ON, 0);
    VECTOR(spu_cmpabseq(d, d2), vec_ullong2, 0, -1ULL);
    VECTOR(spu_cmpabsgt(f2, f), vec_uint4, ON, 0, 0, ON);
    VECTOR(spu_cmpabsgt(d, d2 - 0.25), vec_ullong2, 0, -1ULL);
    VECTOR(spu_testsv(HIDE((vec_double2){ -0.0, 0.0 }), SPU_SV_NEG_ZERO), vec_ullong2, -1ULL, 0);
    VECTOR(spu_testsv(HIDE((vec_double2){ 1, -__builtin_inf() }), 0x7F), vec_ullong2, 0, -1ULL);
    spu_hcmpeq(w[0], 2);
    spu_hcmpgt(w[1], 1);
    spu_hcmpgt(u[0], u[1]);
}

static void bits(void) {
    VECTOR(spu_and(u, 0x31), vec_uint4, 1, 0x31, 0, 0x30);
    VECTOR(spu_or(uh, 1), vec_ushort8, 0xFFFF, 0x8001, 3, 5, 1, 1, 1, 1);
    VECTOR(spu_xor(b2, 0xFF), vec_uchar16, 246, 255, 253, 55, [4 ... 15] = 255);
    VECTOR(spu_andc(f, spu_splats(-0.0f)), vec_float4, 1, 2, 4, 0.5f);
    VECTOR(spu_orc(u, u2), vec_uint4, ~2u, ON, ON, ~0xF00u);
    VECTOR(spu_nand(u, u2), vec_uint4, ON, ~1u, 0x7FFFFFFF, ~0xF0u);
    VECTOR(spu_nor(u, u2), vec_uint4, ~3u, 0, 0x7FFFFFFF, ~0xFF0u);
    VECTOR(spu_eqv(u, u2), vec_uint4, ~3u, 1, ON, ~0xF00u);
    VECTOR(spu_orx(u2), vec_uint4, 0x80000FF3);
    VECTOR(spu_sel(f, f2, (vec_uint4){ 0, ON, 0, ON }), vec_float4, 1, 2, 4, -8);
    VECTOR(spu_shuffle(b, b2, (vec_uchar16){ 15, 16, 0x80, 0xC0, 0xE0, 19 }), vec_uchar16, 255, 9, 0, 255, 128, 200);
    VECTOR(spu_cntb(sb), vec_uchar16, 0, 8, 0, 1);
    VECTOR(spu_cntlz(f), vec_uint4, 2, 0, 1, 2);
    VECTOR(spu_gather(b), vec_uint4, 0x5555);
    VECTOR(spu_gather(h), vec_uint4, 0x82);
    VECTOR(spu_gather(w), vec_uint4, 10);
    VECTOR(spu_maskb(HIDE(0x8001)), vec_uchar16, 255, [15] = 255);
    VECTOR(spu_maskh(0x40), vec_ushort8, 0, 0xFFFF);
    VECTOR(spu_maskw(HIDE((char)9)), vec_uint4, ON, 0, 0, ON);
}

static void elements(void) {
    VECTOR(spu_splats(HIDE((signed char)-3)), vec_char16, [0 ... 15] = -3);
    VECTOR(spu_splats((unsigned short)7), vec_ushort8, [0 ... 7] = 7);
    VECTOR(spu_splats(0u), vec_uint4, 0);
    VECTOR(spu_splats(HIDE(-1LL)), vec_llong2, -1, -1);
    VECTOR(spu_splats(1.0), vec_double2, 1, 1);
    EQ(255, spu_extract(b, 15));
    EQ(-1, spu_extract(sb, HIDE(17)));
    EQ(-16, spu_extract(w, 7));
    EQ(-4, spu_extract(d, HIDE(1)));
    VECTOR(spu_insert(9, f, 6), vec_float4, 1, -2, 9, 0.5f);
    VECTOR(spu_insert(-1, uh, HIDE(5)), vec_ushort8, 0xFFFF, 0x8000, 3, 4, 0, 0xFFFF);
    EQ(-5, spu_extract(spu_promote(HIDE((short)-5), 6), 6));
    EQ(8, spu_extract(spu_promote(8.0, HIDE(1)), 1));
}

static void shifts(void) {
    VECTOR(spu_rl(u, -1), vec_uint4, 0x80000000, ON, 0x40000000, 0x78);
    VECTOR(spu_rl(uh, h2), vec_ushort8, 0xFFFF, 4, 0x3000, 4);
    VECTOR(spu_sl(w, u2 & 63), vec_int4, 4, -4, 0x7FFFFFFF, 0);
    VECTOR(spu_sl(uh, HIDE(1)), vec_ushort8, 0xFFFE, 0, 6, 8);
    VECTOR(spu_rlmask(w, -28), vec_int4, 0, 15, 7, 15);
    VECTOR(spu_rlmask(uh, 3), vec_ushort8, 0);
    VECTOR(spu_rlmaska(u, -4), vec_uint4, 0, ON, 0xF8000000, 15);
    VECTOR(spu_rlmaska(uh, -1), vec_ushort8, 0xFFFF, 0xC000, 1, 2);
    VECTOR(spu_sr(w, HIDE(28)), vec_int4, 0, 15, 7, 15);
    VECTOR(spu_sr(uh, uh), vec_ushort8, 0, 0x8000, 0, 0);
    VECTOR(spu_sra(w, 2), vec_int4, 0, -1, 0x1FFFFFFF, -4);
    VECTOR(spu_sra(uh, 15), vec_ushort8, 0xFFFF, 0xFFFF);
    VECTOR(spu_rlqw(u, 9), vec_uint4, 3, ON, 0, 0x1E0);
    VECTOR(spu_rlqwbyte(u, HIDE(20)), vec_uint4, ON, 0x80000000, 0xF0, 1);
    VECTOR(spu_rlqwbytebc(u, 67), vec_uint4, 0x80000000, 0xF0, 1, ON);
    VECTOR(spu_slqw(u, 4), vec_uint4, 0x1F, 0xFFFFFFF8, 0, 0xF00);
    VECTOR(spu_slqwbyte(u, 12), vec_uint4, 0xF0);
    VECTOR(spu_slqwbytebc(u, HIDE(71)), vec_uint4, 0x80000000, 0xF0);
    VECTOR(spu_rlmaskqw(u, -1), vec_uint4, 0, ON, 0xC0000000, 0x78);
    VECTOR(spu_rlmaskqwbyte(u, -12), vec_uint4, 0, 0, 0, 1);
    VECTOR(spu_rlmaskqwbytebc(u, -20), vec_uint4, 0, 0x1FF, 0xFFFFFF80, 0);
    VECTOR(spu_srqw(u, HIDE(1)), vec_uint4, 0, ON, 0xC0000000, 0x78);
    VECTOR(spu_srqwbyte(u, 8), vec_uint4, 0, 0, 1, ON);
    VECTOR(spu_srqwbytebc(u, HIDE(39)), vec_uint4, 0, 1, ON, 0x80000000);
}

int main(void) {
    arithmetic();
    conversions();
    comparisons();
    bits();
    elements();
    shifts();
}
