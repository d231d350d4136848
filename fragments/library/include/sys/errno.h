/* errno.h, under the name that it also has in newlib. */
#include <errno.h>
