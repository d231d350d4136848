/* The allocators, under their traditional header's name. */
#ifndef _MALLOC_H
#define _MALLOC_H

#include <stdlib.h>

#endif
