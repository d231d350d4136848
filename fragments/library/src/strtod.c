/* Floating-point numbers from text. They are worked out to about 100 bits and then rounded. */

#include <ctype.h>
#include <errno.h>
#include <private/libm.h>
#include <stdbool.h>
#include <stdlib.h>

/* Far beyond the range of a double, and far within that of an int. */
#define HUGE_EXPONENT 5000

/* Steps over a lower-case word, which the text may have in either case. */
static bool accept(const char **at, const char *word) {
    int length = 0;
    for (; word[length]; length++)
        if (tolower((*at)[length]) != word[length])
            return false;
    *at += length;
    return true;
}

static bool is_digit(char c, int base) {
    return base == 16 ? isxdigit(c) : isdigit(c);
}

static bool starts_number(const char *at, int base) {
    return is_digit(at[at[0] == '.'], base);
}

/* Reads digits with a point among them, as result * base^*places. */
static pair digits(const char **at, int base, int *places) {
    pair value = exactly(0);
    for (bool after_point = false;; ++*at) {
        char c = **at;
        if (c == '.' && !after_point) {
            after_point = true;
        } else if (!is_digit(c, base)) {
            return value;
        } else if (value.hi < 0x1p110) {
            int digit = isdigit(c) ? c - '0' : tolower(c) - 'a' + 10;
            value = add(multiply(value, exactly(base)), exactly(digit));
            *places -= after_point;
        } else {
            *places += !after_point;
        }
    }
}

static int exponent(const char **at, char letter) {
    const char *sign = *at + 1;
    if (tolower(**at) != letter || !isdigit(sign[*sign == '-' || *sign == '+']))
        return 0;
    long value = strtol(sign, (char **)at, 10);
    return value > HUGE_EXPONENT ? HUGE_EXPONENT : value < -HUGE_EXPONENT ? -HUGE_EXPONENT : (int)value;
}

/* value * 10^n, as value * 5^n * 2^n so that nothing overflows early. */
static double times_power_of_ten(pair value, int n) {
    n = n > 330 ? 330 : n < -400 ? -400 : n;
    pair power = exactly(1), square = exactly(5);
    for (int bits = abs(n); bits > 0; bits >>= 1) {
        if (bits & 1)
            power = multiply(power, square);
        square = multiply(square, square);
    }
    return ldexp((n < 0 ? divide(value, power) : multiply(value, power)).hi, n);
}

static double magnitude(const char **at) {
    bool hexadecimal = (*at)[0] == '0' && tolower((*at)[1]) == 'x' && starts_number(*at + 2, 16);
    *at += hexadecimal ? 2 : 0;
    int places = 0;
    pair value = digits(at, hexadecimal ? 16 : 10, &places);
    double result = hexadecimal ? ldexp(value.hi, 4 * places + exponent(at, 'p'))
                                : times_power_of_ten(value, places + exponent(at, 'e'));
    if (value.hi != 0 && (exponent_of(result) == 1024 || exponent_of(result) == -1023))
        errno = ERANGE;
    return result;
}

double strtod(const char *text, char **end) {
    const char *at = text;
    while (isspace(*at))
        at++;
    double sign = *at == '-' ? -1 : 1, result = 0;
    at += *at == '-' || *at == '+';
    if (accept(&at, "infinity") || accept(&at, "inf"))
        result = HUGE_VAL;
    else if (accept(&at, "nan"))
        result = NOT_A_NUMBER;
    else if (starts_number(at, 10))
        result = magnitude(&at);
    else
        at = text, sign = 1;
    if (end)
        *end = (char *)at;
    return copysign(result, sign);
}

float strtof(const char *text, char **end) {
    return (float)strtod(text, end);
}

double atof(const char *text) {
    return strtod(text, NULL);
}
