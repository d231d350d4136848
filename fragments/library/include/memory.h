/* string.h under an older name. */
#ifndef _MEMORY_H
#define _MEMORY_H

#include <string.h>

#endif
