/* A part of libmisc.h, as IBM's SDK offers it. */
#ifndef _FREE_ALIGN_H
#define _FREE_ALIGN_H

#include <libmisc.h>

#endif
