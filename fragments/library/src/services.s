# The host's services as functions, for the parts of the library that are in C.

.include "private/function.inc"

.macro service name, code
function \name
    stop    \code
    bi      $lr
end \name
.endm

service __spu_vfprintf, SERVICE_VFPRINTF
service __spu_vsnprintf, SERVICE_VSNPRINTF
service __spu_write, SERVICE_WRITE
service __spu_format_float, SERVICE_FORMAT_FLOAT
service __spu_grow_heap, SERVICE_GROW_HEAP
