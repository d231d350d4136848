#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static uint32_t next(void) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 8;
}

static void conversions(void) {
    static const char *const texts[] = {
        "0", " +42x", "-017", "0x1F", "0xg", "zz", "", "-", "9223372036854775807",
        "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
        "18446744073709551616", "1.5e3", ".5", "5.", ".", "1e", "1e-5x", "0x1.8p1", "-INFinity",
        "0.1", "1.7976931348623157e308", "1e309", "2.2250738585072014e-308", "1e-400", "1e23",
        "3.14159265358979323846264338327950288419716939937510", "9007199254740993",
    };
    static const int bases[] = {0, 2, 10, 16, 36};
    for (size_t i = 0; i < COUNT(texts); i++) {
        char *end;
        for (size_t j = 0; j < COUNT(bases); j++) {
            errno = 0;
            printf("%lld ", strtoll(texts[i], &end, bases[j]));
            printf("%d %d ", (int)(end - texts[i]), errno == ERANGE);
            printf("%llu ", strtoull(texts[i], NULL, bases[j]));
        }
        errno = 0;
        printf("%.17g ", strtod(texts[i], &end));
        printf("%d %d\n", (int)(end - texts[i]), errno == ERANGE);
    }
    printf("%d %lld %d %d %lld\n", atoi(" -12"), llabs(-5000000000), div(-7, 2).quot, div(-7, 2).rem,
           lldiv(5000000000, 7).rem);
}

static int by_value(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static int by_text(const void *a, const void *b) {
    return memcmp(a, b, 3);
}

static void sorting(size_t count) {
    int values[40];
    char texts[40 * 3 + 1] = "";
    for (size_t i = 0; i < count; i++) {
        values[i] = (int)(next() % 50) - 25;
        sprintf(texts + 3 * i, "%03u", (unsigned)(next() % 1000));
    }
    qsort(values, count, sizeof *values, by_value);
    qsort(texts, count, 3, by_text);
    for (size_t i = 0; i < count; i++)
        printf("%d ", values[i]);
    for (int key = -26; key < 27; key++)
        putchar(bsearch(&key, values, count, sizeof key, by_value) ? '+' : '-');
    puts(texts);
}

/* Each block is filled with its own byte, which must survive what happens to the others. */
static void allocation(void) {
    unsigned char *blocks[32] = {0};
    size_t sizes[32] = {0};
    int wrong = 0;
    for (int round = 0; round < 1500; round++) {
        size_t i = next() % 32, size = next() % 300 + 1, kept = 0;
        int how = (int)(next() % 4);
        if (how > 0)
            free(blocks[i]);
        if (how == 0)
            blocks[i] = realloc(blocks[i], size), kept = size < sizes[i] ? size : sizes[i];
        else if (how == 1)
            blocks[i] = calloc(size, 1), wrong += blocks[i][size - 1] != 0;
        else if (how == 2)
            blocks[i] = aligned_alloc(128, size = 128), wrong += (uintptr_t)blocks[i] % 128 != 0;
        else
            blocks[i] = malloc(size);
        for (size_t at = 0; at < kept; at++)
            wrong += blocks[i][at] != i;
        memset(blocks[i], (int)i, sizes[i] = size);
    }
    printf("%d wrong, %s\n", wrong, strdup("copied"));
}

static void say(const char *format, ...) {
    char text[12];
    va_list list, again;
    va_start(list, format);
    va_copy(again, list);
    int length = vsnprintf(text, sizeof text, format, list);
    vprintf(format, again);
    va_end(again);
    va_end(list);
    fprintf(stdout, " %d [%s]\n", length, text);
}

static void output(void) {
    say("%s", "short");
    say("%5d|%-6.2f|%c|%" PRIx64 "|%" PRId8, 42, 2.5, 'x', UINT64_MAX, INT8_MIN);
    say("%d %u %lld %g %g %g", INT_MIN, UINT_MAX, LLONG_MIN, DBL_MAX, DBL_EPSILON, FLT_MIN);
    printf("%d\n", snprintf(NULL, 0, "%d", 12345));
    fputs("fputs ", stdout), fputc('c', stdout), fwrite("fwrite\n", 1, 7, stdout), fflush(stdout);
}

static jmp_buf landing;

static void descend(int depth, int value) {
    if (depth == 0)
        longjmp(landing, value);
    if (depth > 0)
        descend(depth - 1, value);
    puts("not reached");
}

static void jumps(int unchanged) {
    volatile int times = 0;
    switch (setjmp(landing)) {
    case 0: times++, descend(5, 0); break;
    case 1: times++, descend(3, 7); break;
    case 7: printf("%d jumps, %d\n", times, unchanged); break;
    }
}

static void first_handler(void) {
    puts("registered first");
}

static void second_handler(void) {
    puts("registered second");
}

int main(void) {
    atexit(first_handler);
    atexit(second_handler);
    conversions();
    for (size_t count = 0; count <= 40; count += 1 + count / 4)
        sorting(count);
    allocation();
    output();
    jumps((int)next());
    return 0;
}
