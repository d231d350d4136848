#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

static int sign(int x) {
    return (x > 0) - (x < 0);
}

int main(void) {
    const char *words[] = {"", "a", "Truck", "tRUCKS", "truce", "_"};
    for (int i = 0; i < 36; i++) {
        const char *a = words[i / 6], *b = words[i % 6];
        printf("%d %d %d %s\n", sign(strcasecmp(a, b)), sign(strncasecmp(a, b, 4)),
               ffs(i * 24), strndup(a, i % 7));
    }

    char text[32] = ",one,,two;x", *rest;
    for (char *word = strtok_r(text, ",;", &rest); word; word = strtok_r(NULL, ",;", &rest))
        puts(word);
    *(char *)mempcpy(text, "banana", 6) = 0;
    printf("%s %s %d\n", index(text, 'n'), rindex(text, 'n'), !bcmp(text + 1, text + 3, 3));
    bcopy(text, text + 1, 4);
    bzero(text + 5, 2);
    puts(text);
    printf("%d ", (int)strxfrm(text, "jets", 5));
    puts(text);

    wchar_t wide[8];
    wmemset(wide, L'x', 8);
    wcscat(wcscpy(wide, L"é\U0001F69A"), L"ab");
    printf("%d %d %d %d %d %x\n", (int)wcslen(wide), (int)(wcschr(wide, L'a') - wide),
           sign(wcscmp(wide, L"éa")), wcsncmp(wide, L"éa", 1), !wcschr(wide, L'x'), wide[5]);
    printf("%Lg %Lg %Lg\n", sqrtl(2), powl(2, 10), fabsl(sinl(-1)));
}
