/* A part of libmisc.h, as IBM's SDK offers it. */
#ifndef _MALLOC_ALIGN_H
#define _MALLOC_ALIGN_H

#include <libmisc.h>

#endif
