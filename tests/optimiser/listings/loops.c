/* Lanes, stages, `restrict`, and the accesses of a branch that need no mask. */

float height[256], speed[256];

// -O2 in_lanes: shufb=0 rotqbyi=0 loop.fma=1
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
