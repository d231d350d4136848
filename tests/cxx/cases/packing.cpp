// Structs that look aligned in the IR, and are not.
#include <spu_intrinsics.h>

#include "check.h"

struct Plain { vec_float4 v; float a, b, c, d; };
struct __attribute__((packed)) Packed { vec_float4 v; float a, b, c, d; };
typedef Plain Lowered __attribute__((aligned(4)));
#pragma pack(push, 4)
struct Pragma { vec_float4 v; float a, b, c, d; };
template <class T> struct Template { vec_float4 v; T a, b, c, d; };
#pragma pack(pop)
struct Nested : Pragma {};

#define READS(T)                                                                                \
    __attribute__((noinline)) static float read_##T(T *p) { return p->v[1] + p[0].b + p->d; }   \
    __attribute__((noinline)) static float copy_##T(T it) { return it.v[1] + it.b + it.d; }
typedef Template<float> Instance;
READS(Plain) READS(Packed) READS(Lowered) READS(Pragma) READS(Instance) READS(Nested)

// The cast says that `a` is aligned, and nothing of the struct.
struct Floats { float first, a, b, c, d, rest[3]; };
__attribute__((noinline)) static float cast(Floats *p) { return (*(vec_float4 *)&p->a)[1] + p->first; }

alignas(16) static float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

int main() {
    float *volatile odd = numbers + 1;
    EQ(13, read_Plain((Plain *)(odd - 1)));
    EQ(13, copy_Plain(*(Plain *)(odd - 1)));
#define CHECK(T) EQ(16, read_##T((T *)odd)); EQ(16, copy_##T(*(T *)odd));
    CHECK(Packed) CHECK(Lowered) CHECK(Pragma) CHECK(Instance) CHECK(Nested)
    EQ(8, cast((Floats *)(odd + 2)));
}
