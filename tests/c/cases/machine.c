/* Inline assembly, and the `si_` intrinsics that do more than compute. */
#include "vector.h"

asm(".text\n.globl from_assembly\nfrom_assembly: ai $3, $3, 7\n bi $0");
int from_assembly(int);

static vec_uint4 memory[3];
static int handled;
static void handler(void) { handled++; }

/* An inline function's immediate needs to be a constant only once it has been inlined. */
static inline __attribute__((always_inline)) qword rotated(qword q, int bytes) { return si_rotqbyi(q, bytes); }

static void assembly(void) {
    int a = HIDE(5), sum, stored = 0;
    asm("a %0, %1, %2" : "=r"(sum) : "r"(a), "r"(10));
    EQ(15, sum);
    asm volatile("ai %[x], %[x], %[n]" : [x] "+r"(a) : [n] "i"(2 * 3));
    EQ(11, a);
    signed char narrow;
    asm("il $80, 0xF0\n\ta %0, %1, $80" : "=&r"(narrow) : "0"(a) : "80", "memory");
    EQ(-5, narrow);
    asm("stqd %1, %0" : "=m"(stored) : "r"(spu_splats(9)));
    EQ(9, stored);
    asm("br .Lover%=\n\tstop 1\n.Lover%=:" : :);
    EQ(8, from_assembly(1));
}

static void scalars(void) {
    qword q = (qword)HIDE((vec_uint4){ 0xBF80FFFE, 1 });
    TRUE(si_to_char(q) == -2 && si_to_uchar(q) == 254 && si_to_short(q) == -2 && si_to_ushort(q) == 0xFFFE);
    TRUE(si_to_int(q) < 0 && si_to_uint(q) == 0xBF80FFFE && si_to_ullong(q) == 0xBF80FFFE00000001);
    TRUE(si_to_llong(q) < 0 && si_to_float(q) < -1 && si_to_double(q) < 0);
    EQ(-3, ((vec_char16)si_from_char(HIDE(-3)))[3]);
    EQ(200, ((vec_uchar16)si_from_uchar(200))[3]);
    EQ(-3, ((vec_short8)si_from_short(-3))[1] + ((vec_ushort8)si_from_ushort(0))[1]);
    EQ(0x3F800000, si_to_int(si_from_float(1)) + si_to_int(si_from_uint(0)));
    EQ(0x4000000000000000, si_to_llong(si_from_double(2)) + si_to_llong(si_from_ullong(0)));
    EQ(-1, ((vec_int4)si_from_llong(-1))[1]);
    EQ(1, si_to_int(rotated(q, 4)));
}

static void loads_and_stores(void) {
    qword base = si_from_ptr(memory), value = si_il(3);
    si_stqd(value, base, 16);
    si_stqx(si_il(4), base, si_from_int(35));
    VECTOR(memory[1] + memory[2], vec_uint4, 7, 7, 7, 7);
    EQ(7, si_to_int(si_a(si_lqd(base, 32), si_lqx(si_from_int(16), base))));
    TRUE(si_to_ptr(base) == memory);
    si_stqa(value, 0x20000);
    si_stqr(si_lqa(0x20000), 0x20010);
    EQ(3, si_to_int(si_lqr(0x20010)));
}

static void control(void) {
    qword one = si_from_int(HIDE(1)), two = si_from_int(2);
    si_heq(one, two), si_heqi(one, 2), si_hgt(one, two), si_hgti(one, 1), si_hlgt(one, two), si_hlgti(one, -1);
    si_nop(), si_lnop(), spu_sync(), spu_sync_c(), spu_dsync();
    spu_ienable();
    EQ(1, spu_readch(SPU_RdMachStat) & 1);
    spu_idisable();
    EQ(0, spu_readchqw(SPU_RdMachStat)[0] & 1);
    EQ(0, spu_readchcnt(SPU_RdInMbox));
    spu_mtfpscr((vec_uint4){ 0x400 });
    EQ(0x400, spu_mffpscr()[0]);
    spu_mtfpscr(spu_splats(0u));
    spu_mtspr(0, 5);
    EQ(0, spu_mfspr(0));

    spu_bisled(handler);
    EQ(0, handled);
    spu_writechqw(SPU_WrEventMask, (vec_uint4){ 0x20 });
    spu_writech(SPU_WrDec, 1);
    while (!spu_readchcnt(SPU_RdEventStat)) {}
    spu_bisled_d(handler);
    EQ(1, handled);
}

int main(void) {
    assembly();
    scalars();
    loads_and_stores();
    control();
}
