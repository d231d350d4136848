/* BSD's arithmetic macros. */
#ifndef _SYS_PARAM_H
#define _SYS_PARAM_H

#include <limits.h>
#include <machine/endian.h>
#include <sys/types.h>

#define NBBY 8
#define MAXPATHLEN 1024

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define howmany(x, unit) (((x) + ((unit) - 1)) / (unit))
#define roundup(x, unit) (howmany(x, unit) * (unit))
#define powerof2(x) ((((x) - 1) & (x)) == 0)

#endif
