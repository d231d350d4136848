/* Constructors and destructors. A program that has none is linked without this. */

#include <stdlib.h>

typedef void (*Function)(void);
typedef __vector signed char Register;

extern Function __preinit_array_start[], __preinit_array_end[], __init_array_start[], __init_array_end[],
    __fini_array_start[], __fini_array_end[], __ctors_start[], __ctors_end[], __dtors_start[], __dtors_end[];

void _init(void), _fini(void);
int main(Register, Register, Register, Register);

/* A table may have padding, and the marks with which GCC's start-up files begin and end it. */
static void call(Function function) {
    if (function != 0 && function != (Function)-1)
        function();
}

__attribute__((no_sanitize("address"))) static void forwards(Function *start, Function *end) {
    while (start != end)
        call(*start++);
}

__attribute__((no_sanitize("address"))) static void backwards(Function *start, Function *end) {
    while (end != start)
        call(*--end);
}

void __spu_construct(void) {
    forwards(__preinit_array_start, __preinit_array_end);
    backwards(__ctors_start, __ctors_end);
    forwards(__init_array_start, __init_array_end);
}

void __spu_destruct(void) {
    backwards(__fini_array_start, __fini_array_end);
    forwards(__dtors_start, __dtors_end);
}

int __spu_construct_and_run(Register a, Register b, Register c, Register d) {
    atexit(_fini);
    _init();
    return main(a, b, c, d);
}

/* A fragment's entry, if it has constructors. The linker makes `__spu_entry` the one that it would have had. */
Register __spu_entry(Register, Register, Register, Register, Register, Register, Register, Register);

Register __spu_construct_and_enter(Register a, Register b, Register c, Register d, Register e, Register f,
                                   Register g, Register h) {
    static int is_constructed;
    if (!is_constructed) {
        is_constructed = 1;
        __spu_construct();
    }
    return __spu_entry(a, b, c, d, e, f, g, h);
}
