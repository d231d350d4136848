/* BSD's string functions. All but two are in string.h too. */
#ifndef _STRINGS_H
#define _STRINGS_H

#include <string.h>

char *index(const char *, int);
char *rindex(const char *, int);

#endif
