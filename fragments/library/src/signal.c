/* C's signals. */

#include <errno.h>
#include <private/services.h>
#include <signal.h>

static void (*handlers[NSIG])(int);

void (*signal(int number, void (*handler)(int)))(int) {
    if (number <= 0 || number >= NSIG || number == SIGKILL)
        return errno = EINVAL, SIG_ERR;
    void (*old)(int) = handlers[number];
    handlers[number] = handler;
    return old;
}

/* A handler serves once, as in newlib. */
int raise(int number) {
    if (number <= 0 || number >= NSIG)
        return errno = EINVAL, -1;
    void (*handler)(int) = handlers[number];
    if (handler == SIG_DFL)
        __spu_fail("signal %d was raised, and has no handler", number);
    if (handler != SIG_IGN) {
        handlers[number] = SIG_DFL;
        handler(number);
    }
    return 0;
}
