/* Dispatch, calls through pointers, recursion and a sort: a trigger script scores and ranks actors. */
int printf(const char *format, ...);

enum Code { PUSH, LOAD, ADD, MUL, LESS, SKIP, CALL, END };
enum { ACTORS = 96, ROUNDS = 6 };
typedef struct { int score; short id, level; } Actor;

static Actor actors[ACTORS];

static int clamp(int value) { return value < 0 ? 0 : value > 9999 ? 9999 : value; }
static int digits(int value) { return value ? value % 10 + digits(value / 10) : 0; }
static int (*const natives[])(int) = { clamp, digits };

static const unsigned char script[] = {
    LOAD, PUSH, 37, MUL, PUSH, 11, ADD, CALL, 0, LOAD, PUSH, 40, LESS, SKIP, 2, CALL, 1, LOAD, ADD, END,
};

static int run(const unsigned char *code, const Actor *actor) {
    int stack[8], *top = stack;
    for (;;) {
        switch (*code++) {
        case PUSH: *top++ = *code++; break;
        case LOAD: *top++ = actor->level; break;
        case ADD: top--, top[-1] += *top; break;
        case MUL: top--, top[-1] *= *top; break;
        case LESS: top--, top[-1] = top[-1] < *top; break;
        case SKIP: code += *--top ? 1 + *code : 1; break;
        case CALL: top[-1] = natives[*code++](top[-1]); break;
        default: return top[-1];
        }
    }
}

static void rank(Actor *list, int count) {
    for (int i = 1; i < count; i++) {
        Actor moving = list[i];
        int j = i;
        for (; j > 0 && list[j - 1].score < moving.score; j--)
            list[j] = list[j - 1];
        list[j] = moving;
    }
}

int main(void) {
    unsigned sum = 0;
    for (int i = 0; i < ACTORS; i++)
        actors[i] = (Actor){ 0, i, i * 29 % 83 };
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < ACTORS; i++) {
            actors[i].score = run(script, &actors[i]);
            actors[i].level = (actors[i].level + actors[i].score / round) % 97;
        }
        rank(actors, ACTORS);
        sum = sum * 31 + actors[0].id + actors[ACTORS / 2].score;
    }
    printf("%08x\n", sum);
    return 0;
}
