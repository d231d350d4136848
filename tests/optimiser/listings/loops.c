/* Lanes, stages, `restrict`, and the accesses of a branch that need no mask. */

float height[256], speed[256];

// -O2 in_lanes: shufb=0 rotqbyi=0 loop.fma>0
// -O1 in_lanes: fma=1
void in_lanes(void) { for (int i = 0; i < 256; i++) height[i] += speed[i] * 0.5f; }

// -O2 restricted: loads=1
__vector int restricted(__vector int *restrict to, const __vector int *from) { *to = *from; return *from; }

// -O2 unrestricted: loads=2
__vector int unrestricted(__vector int *to, const __vector int *from) { *to = *from; return *from; }

static struct { int left, top, right, bottom, hits; } boxes[12];
void place(int i, int x) { boxes[i].left = boxes[i].top = x, boxes[i].right = boxes[i].bottom = x + 9; }

// -O2 same_element: tests=0 selb=0
int same_element(int i, int x, int y) {
    return x >= boxes[i].left && x < boxes[i].right && y >= boxes[i].top && y < boxes[i].bottom;
}

unsigned char fog[256];

// -O2 in_bytes: shufb=0 clgtbi>0
void in_bytes(void) { for (int i = 0; i < 256; i++) fog[i] = fog[i] > 99 ? 99 : fog[i]; }

short left[256], right[256];

// -O2 in_halfwords: shufb=0 ah>0
void in_halfwords(void) { for (int i = 0; i < 256; i++) left[i] += right[i]; }

int scores[256];

// -O2 total: loop.rotqbyi=0 loop.shufb=0
int total(void) {
    int sum = 0, most = 0;
    for (int i = 0; i < 256; i++) sum += scores[i], most = scores[i] > most ? scores[i] : most;
    return sum - most;
}

typedef struct __attribute__((aligned(16))) { float x, y, z, mass; } Body;

// -O2 packed: fma=1 rotqbyi=0
// -O1 packed: fma=3
void packed(Body *restrict body, const Body *speed, float dt) {
    body->x += speed->x * dt, body->y += speed->y * dt, body->z += speed->z * dt;
}

// -O2 restricted_locals: loads=3
__vector int restricted_locals(__vector int **both) {
    __vector int *restrict to = both[0], *restrict from = both[1];
    *to = *from;
    return *from;
}

// -O2 one_load_each: loop.loads=1
int one_load_each(const char *text) {
    int sum = 0;
    for (; *text; text++) sum += *text;
    return sum;
}
