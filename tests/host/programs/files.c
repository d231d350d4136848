/* Every call for files, in a folder that has `given.txt`. A host's C library passes the same checks. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void streams(void) {
    char line[16];
    fpos_t place;
    FILE *file = fopen("given.txt", "r");
    assert(file && fgets(line, sizeof line, file) == line && !strcmp(line, "one\n"));
    assert(ftell(file) == 4 && fgetpos(file, &place) == 0);
    assert(fgets(line, 3, file) && !strcmp(line, "tw"));
    assert(ungetc('W', file) == 'W' && ftell(file) == 5 && getc(file) == 'W');
    assert(fread(line, 2, 8, file) == 3 && feof(file) && !ferror(file) && fgetc(file) == EOF);
    assert(fgets(line, sizeof line, file) == NULL);
    assert(fsetpos(file, &place) == 0 && !feof(file) && fgetc(file) == 't');
    assert(fseek(file, 2, SEEK_CUR) == 0 && fgetc(file) == '\n');
    assert(fseek(file, -1, SEEK_END) == 0 && fgetc(file) == 'e');
    assert(fseek(file, -99, SEEK_SET) == -1 && errno == EINVAL);
    assert(fputc('x', file) == EOF && errno == EBADF && ferror(file));
    clearerr(file);
    assert(!ferror(file) && fclose(file) == 0);

    assert(fopen("missing", "r") == NULL && errno == ENOENT);
    assert(fopen("given.txt", "wx") == NULL && errno == EEXIST);
    assert(fopen("given.txt", "q") == NULL && errno == EINVAL);

    file = fopen("made.txt", "w+");
    assert(fprintf(file, "%d %s\n", -12, "apples") == 11 && fputs("abc", file) >= 0);
    rewind(file);
    int count;
    assert(fscanf(file, "%d %5s", &count, line) == 2 && count == -12 && !strcmp(line, "apple"));
    assert(fseek(file, 0, SEEK_CUR) == 0 && fputc('S', file) == 'S');
    assert(freopen("made.txt", "a", file) == file && ftell(file) == 14);
    rewind(file);
    assert(fwrite("defg", 2, 2, file) == 2 && fclose(file) == 0);

    struct { char tag; int value; } padded, back;
    padded.tag = 1;
    padded.value = 2;
    file = tmpfile();
    assert(fwrite(&padded, sizeof padded, 1, file) == 1);
    rewind(file);
    assert(fread(&back, sizeof back, 1, file) == 1 && back.value == 2 && fclose(file) == 0);
}

static void descriptors(void) {
    char bytes[16];
    struct stat status;
    assert(mkdir("inner", 0777) == 0 && mkdir("inner", 0777) == -1 && errno == EEXIST);
    assert(chdir("inner") == 0 && access("../given.txt", R_OK) == 0);
    int file = open("data", O_RDWR | O_CREAT | O_EXCL, 0644);
    assert(file > 2 && write(file, "0123456789", 10) == 10 && fsync(file) == 0);
    assert(pwrite(file, "ab", 2, 1) == 2 && pread(file, bytes, 4, 0) == 4 && !memcmp(bytes, "0ab3", 4));
    int copy = dup(file);
    assert(lseek(file, -3, SEEK_CUR) == 7 && read(copy, bytes, 16) == 3 && read(file, bytes, 16) == 0);
    assert(ftruncate(file, 6) == 0 && fstat(copy, &status) == 0 && status.st_size == 6);
    assert(close(file) == 0 && close(file) == -1 && errno == EBADF && close(copy) == 0);
    file = open("data", O_WRONLY | O_APPEND);
    assert(write(file, "!", 1) == 1 && read(file, bytes, 1) == -1 && close(file) == 0);
    assert(stat("data", &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 7);
    assert(truncate("data", 2) == 0 && lstat("data", &status) == 0 && status.st_size == 2);
    assert(close(creat("data", 0644)) == 0 && stat("data", &status) == 0 && status.st_size == 0);
    assert(chdir("..") == 0 && stat("inner", &status) == 0 && S_ISDIR(status.st_mode));
    assert(open("inner", O_WRONLY) == -1 && errno == EISDIR);
    assert(rmdir("inner") == -1 && errno == ENOTEMPTY);
    assert(rename("inner/data", "moved") == 0 && remove("inner") == 0 && unlink("moved") == 0);
    assert(access("moved", F_OK) == -1 && errno == ENOENT);
}

int main(void) {
    streams();
    descriptors();
    assert(freopen("log.txt", "w", stdout));
    printf("%s", "redirected");
    return 0;
}
