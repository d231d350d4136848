_Complex int z; // error: `_Complex int` is not supported
_Atomic int counter; // error: `_Atomic` is not supported
extern __ea int *far; // error: `__ea` is not supported
double imaginary = 2i; // error: an imaginary integer is not supported
typedef int pair __attribute__((vector_size(8))); // error: a vector of 8 bytes is not supported
int *wide __attribute__((mode(DI))); // error: `mode` on anything but a number is not supported
register int scratch asm("$75"); // error: cannot hold a global
register int nowhere asm("$128"); // error: there is no register `$128`
void body(int n) {
    int inner(void) { return n; } // error: a function within a function is not supported
    struct { int a[n]; } s; // error: a variable-length array in a struct or union is not supported
    static int guarded __attribute__((cleanup(body))); // error: only an automatic variable
    union __attribute__((transparent_union)) { double d; } u; // error: anything but a union of words
    1.0i < 2; // error: `<` cannot take `_Complex double` and `int`
    register struct { int a; } pinned asm("$80"); // error: in a named register is not supported
    __builtin_mul_overflow((__int128)n, 2, &n); // error: checked arithmetic on `__int128`
    asm goto("" : : : : out); // error: `asm goto` is not supported
    asm("" : : "f"(n)); // error: the constraint `f` is not supported
    asm("ai %0, %1, 1" : "+r"(n)); // error: `%1` names no operand
    __builtin_return_address(0); // error: `__builtin_return_address` is not supported
}

#pragma redefine_extname f g // error: `#pragma redefine_extname` is not supported

vector int three = (vector int)(1, 2, 3); // error: takes 1 or 4 numbers here, but has 3

#include <vector> // error: <vector> is C++

class Truck { int x; }; // error: `class` is C++
int not_reported = ;

template <typename T> T twice(T x); // error: `template` is C++

extern "C" { int f(void); } // error: `extern "C"` is C++

void scale(float &x); // error: a reference is C++

float f(float x) { return std::min(x, 1.0f); } // error: `std::` is C++

void send(int n) { __builtin_check(2, n); } // error: sends what a pointer points to
