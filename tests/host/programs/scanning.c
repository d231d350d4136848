/* scanf's conversions. A host's C library passes the same checks. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    int a, b, c, taken;
    assert(sscanf(" -12 0x1f 017", "%d%i%i%n", &a, &b, &c, &taken) == 3);
    assert(a == -12 && b == 31 && c == 15 && taken == 13);
    assert(sscanf("12345", "%2d%*1d%d", &a, &b) == 2 && a == 12 && b == 45);
    assert(sscanf("ff,0X10 ,17", "%x,%X ,%o", &a, &b, &c) == 3 && a == 255 && b == 16 && c == 15);
    assert(sscanf("7 % 8", "%d%%%d", &a, &b) == 2 && b == 8);
    assert(sscanf("", "%d", &a) == EOF && sscanf("  ", "%d", &a) == EOF);
    assert(sscanf("x", "%d", &a) == 0 && sscanf("1;2", "%d,%d", &a, &b) == 1);
    assert(sscanf("1", "%d %d", &a, &b) == 1 && sscanf("0", "%i", &a) == 1 && a == 0);

    signed char tiny[2] = {9, 9};
    short small;
    unsigned long long wide;
    assert(sscanf("-2 300 18446744073709551615", "%hhd %hd %llu", tiny, &small, &wide) == 3);
    assert(tiny[0] == -2 && tiny[1] == 9 && small == 300 && wide == ~0ull);

    float single;
    double x, y, z;
    assert(sscanf("-1.5e2 .1 0x1.8p-1 5.", "%f%lf%la%lg", &single, &x, &y, &z) == 4);
    assert(single == -150 && x == 0.1 && y == 0.75 && z == 5);
    assert(sscanf("-Infinity nan 0.001", "%lf %lf %le", &x, &y, &z) == 3);
    assert(x < -1e308 && y != y && z == 0.001 && sscanf(".", "%lf", &x) == 0);

    char word[8], rest[8], pair[2];
    assert(sscanf("key]=a b\nz", "%[]a-z]=%[^\n]%2c", word, rest, pair) == 3);
    assert(!strcmp(word, "key]") && !strcmp(rest, "a b") && pair[0] == '\n' && pair[1] == 'z');
    assert(sscanf("  abcdefghij", "%7s%s", word, rest) == 2 && !strcmp(rest, "hij"));
    assert(sscanf("1", "%[a-z]", word) == 0);
    return 0;
}
