/* Scalar floats through pointers, in functions that stay out of line: birds align with their neighbours. */
int printf(const char *format, ...);

typedef struct { float x, y, z; } Vec3;
typedef struct { Vec3 position, velocity; int neighbours; } Bird;

enum { BIRDS = 48, FRAMES = 12 };
Bird birds[BIRDS];

static Vec3 add(Vec3 a, Vec3 b) { return (Vec3){ a.x + b.x, a.y + b.y, a.z + b.z }; }
static Vec3 sub(Vec3 a, Vec3 b) { return (Vec3){ a.x - b.x, a.y - b.y, a.z - b.z }; }
static float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static float sign(float value) { return value > 0 ? 0.5f : value < 0 ? -0.5f : 0; }

__attribute__((noinline)) void align(Bird *bird, const Bird *flock, int count) {
    Vec3 pull = { 0, 0, 0 };
    int neighbours = 0;
    for (int i = 0; i < count; i++) {
        Vec3 to = sub(flock[i].position, bird->position);
        if (dot(to, to) < 100.0f) {
            pull = add(pull, to);
            neighbours++;
        }
    }
    bird->velocity.x = sign(pull.x);
    bird->velocity.y = sign(pull.y);
    bird->velocity.z = sign(pull.z);
    bird->neighbours += neighbours;
}

__attribute__((noinline)) void fly(Bird *flock, int count) {
    for (Bird *bird = flock; bird < flock + count; bird++)
        bird->position = add(bird->position, bird->velocity);
}

int main(void) {
    unsigned sum = 0;
    for (int i = 0; i < BIRDS; i++)
        birds[i].position = (Vec3){ i * 7 % 32, i * 13 % 16, i % 8 };
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int i = 0; i < BIRDS; i++)
            align(&birds[i], birds, BIRDS);
        fly(birds, BIRDS);
    }
    for (int i = 0; i < BIRDS; i++)
        sum = sum * 31 + (int)(2 * birds[i].position.x) + birds[i].neighbours;
    printf("%08x\n", sum);
    return 0;
}
