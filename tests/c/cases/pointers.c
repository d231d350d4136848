/* Pointers, arrays, strings and functions as values. */
#include "check.h"

static int grid[3][4] = { { 1, 2, 3, 4 }, { 5, 6, 7, 8 }, { 9, 10, 11, 12 } };
struct triple { char c[3]; } triples[5];

static int add(int a, int b) { return a + b; }
static int subtract(int a, int b) { return a - b; }
static int (*choose(int which))(int, int) { return which ? subtract : &add; }
static int apply(int operation(int, int), int pair[static const 2]) { return (***operation)(pair[0], pair[1]); }
static int (*row(int index))[4] { return &grid[index]; }

static void arithmetic(void) {
    int (*rows)[4] = HIDE(&grid[0]);
    EQ(7, rows[1][2]);
    EQ(7, 2[*(rows + 1)]);
    EQ(12, (*row(2))[3]);
    EQ(8, (*(rows + 2))[-1LL]);
    EQ(-2, rows - (grid + 2));
    EQ(3, HIDE(&triples[4]) - &triples[1]);
    EQ(5, (char *)((void *)rows + 5) - (char *)grid);
    EQ(48, sizeof grid);
    EQ(16, sizeof *rows);
    EQ(4, sizeof(0, grid));
    TRUE(rows + 1 > rows && rows != 0 && !(rows < rows));
    TYPE(int (*)[3][4], &grid);
    TYPE(const void *, 1 ? (void *)rows : (const int *)0);
    TYPE(int *, 1 ? (void *)0 : grid[0]);
    int *p = grid[1];
    p -= 2;
    EQ(3, *p--);
    EQ(3, *++p);
}

static void functions(void) {
    int (*table[])(int, int) = { add, subtract };
    EQ(-1, table[HIDE(1)](2, 3));
    EQ(5, choose(HIDE(0))(2, 3));
    EQ(4, apply(subtract, (int[]){ 9, 5 }));
    TRUE(choose(0) == add && choose(1) != add);
    TEXT("functions", __func__);
    EQ(10, sizeof __FUNCTION__);
}

static void strings(void) {
    TEXT("a\tb\\c", "a\11" "b\x5c" "c");
    EQ(4, sizeof "a\0b");
    EQ('b', "a\0b"[2]);
    EQ(0xC3, "é"[0]);
    EQ(4, sizeof u8"\u20ac");
    EQ(0x20AC, L"€"[0]);
    EQ(0xD83D, u"😀"[0]);
    EQ(0xDE00, u"\U0001F600"[1]);
    EQ(0x1F600, U"😀"[0]);
    EQ(12, sizeof("a" U"b"));
    EQ(0xE9, L'é');
    TYPE(unsigned short, u'a');
    int é = 3, $price = 4;
    EQ(7, \u00e9 + $price);
}

int main(void) {
    arithmetic();
    functions();
    strings();
}
