/* The results of lv2's calls, as Sony's SDK names them. Its names for errors are errno.h's here. */
#include <cell/error.h>
