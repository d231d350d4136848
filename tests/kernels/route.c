/* Bytes, a binary heap and data-dependent branches: shortest paths over a map. */
int printf(const char *format, ...);

enum { SIDE = 24, CELLS = SIDE * SIDE, FAR = 0x7fff };
typedef struct { short cost, cell; } Entry;

static unsigned char terrain[CELLS];
static short best[CELLS];
static Entry heap[4 * CELLS];
static int queued;

static void push(Entry entry) {
    int at = queued++;
    while (at > 0 && heap[(at - 1) / 2].cost > entry.cost) {
        heap[at] = heap[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    heap[at] = entry;
}

static Entry pop(void) {
    Entry top = heap[0], last = heap[--queued];
    int at = 0;
    for (int child = 1; child < queued; child = 2 * at + 1) {
        if (child + 1 < queued && heap[child + 1].cost < heap[child].cost)
            child++;
        if (heap[child].cost >= last.cost)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return top;
}

static int route(int from, int to) {
    static const signed char dx[] = { 1, -1, 0, 0 }, dy[] = { 0, 0, 1, -1 };
    for (int i = 0; i < CELLS; i++)
        best[i] = FAR;
    queued = 0;
    best[from] = 0;
    push((Entry){ 0, from });
    while (queued) {
        Entry here = pop();
        if (here.cell == to)
            return here.cost;
        for (int way = 0; way < 4; way++) {
            int x = here.cell % SIDE + dx[way], y = here.cell / SIDE + dy[way];
            if (x < 0 || x >= SIDE || y < 0 || y >= SIDE)
                continue;
            int cell = y * SIDE + x, cost = here.cost + terrain[cell];
            if (cost < best[cell]) {
                best[cell] = cost;
                push((Entry){ cost, cell });
            }
        }
    }
    return -1;
}

int main(void) {
    unsigned sum = 0, seed = 3;
    for (int i = 0; i < CELLS; i++) {
        seed ^= seed << 13, seed ^= seed >> 17, seed ^= seed << 5;
        terrain[i] = 1 + seed % 9;
    }
    for (int i = 0; i < 4; i++)
        sum = sum * 31 + route(i * 5, CELLS - 1 - i * 31);
    printf("%08x\n", sum);
    return 0;
}
