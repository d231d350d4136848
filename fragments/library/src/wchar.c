/* Wide strings. */

#include <string.h>
#include <wchar.h>

size_t wcslen(const wchar_t *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

int wcsncmp(const wchar_t *a, const wchar_t *b, size_t most) {
    for (; most > 0; a++, b++, most--)
        if (*a != *b || !*a)
            return (*a > *b) - (*a < *b);
    return 0;
}

int wcscmp(const wchar_t *a, const wchar_t *b) {
    return wcsncmp(a, b, SIZE_MAX);
}

wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count) {
    return memcpy(to, from, count * sizeof *to);
}

wchar_t *wmemset(wchar_t *to, wchar_t value, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = value;
    return to;
}

wchar_t *wcscpy(wchar_t *to, const wchar_t *from) {
    return wmemcpy(to, from, wcslen(from) + 1);
}

wchar_t *wcscat(wchar_t *to, const wchar_t *from) {
    wcscpy(to + wcslen(to), from);
    return to;
}

wchar_t *wcschr(const wchar_t *text, wchar_t wanted) {
    for (; *text != wanted; text++)
        if (!*text)
            return NULL;
    return (wchar_t *)text;
}
