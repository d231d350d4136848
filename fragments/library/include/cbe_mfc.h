/* The MFC's commands, under their header's name in IBM's SDK. */
#include <spu_mfcio.h>
