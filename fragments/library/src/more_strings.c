/* The string functions that newlib has from BSD, GNU and DOS. */

#define _GNU_SOURCE
#include <ctype.h>
#include <string.h>

void *memccpy(void *to, const void *from, int last, size_t most) {
    const char *found = memchr(from, last, most);
    char *end = mempcpy(to, from, found ? found + 1 - (const char *)from : most);
    return found ? end : NULL;
}

void *memrchr(const void *bytes, int wanted, size_t size) {
    while (size-- > 0)
        if (((const char *)bytes)[size] == (char)wanted)
            return (char *)bytes + size;
    return NULL;
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size) {
    for (const char *at = bytes; size >= wanted_size; at++, size--)
        if (memcmp(at, wanted, wanted_size) == 0)
            return (char *)at;
    return NULL;
}

char *stpncpy(char *to, const char *from, size_t size) {
    return strncpy(to, from, size) + strnlen(from, size);
}

size_t strlcpy(char *to, const char *from, size_t room) {
    const size_t length = strlen(from);
    if (room > 0)
        *(char *)mempcpy(to, from, length < room ? length : room - 1) = 0;
    return length;
}

size_t strlcat(char *to, const char *from, size_t room) {
    const size_t used = strnlen(to, room);
    return used + strlcpy(to + used, from, room - used);
}

char *strsep(char **rest, const char *separators) {
    char *field = *rest;
    if (field && (*rest = strpbrk(field, separators)))
        *(*rest)++ = 0;
    return field;
}

char *strcasestr(const char *text, const char *wanted) {
    const size_t length = strlen(wanted);
    for (; strncasecmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strlwr(char *text) {
    for (char *at = text; *at; at++)
        *at = tolower(*at);
    return text;
}

char *strupr(char *text) {
    for (char *at = text; *at; at++)
        *at = toupper(*at);
    return text;
}
