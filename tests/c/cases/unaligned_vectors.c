/* A vector pointer ignores the low four bits of its address, whether or not the optimiser knows them. */
#include "vector.h"

#define RAMP(n) n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9, n + 10, n + 11, n + 12, n + 13, n + 14, n + 15
#define QUAD(p) (*(vec_uchar16 *)(p))
#define OUT_OF_LINE __attribute__((noinline))

typedef vec_uchar16 loose __attribute__((aligned(1)));

static const unsigned char fixed[] = { RAMP(0), RAMP(16), RAMP(32) };
unsigned char shared[] = { RAMP(0), RAMP(16), RAMP(32) };

static inline vec_uchar16 gather(const unsigned char *p) {
    vec_uchar16 picks = (vec_uchar16){ RAMP(0) } + (unsigned char)((unsigned)p % 16);
    return spu_shuffle(QUAD(p), QUAD(p + 15), picks);
}

static inline void scatter(unsigned char *p, vec_uchar16 value) {
    int skipped = (unsigned)p % 16;
    vec_uchar16 later = spu_rlmaskqwbyte(spu_splats((unsigned char)255), -skipped);
    value = spu_rlqwbyte(value, -skipped);
    QUAD(p) = spu_sel(QUAD(p), value, later);
    QUAD(p + 16) = spu_sel(value, QUAD(p + 16), later);
}

/* Its only caller tells the optimiser the low bits. */
OUT_OF_LINE static vec_uchar16 told(const unsigned char *p) { return QUAD(p); }

OUT_OF_LINE int byte_after_vector(unsigned char *p) {
    QUAD(p) = (vec_uchar16){ RAMP(100) };
    return p[0];
}

OUT_OF_LINE int vector_after_byte(unsigned char *p) {
    int before = QUAD(p)[4];
    p[-1] = 7;
    return QUAD(p)[4] - before;
}

OUT_OF_LINE void byte_in_next_quad(unsigned char *p) {
    p[15] = 9;
    QUAD(p) = (vec_uchar16){ 0 };
}

OUT_OF_LINE int same_quad_twice(unsigned char *p) {
    QUAD(p) = (vec_uchar16){ 1 };
    QUAD(p + 3) = (vec_uchar16){ 2 };
    return QUAD(p)[0];
}

static void loads(void) {
    unsigned char local[] = { RAMP(0), RAMP(16), RAMP(32) };
    VECTOR(gather(fixed + 7), vec_uchar16, RAMP(7));
    VECTOR(gather(shared + 19), vec_uchar16, RAMP(19));
    VECTOR(gather(shared + HIDE(19)), vec_uchar16, RAMP(19));
    VECTOR(QUAD(local + 31), vec_uchar16, RAMP(16));
    VECTOR(told(shared + 21), vec_uchar16, RAMP(16));
    EQ(18, QUAD(fixed + 23)[2]);
    EQ(16, (*(volatile vec_uchar16 *)(shared + 17))[0]);
    for (int i = 0; i < 20; i++)
        EQ(i + 15, gather(shared + i)[15]);
    /* A type that says it is unaligned reads just its bytes. */
    VECTOR((vec_uchar16) * (loose *)(shared + 3), vec_uchar16, RAMP(3));
    VECTOR((vec_uchar16) * (loose *)(shared + HIDE(3)), vec_uchar16, RAMP(3));
}

static void stores(void) {
    unsigned char local[48] = { 0 };
    scatter(local + 9, (vec_uchar16){ RAMP(50) });
    TRUE(local[8] == 0 && local[9] == 50 && local[24] == 65 && local[25] == 0);
    scatter(shared + 2, (vec_uchar16){ RAMP(50) });
    TRUE(shared[1] == 1 && shared[2] == 50 && shared[17] == 65 && shared[18] == 18);
    EQ(105, byte_after_vector(shared + 5));
    EQ(7 - 104, vector_after_byte(shared + 5));
    byte_in_next_quad(shared + 5);
    EQ(9, shared[20]);
    EQ(2, same_quad_twice(shared + 5));
}

int main(void) {
    loads();
    stores();
}
