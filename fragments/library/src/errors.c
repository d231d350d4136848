/* Error numbers as text. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

char *strerror(int number) {
    switch (number) {
    case 0: return "No error";
    case EBADF: return "No such stream";
    case ENOMEM: return "Out of memory";
    case EINVAL: return "Invalid argument";
    case EDOM: return "Argument outside the domain";
    case ERANGE: return "Result out of range";
    case EILSEQ: return "Invalid character";
    default: return "Unknown error";
    }
}

void perror(const char *what) {
    if (what && *what)
        fprintf(stderr, "%s: ", what);
    fprintf(stderr, "%s\n", strerror(errno));
}
