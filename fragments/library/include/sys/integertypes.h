/* stdint.h, under the name that it also has in Sony's SDK. */
#include <stdint.h>
