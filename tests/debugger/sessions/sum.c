#include <spu_mfcio.h>
#include <stdio.h>

typedef struct { short x, y; float weight; } Point;
Point points[4] __attribute__((aligned(16))) = {{1, 2, 0.5f}, {3, 4, 1.5f}};
unsigned char line[128] __attribute__((aligned(128)));
int total;

int square(int n) {
    int result = n * n;
    return result;
}

int main(unsigned long long spu, unsigned long long input) {
    vec_float4 lanes = {1, 2.5f, -3, 4};
    for (int i = 1; i <= 3; i++)
        total += square(i);
    mfc_get(line, input, 16, 5, 0, 0);
    mfc_write_tag_mask(1 << 5);
    mfc_read_tag_status_all();
    line[0] = 'X';
    mfc_put(line, input, 16, 5, 0, 0);
    mfc_read_tag_status_all();
    printf("%d %g\n", total, lanes[1]);
    return total + points[3].x;
}
