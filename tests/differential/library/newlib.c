/* The less common parts of the C library. */

#define _GNU_SOURCE
#include <inttypes.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tgmath.h>
#include <wchar.h>
#include <wctype.h>

#define PLACE(found, start) ({ __auto_type at = (found); at ? (int)((char *)at - (char *)(start)) : -1; })

static void strings(void) {
    const char *words[] = {"", "a", "banana", "ANA", "nab", "na"};
    const wchar_t *wide[] = {L"", L"a", L"banana", L"ANA", L"nab", L"na"};
    for (int i = 0; i < 36; i++) {
        const char *a = words[i / 6], *b = words[i % 6];
        char text[16] = "xxxxxxxxxxxxxxx", *rest = text;
        printf("%d %d %d ", PLACE(strcasestr(a, b), a), PLACE(memmem(a, strlen(a), b, strlen(b)), a),
               PLACE(memrchr(a, *b, strlen(a)), a));
        printf("%d ", PLACE(memccpy(text, a, *b, strlen(a)), text));
        printf("%d %s ", PLACE(stpncpy(text + 6, b, 3), text), text);
        strcpy(text, a);
        for (char *field; (field = strsep(&rest, b));)
            printf("[%s]", field);

        const wchar_t *c = wide[i / 6], *d = wide[i % 6];
        wchar_t line[16] = L"xxxxxxxxxxxxxxx", *more;
        printf(" %d %d %d %d", PLACE(wcsstr(c, d), c), PLACE(wcsrchr(c, *d), c), PLACE(wcspbrk(c, d), c),
               PLACE(wmemchr(c, *d, wcslen(c)), c));
        printf(" %d %d %d ", (int)wcsspn(c, d), (int)wcscspn(c, d), wmemcmp(c, d, MIN(wcslen(c), wcslen(d))) > 0);
        wcsncat(wcsncpy(line, c, 8), d, 2);
        wmemmove(line + 1, line, 9);
        for (wchar_t *word = wcstok(line, L"n", &more); word; word = wcstok(NULL, L"n", &more)) {
            printf("%d", (int)wcstombs(text, word, sizeof text));
            printf("[%s]", text);
        }
        printf(" %d %d %d %d\n", (int)mbstowcs(line, a, 4), mblen(b, 1), !!iswupper(*d), (int)towupper(*d));
    }
}

static void random_numbers(void) {
    unsigned short own[3] = {1, 2, 3};
    srand48(-77);
    for (int i = 0; i < 8; i++) {
        printf("%a ", drand48()), printf("%ld ", lrand48()), printf("%ld ", mrand48());
        printf("%a ", erand48(own)), printf("%ld ", nrand48(own)), printf("%ld\n", jrand48(own));
    }
    printf("%d ", seed48(own)[1]);
    printf("%ld\n", lrand48());
}

static void show(double x) {
    printf(" %.13g", isnan(x) ? NAN : x);
}

static void special_values(void) {
    static const double values[] = {0, -0.0, 1, 2, -1, -2, 3, 20, -0.5, -1.5, 172, -200.5, 1e306, -1e306, INFINITY, -INFINITY, NAN};
    for (int i = 0; i < 17; i++) {
        double x = values[i], sine, cosine;
        int sign = 1;
        show(x), show(erf(x)), show(erfc(x)), show(tgamma(x)), show(lgamma(x)), show(lgamma_r(x, &sign)), show(exp10(x));
        sincos(x, &sine, &cosine);
        show(sine), show(cosine), show(nexttoward(x + 0.25, 0) - (x + 0.25)), show(nexttowardf(1, x) - 1);
        printf(" %d\n", x > -1e9 && x != -1 && x != -2 ? sign : 0);
    }
    printf("%.17g %.17g\n", tgamma(10.0), tgamma(21.0));
    printf("%d %d %d %d\n", (int)sizeof sqrt(2.0f), (int)sizeof sqrt(2), (int)sizeof pow(2.0f, 2), (int)sizeof ldexp(1.0f, 2));
}

static void on_signal(int number) {
    printf("caught %d\n", number == SIGTERM);
}

int main(void) {
    strings();
    random_numbers();
    special_values();
    printf("%d\n", signal(SIGTERM, on_signal) == SIG_DFL);
    raise(SIGTERM);
    signal(SIGINT, SIG_IGN);
    printf("%d %d\n", raise(SIGINT), signal(-1, SIG_IGN) == SIG_ERR);
    printf("%s %d %s %d\n", setlocale(LC_ALL, "C"), !setlocale(LC_ALL, "none"), localeconv()->decimal_point,
           !getenv("NO_SUCH_VARIABLE"));
    printf("%d %d %Lg\n", (int)imaxdiv(-7, 2).rem, roundup(17, 16), strtold("2.5", NULL));
}
