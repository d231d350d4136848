/* Counts the primes in each range that the PPU mails, until the range is empty. */
#include <spu_mfcio.h>
#include <stdio.h>

#define STOP_FOR_ORDERS 0x10

typedef struct {
    unsigned length; /* of a range */
    unsigned total;
    unsigned padding[2];
} Control;

static Control control __attribute__((aligned(16)));
unsigned largest __attribute__((aligned(16)));

static int is_prime(unsigned n) {
    for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return 0;
    return n >= 2;
}

int main(unsigned long long id, unsigned long long argp, unsigned long long envp) {
    mfc_write_tag_mask(1);
    mfc_get(&control, argp, sizeof control, 0, 0, 0);
    mfc_read_tag_status_all();
    for (unsigned first; (first = spu_read_in_mbox()) != ~0u;) {
        unsigned count = 0;
        for (unsigned n = first; n < first + control.length; n++) {
            if (is_prime(n)) {
                count++;
                largest = n;
            }
        }
        control.total += count;
        spu_write_out_intr_mbox(count);
    }
    mfc_put(&control, argp, sizeof control, 0, 0, 0);
    mfc_read_tag_status_all();
    spu_stop(STOP_FOR_ORDERS);
    if (spu_read_signal1())
        printf("SPE %llu found %u\n", id, control.total);
    return 0;
}
