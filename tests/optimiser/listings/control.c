/* Selects, switches, loops, hints and tail calls. */

int work(int);
int total;
int numbers[64];
vector float left[64], right[64];

// -O2 clamp: tests=0
int clamp(int x, int low, int high) { if (x < low) return low; if (x > high) return high; return x; }

// -O2 masked_store: tests=0 stores=1
void masked_store(int *p, int x) { if (x > 3) *p = x; }

// -O2 one_test: tests=1
int one_test(int x, int y) { return x > 0 && x < 9 && y != 4 ? work(x) + 1 : 0; }

// -O2 stays_a_branch: tests=1
void stays_a_branch(int *p, int x) { if (__builtin_expect(x > 3, 0)) p[x] = p[x + 7] * x; }

// -O2 jump_table: tests=0 bi>1
int jump_table(int x) {
    switch (x) {
    case 0: return work(3) + 1;
    case 1: return work(1) + 2;
    case 2: return work(4) + 3;
    case 3: return work(1) + 4;
    case 5: return work(5) + 5;
    }
    return 0;
}

// -Os invariant: loop.multiplies=0 loop.loads=1 loop.tests=1 loop.br=0
int invariant(int n, int a, int b) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += (a * b + total) ^ numbers[i];
    return sum;
}

// -Os kept_in_register: loop.stores=0 stores=1
void kept_in_register(void) { for (int i = 0; i < 64; i++) total += numbers[i]; }

// -Os reduced: loop.multiplies=0 loop.shli=0
float reduced(const float (*rows)[7], int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += rows[i][2];
    return sum;
}

// -O2 unrolled: loop.fa=8 loop.tests=1 loop.hints=0 hbrr=1
// -Os unrolled: loop.fa=1
void unrolled(void) { for (int i = 0; i < 64; i++) left[i] += right[i]; }

/* Unrolling shows where each element is in its quadword. */
// -O2 whole_quadwords: loop.lqd=0 loop.cwd=0
void whole_quadwords(int x) { for (int i = 0; i < 64; i++) numbers[i] = x; }

// -O2 hinted: hbrr=1 hbr=1
// -O0 hinted: hints=0
float hinted(float x) { return work((int)(x * x + x) * 3) * x * x; }

static __attribute__((noinline)) int callee(int x) { return x * x; }

// -O2 tail_call: calls=0 br=1 stores=0
int tail_call(int x) { return callee(x + 1); }

// -O2 lends_its_frame: calls=1
int lends_its_frame(int x) { return callee((int)&x); }
