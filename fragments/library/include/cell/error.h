/* Success, as Sony's SDK names it. */
#ifndef _CELL_ERROR_H
#define _CELL_ERROR_H

#define CELL_OK 0

#endif
