int twice(int n) { n *= 2; } // warning: can end here without returning a value
int use(int n) {
    twice(n), (void)twice(n), n ? twice(n) : twice(0), ({ twice(n); });
    for (twice(n); n--; twice(n)) {}
    if (sizeof twice(n) > 4) return twice(n);
    return 0;
}

int use(int n) { int twice(int); return 1 + twice(n); } // error: the result of `twice` is used, but it never returns one
int twice(int n) { for (int i = 0; i < 2; i++) if (i > n) break; }

void die(void);
int sign(int n) { if (n < 0) return -1; if (n >= 0) return 1; } // warning: can end here
int refuse(void) { die(); } // warning: can end here
int raw(void) { __asm__("il $3, 1"); } // warning: can end here
int use(int n) { return sign(n) + (n ? raw() : refuse()); }

struct __attribute__((packed)) entry { char kind; int count; short marks[3]; } one, many[4];
typedef int loose __attribute__((aligned(1)));
void bump(int *), mark(short *), copy(void *, const char *);
void misaligned(struct entry *e, int i) {
    bump(&one.count); // error: this address of a packed member is not aligned
    bump((int *)&e->count); // error: a pointer to `int` needs a multiple of 4
    mark(one.marks); // error: a pointer to `short` needs a multiple of 2
    mark(&e->marks[i]); // error: is not aligned
    bump(i ? &i : &many[i].count); // error: is not aligned
    bump(&many[1].count);
    copy(&one.count, (char *)&e->count);
    loose *fine = &e->count;
    __typeof__(&one.count) same = &one.count;
    *&one.count = *fine + *same + e->marks[i];
}

struct __attribute__((packed)) pair { int first, second; } pair;
int *in_a_variable = &pair.second;
int *behind_a_pointer(struct pair *p) { return &p->second; } // warning: only as aligned as its struct

int printf(const char *, ...) __attribute__((format(printf, 1, 2)));
void show(float f, int n, __vector int v) {
    printf("%d%%", 1LL); // error: `%d` prints a 32-bit value, but this is `long long`
    printf("%d", f); // error: but this is `double`
    printf("%f", n); // error: `%f` prints a floating-point number
    printf("%*.2f %s", n, f); // error: `%s` has no argument
    printf("%llx", f); // warning: `%llx` prints a 64-bit integer
}
