/* POSIX's calls for files and time, over newlib's host calls. */

#include <fcntl.h>
#include <private/host.h>
#include <sys/time.h>
#include <unistd.h>

#define CALL(function, ...) HOST_CALL(HOST_POSIX, function, __VA_ARGS__)

/* The host takes Linux's flags, and gives a new file its own default rights. */
int open(const char *name, int flags, ...) {
    int sent = (flags & O_ACCMODE) | (flags & O_CREAT ? 0x40 : 0) | (flags & O_EXCL ? 0x80 : 0) |
               (flags & O_TRUNC ? 0x200 : 0) | (flags & O_APPEND ? 0x400 : 0);
    return CALL(15, name, sent);
}

int creat(const char *name, mode_t mode) {
    return CALL(3, name, mode);
}

int close(int file) {
    return CALL(2, file);
}

int dup(int file) {
    return CALL(30, file);
}

int dup2(int file, int copy) {
    return CALL(50, file, copy);
}

ssize_t read(int file, void *bytes, size_t length) {
    return CALL(16, file, bytes, length);
}

ssize_t write(int file, const void *bytes, size_t length) {
    return CALL(27, file, bytes, length);
}

ssize_t pread(int file, void *bytes, size_t length, off_t offset) {
    return CALL(65, file, bytes, length, offset);
}

ssize_t pwrite(int file, const void *bytes, size_t length, off_t offset) {
    return CALL(66, file, bytes, length, offset);
}

off_t lseek(int file, off_t offset, int whence) {
    return CALL(9, file, offset, whence);
}

int fsync(int file) {
    return CALL(48, file);
}

int ftruncate(int file, off_t length) {
    return CALL(28, file, length);
}

int truncate(const char *name, off_t length) {
    return CALL(52, name, length);
}

int fstat(int file, struct stat *status) {
    return CALL(4, file, status);
}

int stat(const char *name, struct stat *status) {
    return CALL(23, name, status);
}

int lstat(const char *name, struct stat *status) {
    return CALL(10, name, status);
}

int access(const char *name, int rights) {
    return CALL(29, name, rights);
}

int unlink(const char *name) {
    return CALL(24, name);
}

int mkdir(const char *name, mode_t mode) {
    return CALL(35, name, mode);
}

int rmdir(const char *name) {
    return CALL(37, name);
}

int chdir(const char *name) {
    return CALL(33, name);
}

char *getcwd(char *name, size_t size) {
    return CALL(43, name, size) ? name : NULL;
}

int getpagesize(void) {
    return CALL(6, 0);
}

/* A run is the same wherever its text goes. */
int isatty(int file) {
    (void)file;
    return 0;
}

time_t time(time_t *seconds) {
    return CALL(31, seconds);
}

int gettimeofday(struct timeval *now, void *zone) {
    return CALL(7, now, zone);
}

int nanosleep(const struct timespec *length, struct timespec *left) {
    return CALL(32, length, left);
}

int usleep(useconds_t microseconds) {
    struct timespec length = {microseconds / 1000000, microseconds % 1000000 * 1000};
    return nanosleep(&length, NULL);
}

unsigned sleep(unsigned seconds) {
    struct timespec length = {seconds, 0};
    return nanosleep(&length, NULL) == 0 ? 0 : seconds;
}
