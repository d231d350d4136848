/* Output to streams and strings, over the host's services. Nothing is buffered. */

#include <errno.h>
#include <limits.h>
#include <private/services.h>
#include <stdarg.h>
#include <string.h>

/* A service gives a length, or an error's number negated. */
static int checked(int result) {
    if (result >= 0)
        return result;
    errno = -result;
    return EOF;
}

int vfprintf(FILE *stream, const char *format, va_list arguments) {
    return checked(__spu_vfprintf(stream, format, arguments.__args, arguments.__skip));
}

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
    return __spu_vsnprintf(buffer, size, format, arguments.__args, arguments.__skip);
}

int vprintf(const char *format, va_list arguments) {
    return vfprintf(stdout, format, arguments);
}

int vsprintf(char *buffer, const char *format, va_list arguments) {
    return vsnprintf(buffer, INT_MAX, format, arguments);
}

int fprintf(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vfprintf(stream, format, arguments);
    va_end(arguments);
    return length;
}

int sprintf(char *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsprintf(buffer, format, arguments);
    va_end(arguments);
    return length;
}

int snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    return size > 0 && checked(__spu_write(stream, items, size * count)) >= 0 ? count : 0;
}

int fputs(const char *text, FILE *stream) {
    return checked(__spu_write(stream, text, strlen(text)));
}

int fputc(int character, FILE *stream) {
    unsigned char byte = (unsigned char)character;
    return checked(__spu_write(stream, &byte, 1)) < 0 ? EOF : byte;
}

int putc(int character, FILE *stream) {
    return fputc(character, stream);
}

int setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    (void)stream, (void)buffer, (void)mode, (void)size;
    return 0;
}

void setbuf(FILE *stream, char *buffer) {
    (void)stream, (void)buffer;
}
