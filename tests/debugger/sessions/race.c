#include <spu_mfcio.h>

volatile int buffer[4] __attribute__((aligned(16)));

static int first(void) {
    return buffer[0];
}

int main(unsigned long long spu, unsigned long long input) {
    mfc_get(buffer, input, 16, 3, 0, 0);
    return first();
}
