/* Scalar arrays, bit-fields, a free list and box tests: bullets fly, hit and are recycled. */
int printf(const char *format, ...);

enum { BULLETS = 256, TARGETS = 12, FRAMES = 30 };
typedef struct { int left, top, right, bottom; } Box;
typedef struct { Box box; unsigned health : 10, hits : 12, shielded : 1; } Target;

static int x[BULLETS], y[BULLETS], speed[BULLETS];
static unsigned char life[BULLETS];
static Target targets[TARGETS];

static int inside(const Box *box, int px, int py) {
    return px >= box->left && px < box->right && py >= box->top && py < box->bottom;
}

static void fire(int bullet, unsigned *seed) {
    *seed = *seed * 1103515245u + 12345;
    x[bullet] = 0;
    y[bullet] = *seed >> 16 & 255;
    speed[bullet] = 3 + (*seed >> 28);
    life[bullet] = 40;
}

static void damage(Target *target, int amount) {
    if (target->shielded)
        amount /= 4;
    target->health = target->health > amount ? target->health - amount : 1000;
    target->hits++;
}

int main(void) {
    unsigned sum = 0, seed = 1;
    for (int i = 0; i < TARGETS; i++)
        targets[i] = (Target){ { 20 * i + 10, 19 * i, 20 * i + 30, 19 * i + 40 }, 1000, 0, i % 3 == 0 };
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < BULLETS; i++)
            if (!life[i])
                fire(i, &seed);
        for (int i = 0; i < BULLETS; i++) {
            x[i] += speed[i];
            life[i]--;
        }
        for (int i = 0; i < BULLETS; i++)
            for (int t = 0; t < TARGETS; t++)
                if (inside(&targets[t].box, x[i], y[i])) {
                    damage(&targets[t], speed[i]);
                    life[i] = 0;
                    break;
                }
    }
    for (int i = 0; i < TARGETS; i++)
        sum = sum * 31 + targets[i].health + targets[i].hits;
    printf("%08x\n", sum);
    return 0;
}
