/* printf under its name in IBM's simulator. */
#ifndef _LIBSIM_H
#define _LIBSIM_H

#include <stdio.h>

#define sim_printf printf

#endif
