/* Searches in wide strings, and the copies that have a limit. */

#include <string.h>
#include <wchar.h>

int wmemcmp(const wchar_t *a, const wchar_t *b, size_t count) {
    for (; count > 0; a++, b++, count--)
        if (*a != *b)
            return *a < *b ? -1 : 1;
    return 0;
}

wchar_t *wmemchr(const wchar_t *text, wchar_t wanted, size_t count) {
    for (; count > 0; text++, count--)
        if (*text == wanted)
            return (wchar_t *)text;
    return NULL;
}

wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count) {
    return memmove(to, from, count * sizeof *to);
}

static size_t length_up_to(const wchar_t *text, size_t most) {
    const wchar_t *end = wmemchr(text, 0, most);
    return end ? end - text : most;
}

wchar_t *wcsncpy(wchar_t *to, const wchar_t *from, size_t count) {
    const size_t length = length_up_to(from, count);
    wmemset(to + length, 0, count - length);
    return wmemcpy(to, from, length);
}

wchar_t *wcsncat(wchar_t *to, const wchar_t *from, size_t most) {
    const size_t length = length_up_to(from, most);
    wmemcpy(to + wcslen(to), from, length)[length] = 0;
    return to;
}

wchar_t *wcsrchr(const wchar_t *text, wchar_t wanted) {
    for (size_t i = wcslen(text) + 1; i-- > 0;)
        if (text[i] == wanted)
            return (wchar_t *)text + i;
    return NULL;
}

wchar_t *wcsstr(const wchar_t *text, const wchar_t *wanted) {
    const size_t length = wcslen(wanted);
    for (; wcsncmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (wchar_t *)text;
}

static size_t span(const wchar_t *text, const wchar_t *set, int is_in_set) {
    size_t length = 0;
    while (text[length] && (wcschr(set, text[length]) != NULL) == is_in_set)
        length++;
    return length;
}

size_t wcsspn(const wchar_t *text, const wchar_t *set) {
    return span(text, set, 1);
}

size_t wcscspn(const wchar_t *text, const wchar_t *set) {
    return span(text, set, 0);
}

wchar_t *wcspbrk(const wchar_t *text, const wchar_t *set) {
    text += wcscspn(text, set);
    return *text ? (wchar_t *)text : NULL;
}

wchar_t *wcstok(wchar_t *text, const wchar_t *separators, wchar_t **rest) {
    text = text ? text : *rest;
    text += wcsspn(text, separators);
    *rest = text + wcscspn(text, separators);
    if (**rest)
        *(*rest)++ = 0;
    return *text ? text : NULL;
}
