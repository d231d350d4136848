#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(void) {
#ifndef __SPU__
    setenv("TZ", "GMT", 1);
#endif
    char text[200];
    /* Around each new year from 1903 to 2037, then all through those years. */
    for (int i = 0; i < 400; i++) {
        struct tm date = {.tm_year = 3 + i % 135, .tm_mday = i % 9 - 4, .tm_min = 61 * i};
        if (i >= 135)
            date.tm_mon = i % 31 - 15, date.tm_sec = -i * i;
        time_t time = mktime(&date);
        strftime(text, sizeof text, "%A %B %c %C %D %F %g %G %h %j %r %R %u %U %V %w %W %Ex %EX %OH %z %Z %t%%", &date);
        printf("%ld %s %d %g %s", (long)time, text, localtime(&time)->tm_yday, difftime(time, 5), ctime(&time));
        printf("%d\n", (int)strftime(text, i % 12, "%T", &date));
    }
}
