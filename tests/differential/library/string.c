#include <ctype.h>
#include <stdio.h>
#include <string.h>

static _Alignas(16) char memory[256];

static void reset(void) {
    for (int i = 0; i < 256; i++)
        memory[i] = (char)(i % 127 + 1);
}

static unsigned hash(unsigned sum) {
    for (int i = 0; i < 256; i++)
        sum = sum * 31 + memory[i];
    return sum;
}

static int sign(int x) {
    return (x > 0) - (x < 0);
}

static int offset(const void *found, const char *text) {
    return found ? (int)((const char *)found - text) : -1;
}

static void every_alignment(size_t size) {
    unsigned copied = 0, moved = 0, filled = 0, compared = 0, measured = 0;
    for (int to = 0; to < 16; to++) {
        for (int from = 0; from < 16; from += 1 + (size > 17) * 2) {
            reset();
            copied = hash(copied + offset(memcpy(memory + to, memory + 128 + from, size), memory));
            memory[to + size - from % (size + 1)] += to - 8;
            compared = compared * 3 + sign(memcmp(memory + to, memory + 128 + from, size));
            memmove(memory + 16 + to, memory + 3 * from, size);
            moved = hash(moved);
        }
        reset();
        filled = hash(filled + offset(memset(memory + to, 0x1AB, size), memory));
        memory[to + size] = memory[to / 2] = 0;
        measured = measured * 7 + strlen(memory + to);
    }
    printf("%d: %x %x %x %x %x\n", (int)size, copied, moved, filled, compared, measured);
}

static void two_strings(const char *a, const char *b) {
    printf("%d %d %d %d %d %d %d %d %d %d ", sign(strcmp(a, b)), sign(strncmp(a, b, 2)),
           offset(strstr(a, b), a), offset(strchr(a, *b), a), offset(strrchr(a, *b), a),
           offset(strpbrk(a, b), a), offset(memchr(a, *b, strlen(a)), a), (int)strspn(a, b),
           (int)strcspn(a, b), (int)strnlen(a, 3));
    reset();
    strncat(strcat(strcpy(memory + 3, a), b), a, 2);
    strncpy(memory + 100, b, 4);
    printf("%d ", offset(stpcpy(memory + 150, a), memory));
    printf("%x", hash(0));
    for (char *token = strtok(memory + 3, b); token; token = strtok(NULL, b))
        printf(" %d", offset(token, memory));
    putchar('\n');
}

int main(void) {
    static const size_t sizes[] = {0, 1, 2, 7, 15, 16, 17, 32, 63, 64, 65, 100};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        every_alignment(sizes[i]);

    static const char *const texts[] = {"", "a", "ab", "abab", "b,a,,c,", ",", "\xE9t", "a text of some length"};
    for (int i = 0; i < 64; i++)
        two_strings(texts[i / 8], texts[i % 8]);

    int (*const classes[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                                   islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int c = EOF; c < 256; c++) {
        int bits = 0;
        for (int i = 0; i < 12; i++)
            bits = bits * 2 + (classes[i](c) != 0);
        printf("%d: %x %d %d\n", c, bits, tolower(c), toupper(c));
    }
    return 0;
}
