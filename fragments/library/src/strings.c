/* The string functions that BSD and POSIX add to C's. */

#include <ctype.h>
#include <stdint.h>
#include <strings.h>

int strncasecmp(const char *a, const char *b, size_t most) {
    for (; most > 0; a++, b++, most--)
        if (tolower(*a) != tolower(*b) || !*a)
            return tolower(*a) - tolower(*b);
    return 0;
}

int strcasecmp(const char *a, const char *b) {
    return strncasecmp(a, b, SIZE_MAX);
}

void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

void bcopy(const void *from, void *to, size_t size) {
    memmove(to, from, size);
}

void bzero(void *to, size_t size) {
    memset(to, 0, size);
}

int bcmp(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size);
}

int ffs(int bits) {
    return __builtin_ffs(bits);
}

char *index(const char *text, int wanted) {
    return strchr(text, wanted);
}

char *rindex(const char *text, int wanted) {
    return strrchr(text, wanted);
}
