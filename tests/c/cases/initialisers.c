/* Initialisers, each checked as a static object and as an automatic one. */
#include "check.h"

struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { int radius; char bytes[4]; }; };

#define BOTH(declaration, ...) \
    do { { static declaration; TRUE(__VA_ARGS__); } { declaration; TRUE(__VA_ARGS__); } } while (0)
#define ALL(...) __VA_ARGS__

static void lists(void) {
    BOTH(ALL(int a[] = { 1, 2, 3, }), sizeof a == 12 && a[2] == 3);
    BOTH(ALL(int a[40] = { 1 }), a[0] == 1 && a[1] == 0 && a[39] == 0);
    BOTH(ALL(int a[][2] = { 1, 2, { 3 }, 4 }), sizeof a == 24 && a[1][1] == 0 && a[2][0] == 4);
    BOTH(ALL(int a = { 7 }), a == 7);
    BOTH(ALL(struct point p = {}), p.x == 0 && p.y == 0);
    BOTH(ALL(struct shape s = { "box", 1, 2, 3, 4, 5 }), s.name[2] == 'x' && s.corners[1].x == 3 && s.radius == 5);
    BOTH(ALL(char s[] = { "ab" }), sizeof s == 3 && s[1] == 'b');
    BOTH(ALL(char s[2][3] = { "abc", "d" }), s[0][2] == 'c' && s[1][0] == 'd' && s[1][2] == 0);
    BOTH(ALL(unsigned short s[4] = u"é"), s[0] == 0xE9 && s[3] == 0);
    BOTH(ALL(const char *s[] = { "a", "bc" }), sizeof s == 8 && s[1][1] == 'c');
    BOTH(ALL(double d[] = { 1, 'a', 1.5f }), d[1] == 97 && d[2] == 1.5);
}

static void designators(void) {
    BOTH(ALL(int a[] = { [4] = 1, 2, [1] = 3 }), sizeof a == 24 && a[5] == 2 && a[1] == 3 && a[0] == 0);
    BOTH(ALL(int a[] = { [0 ... 9] = 1, [3 ... 4] = 2, 3 }), a[2] == 1 && a[4] == 2 && a[5] == 3 && a[9] == 1);
    BOTH(ALL(int a[3][3] = { [0 ... 1][1 ... 2] = 5 }), a[0][1] == 5 && a[1][2] == 5 && a[1][0] == 0 && a[2][2] == 0);
    BOTH(ALL(struct shape s = { .corners[0].y = 1, 2, 3, 4 }), s.corners[1].y == 3 && s.radius == 4);
    BOTH(ALL(struct shape s = { .bytes[1] = 1, 2, .name = "a" }), s.bytes[2] == 2 && s.bytes[0] == 0);
    BOTH(ALL(struct shape s = { .corners[0] = { 1, 2 }, .corners[0] = { 3 } }), s.corners[0].y == 0);
    BOTH(ALL(struct shape s = { .corners[0] = { 1, 2 }, .corners[0].x = 3 }), s.corners[0].y == 2);
    BOTH(ALL(struct shape s = { .name = "abc", .name[1] = 'x' }), strcmp(s.name, "axc") == 0);
    BOTH(ALL(struct shape s = { .radius = -1, .bytes[2] = 1 }), s.bytes[0] == 0 && s.bytes[2] == 1);
    BOTH(ALL(struct point p = { y: 2, x: 1 }), p.x == 1 && p.y == 2);
    BOTH(ALL(struct point p[] = { (struct point){ 1, 2 }, 3 }), p[0].y == 2 && p[1].x == 3);
    int calls = 0, once[] = { [0 ... 3] = ++calls };
    TRUE(calls == 1 && once[0] == 1 && once[3] == 1);
}

static int table[5] = { 10, 11, 12, 13, 14 };
static struct shape shape;
static const int two = 2;
static const struct point origin = { 3, 4 };
int *element = &table[1] + two, *corner = &shape.corners[1].y;
const char *rest = "text" + 1, letter = "text"[2];
void (*function)(void) = lists;
struct point *literal = &(struct point){ 5, 6 };
int distance = &table[4] - table, copied = origin.y, exists = &shape ? 1 : 2;
unsigned address = (unsigned)table + 4;
struct node { struct node *self; } node = { &node };
struct { int count; short items[]; } flexible = { 3, { 7, 8, 9 } };
int tentative[];
int tentative[] = { 1, 2 };

static void addresses(void) {
    TRUE(*element == 13 && corner == &shape.corners[1].y && function == lists && node.self == &node);
    TEXT("ext", rest);
    TRUE(letter == 'x' && literal->y == 6 && distance == 4 && copied == 4 && exists == 1);
    EQ(11, *(int *)address);
    EQ(9, flexible.items[2]);
    EQ(8, sizeof tentative);
}

static void literals(void) {
    int sum = 0;
    for (int i = 0; i < HIDE(3); i++) {
        int *fresh = (int[3]){ i };
        sum += fresh[0] + fresh[2]++;
    }
    EQ(3, sum);
    EQ(2, ++(int){ 1 });
    EQ(12, sizeof (int[]){ 1, 2, 3 });
}

int main(void) {
    lists();
    designators();
    addresses();
    literals();
}
