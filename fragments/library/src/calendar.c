/* Dates, in the Gregorian calendar. The one time zone is UTC. */

#include <stdio.h>
#include <string.h>
#include <sys/time.h>

enum { DAY = 24 * 60 * 60 };

static const char *const weekdays[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
static const char *const months[] = {"January", "February", "March",     "April",   "May",      "June",
                                     "July",    "August",   "September", "October", "November", "December"};

clock_t clock(void) {
    struct timeval now;
    return gettimeofday(&now, NULL) ? (clock_t)-1 : (clock_t)now.tv_sec * CLOCKS_PER_SEC + now.tv_usec;
}

static long long floor_divide(long long x, int y) {
    return x / y - (x % y < 0);
}

static int days_in_year(int year) {
    return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

/* The days from the start of 1970 to that of a month from 0 to 11. Counted from March, the leap day comes
   last, and every five months have 153 days. */
static long long days_until(long long year, int month) {
    year -= month < 2;
    const long long leap_days = floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
    return 365 * year + leap_days + (153 * ((month + 10) % 12) + 2) / 5 - 719468;
}

struct tm *gmtime_r(const time_t *time, struct tm *date) {
    const int days = floor_divide(*time, DAY), seconds = *time - (long long)days * DAY;
    int year = 1971 + days / 365, month = 11;
    while (days_until(year, 0) > days)
        year--;
    while (days_until(year, month) > days)
        month--;
    *date = (struct tm){
        .tm_sec = seconds % 60, .tm_min = seconds / 60 % 60, .tm_hour = seconds / 3600,
        .tm_mday = days - days_until(year, month) + 1, .tm_mon = month, .tm_year = year - 1900,
        .tm_wday = (days % 7 + 11) % 7, .tm_yday = days - days_until(year, 0),
    };
    return date;
}

struct tm *gmtime(const time_t *time) {
    static struct tm date;
    return gmtime_r(time, &date);
}

time_t mktime(struct tm *date) {
    const long long more_years = floor_divide(date->tm_mon, 12);
    const long long days = days_until(1900 + more_years + date->tm_year, date->tm_mon - 12 * more_years) + date->tm_mday - 1;
    const long long seconds = days * DAY + date->tm_hour * 3600LL + date->tm_min * 60LL + date->tm_sec;
    const time_t time = seconds;
    if (time != seconds)
        return -1;
    gmtime_r(&time, date);
    return time;
}

double difftime(time_t end, time_t start) {
    return (double)end - start;
}

/* ISO 8601's week belongs to the year of its Thursday. */
static int iso_week(const struct tm *date, int *year) {
    int thursday = date->tm_yday - (date->tm_wday + 6) % 7 + 3;
    *year = date->tm_year + 1900;
    if (thursday < 0)
        thursday += days_in_year(--*year);
    else if (thursday >= days_in_year(*year))
        thursday -= days_in_year((*year)++);
    return thursday / 7 + 1;
}

static const char *name(const char *const *names, unsigned count, unsigned index) {
    return index < count ? names[index] : "?";
}

/* Writes one conversion, and gives its length. */
static int convert(char *to, size_t room, char letter, const struct tm *date) {
    const int year = date->tm_year + 1900;
    int iso_year;
    switch (letter) {
    case 'a': return sprintf(to, "%.3s", name(weekdays, 7, date->tm_wday));
    case 'A': return sprintf(to, "%s", name(weekdays, 7, date->tm_wday));
    case 'b': case 'h': return sprintf(to, "%.3s", name(months, 12, date->tm_mon));
    case 'B': return sprintf(to, "%s", name(months, 12, date->tm_mon));
    case 'c': return strftime(to, room, "%a %b %e %T %Y", date);
    case 'C': return sprintf(to, "%02d", year / 100);
    case 'd': return sprintf(to, "%02d", date->tm_mday);
    case 'D': case 'x': return strftime(to, room, "%m/%d/%y", date);
    case 'e': return sprintf(to, "%2d", date->tm_mday);
    case 'F': return strftime(to, room, "%Y-%m-%d", date);
    case 'g': return iso_week(date, &iso_year), sprintf(to, "%02d", iso_year % 100);
    case 'G': return iso_week(date, &iso_year), sprintf(to, "%d", iso_year);
    case 'H': return sprintf(to, "%02d", date->tm_hour);
    case 'I': return sprintf(to, "%02d", (date->tm_hour + 11) % 12 + 1);
    case 'j': return sprintf(to, "%03d", date->tm_yday + 1);
    case 'm': return sprintf(to, "%02d", date->tm_mon + 1);
    case 'M': return sprintf(to, "%02d", date->tm_min);
    case 'n': return sprintf(to, "\n");
    case 'p': return sprintf(to, "%s", date->tm_hour < 12 ? "AM" : "PM");
    case 'r': return strftime(to, room, "%I:%M:%S %p", date);
    case 'R': return strftime(to, room, "%H:%M", date);
    case 'S': return sprintf(to, "%02d", date->tm_sec);
    case 't': return sprintf(to, "\t");
    case 'T': case 'X': return strftime(to, room, "%H:%M:%S", date);
    case 'u': return sprintf(to, "%d", (date->tm_wday + 6) % 7 + 1);
    case 'U': return sprintf(to, "%02d", (date->tm_yday + 7 - date->tm_wday) / 7);
    case 'V': return sprintf(to, "%02d", iso_week(date, &iso_year));
    case 'w': return sprintf(to, "%d", date->tm_wday);
    case 'W': return sprintf(to, "%02d", (date->tm_yday + 7 - (date->tm_wday + 6) % 7) / 7);
    case 'y': return sprintf(to, "%02d", year % 100);
    case 'Y': return sprintf(to, "%d", year);
    case 'z': return sprintf(to, "+0000");
    case 'Z': return sprintf(to, "GMT");
    case '%': return sprintf(to, "%%");
    default: return sprintf(to, "%%%c", letter);
    }
}

size_t strftime(char *to, size_t room, const char *format, const struct tm *date) {
    size_t used = 0;
    for (; *format; format++) {
        char piece[80];
        size_t length = 1;
        piece[0] = *format;
        if (*format == '%' && format[1]) {
            /* The "C" locale has no alternative forms. */
            format += (format[1] == 'E' || format[1] == 'O') && format[2] ? 2 : 1;
            length = convert(piece, sizeof piece, *format, date);
        }
        if (length >= room - used)
            return 0;
        memcpy(to + used, piece, length);
        used += length;
    }
    if (room > 0)
        to[used] = 0;
    return used;
}

char *asctime(const struct tm *date) {
    static char text[26];
    return strftime(text, sizeof text, "%c\n", date) ? text : NULL;
}

char *ctime(const time_t *time) {
    return asctime(gmtime(time));
}
