/* Integers from text. */

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

static int digit_value(char c) {
    return isdigit(c) ? c - '0' : isalpha(c) ? tolower(c) - 'a' + 10 : 36;
}

/* Reads a number of a type whose largest value is `largest`, and gives its two's complement. */
static uint64_t parse(const char *text, char **end, int base, uint64_t largest, bool is_signed) {
    const char *at = text, *parsed = text;
    while (isspace(*at))
        at++;
    bool negative = *at == '-', overflow = false;
    at += negative || *at == '+';
    if ((base == 0 || base == 16) && at[0] == '0' && tolower(at[1]) == 'x' && isxdigit(at[2]))
        at += 2, base = 16;
    else if (base == 0)
        base = *at == '0' ? 8 : 10;
    if (base < 2 || base > 36)
        errno = EINVAL, base = 0;

    uint64_t value = 0, limit = largest + (is_signed && negative);
    for (int digit; (digit = digit_value(*at)) < base; parsed = ++at) {
        overflow |= value >> 56 != 0 && value > (UINT64_MAX - digit) / base;
        value = value * base + digit;
    }
    if (end)
        *end = (char *)parsed;
    if (overflow || value > limit) {
        errno = ERANGE;
        return limit;
    }
    return negative ? -value : value;
}

long strtol(const char *text, char **end, int base) {
    return (long)parse(text, end, base, LONG_MAX, true);
}

unsigned long strtoul(const char *text, char **end, int base) {
    return (unsigned long)parse(text, end, base, ULONG_MAX, false);
}

long long strtoll(const char *text, char **end, int base) {
    return (long long)parse(text, end, base, LLONG_MAX, true);
}

unsigned long long strtoull(const char *text, char **end, int base) {
    return parse(text, end, base, ULLONG_MAX, false);
}

intmax_t strtoimax(const char *text, char **end, int base) {
    return strtoll(text, end, base);
}

uintmax_t strtoumax(const char *text, char **end, int base) {
    return strtoull(text, end, base);
}

int atoi(const char *text) {
    return (int)strtol(text, NULL, 10);
}

long atol(const char *text) {
    return strtol(text, NULL, 10);
}

long long atoll(const char *text) {
    return strtoll(text, NULL, 10);
}
