/* What compiled C++ calls besides `new` and `delete`. */

#include <stdlib.h>

_Noreturn void __spu_fail(const char *, ...);

char __dso_handle;

void __cxa_pure_virtual(void) { __spu_fail("a pure virtual function was called"); }
void __cxa_deleted_virtual(void) { __spu_fail("a deleted virtual function was called"); }

/* GCC's code calls these around the constructor of a function's static. */
int __cxa_guard_acquire(char *is_done) { return !*is_done; }
void __cxa_guard_release(char *is_done) { *is_done = 1; }

/* The destructor of a static, which waits for the program's end. */
typedef struct waiting {
    void (*destroy)(void *);
    void *object;
    struct waiting *earlier;
} waiting;

static waiting *latest;

static void destroy_all(void) {
    while (latest) {
        waiting next = *latest;
        latest = next.earlier;
        next.destroy(next.object);
    }
}

int __cxa_atexit(void (*destroy)(void *), void *object, void *library) {
    waiting *added = malloc(sizeof *added);
    if (!added || !latest && atexit(destroy_all) != 0)
        __spu_fail("there is no room to note the destructor of a static");
    *added = (waiting){destroy, object, latest};
    latest = added;
    return 0;
}

/* The linker gives a fragment this in its place, since that never exits. */
int __spu_never_at_exit(void) { return 0; }
