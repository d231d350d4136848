/* Forwarding, dead stores, known alignment and merged quadwords. */
#include <spu_mfcio.h>

typedef struct { float x, y, z, w; } Loose;
typedef struct __attribute__((aligned(16))) { float x, y, z, w; } Aligned;
int count, other;
Loose table[8];

// -O2 forwarded: loads=0 stores=2
// -O0 forwarded: loads=2
int forwarded(int x) { count = x; other = 1; return count; }

// -O2 overwritten: stores=1
void overwritten(int x) { count = 1; count = x; }

// -O2 kept_if_volatile: stores=2 loads=4
int kept_if_volatile(volatile int *p) { *p = 1; *p = 2; return *p + *p; }

// -O2 kept_around_channel: stores=2 loads=1
int kept_around_channel(void) { count = 1; spu_writech(SPU_WrOutMbox, 0); int seen = count; count = 2; return seen; }

// -O2 one_load: loads=1 rotqby=0
float one_load(const Aligned *p) { return p->x + p->y + p->z; }

// -O2 one_store: stores=1 lqd=1
void one_store(Aligned *p, float v) { p->y += v; p->z -= v; }

// -O2 no_load_first: stores=1 lqd=0
void no_load_first(Aligned *p, float a, float b) { p->x = a; p->y = b; p->z = b; p->w = a; }

// -O2 indexed: loads=1 rotqby=0
float indexed(int i) { return table[i].y * table[i].w; }

// -O2 loose_stores: stores=2
void loose_stores(Loose *p, float a, float b) { p->x = a; p->y = b; p->z = b; p->w = a; }

static __attribute__((noinline)) float told_by_callers(const Loose *p) { return p->y + p->z; }

// -O2 told_by_callers: loads=1 rotqby=0
float tells(int i) { return told_by_callers(&table[i]) + told_by_callers(table); }
