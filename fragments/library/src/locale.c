/* What a program finds around it: an empty environment, and the "C" locale, where a character is a byte. */

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

char *getenv(const char *name) {
    (void)name;
    return NULL;
}

char *setlocale(int category, const char *name) {
    const int is_known = !name || !*name || strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
    return is_known && category >= LC_ALL && category <= LC_TIME ? "C" : NULL;
}

struct lconv *localeconv(void) {
    static struct lconv conventions = {
        ".", "", "", "", "", "", "", "", "", "",
        CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX,
        CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX,
    };
    return &conventions;
}

int mbtowc(wchar_t *to, const char *from, size_t most) {
    if (!from || most == 0)
        return from ? -1 : 0;
    if (to)
        *to = *from;
    return *from != 0;
}

int mblen(const char *text, size_t most) {
    return mbtowc(NULL, text, most);
}

int wctomb(char *to, wchar_t wide) {
    if (!to)
        return 0;
    if ((unsigned)wide > UCHAR_MAX)
        return errno = EILSEQ, -1;
    *to = wide;
    return 1;
}

size_t mbstowcs(wchar_t *to, const char *from, size_t most) {
    if (!to)
        return strlen(from);
    size_t count = 0;
    while (count < most && (to[count] = from[count]))
        count++;
    return count;
}

size_t wcstombs(char *to, const wchar_t *from, size_t most) {
    size_t count = 0;
    for (char unused; !to || count < most; count++) {
        if (wctomb(to ? to + count : &unused, from[count]) < 0)
            return (size_t)-1;
        if (!from[count])
            break;
    }
    return count;
}
