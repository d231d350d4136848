/* Files and input, over newlib's host calls. */

#include <private/host.h>
#include <stdarg.h>
#include <stdio.h>

#define CALL(function, ...) HOST_CALL(HOST_STDIO, function, __VA_ARGS__)

/* The host numbers the first three streams from stdin, and our pointers start with stdout. */
static unsigned number(FILE *stream) {
    unsigned own = (unsigned)stream;
    return stream == stdin ? 1 : own + (stream == stdout || stream == stderr);
}

FILE *fopen(const char *name, const char *mode) {
    return (FILE *)CALL(10, name, mode);
}

FILE *freopen(const char *name, const char *mode, FILE *stream) {
    return CALL(14, name, mode, number(stream)) ? stream : NULL;
}

FILE *tmpfile(void) {
    return (FILE *)CALL(32, 0);
}

char *tmpnam(char *name) {
    static char own[L_tmpnam];
    name = name ? name : own;
    return CALL(33, name) ? name : NULL;
}

int fclose(FILE *stream) {
    return CALL(2, number(stream));
}

int fflush(FILE *stream) {
    /* Only a stream that is read can be behind. */
    return stream == NULL || stream == stdout || stream == stderr ? 0 : CALL(5, number(stream));
}

int fileno(FILE *stream) {
    return CALL(9, number(stream));
}

int feof(FILE *stream) {
    return CALL(3, number(stream));
}

int ferror(FILE *stream) {
    return CALL(4, number(stream));
}

void clearerr(FILE *stream) {
    CALL(1, number(stream));
}

long ftell(FILE *stream) {
    return CALL(17, number(stream));
}

int fgetpos(FILE *stream, fpos_t *position) {
    return CALL(7, number(stream), position);
}

int fseek(FILE *stream, long offset, int whence) {
    return CALL(15, number(stream), offset, whence);
}

int fsetpos(FILE *stream, const fpos_t *position) {
    return CALL(16, number(stream), position);
}

void rewind(FILE *stream) {
    CALL(28, number(stream));
}

int fgetc(FILE *stream) {
    return CALL(6, number(stream));
}

int getc(FILE *stream) {
    return fgetc(stream);
}

int getchar(void) {
    return fgetc(stdin);
}

int ungetc(int character, FILE *stream) {
    return CALL(34, character, number(stream));
}

char *fgets(char *line, int size, FILE *stream) {
    return CALL(8, line, size, number(stream)) ? line : NULL;
}

char *gets(char *line) {
    return CALL(21, line) ? line : NULL;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    return (size_t)CALL(13, items, size, count, number(stream));
}

int vfscanf(FILE *stream, const char *format, va_list arguments) {
    return CALL(36, number(stream), format, arguments.__args, arguments.__skip);
}

int vsscanf(const char *text, const char *format, va_list arguments) {
    return CALL(41, text, format, arguments.__args, arguments.__skip);
}

int vscanf(const char *format, va_list arguments) {
    return vfscanf(stdin, format, arguments);
}

int fscanf(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int count = vfscanf(stream, format, arguments);
    va_end(arguments);
    return count;
}

int sscanf(const char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int count = vsscanf(text, format, arguments);
    va_end(arguments);
    return count;
}

int scanf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int count = vscanf(format, arguments);
    va_end(arguments);
    return count;
}

int remove(const char *name) {
    return CALL(26, name);
}

int rename(const char *from, const char *to) {
    return CALL(27, from, to);
}
