// The standard headers.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <string>
#include <type_traits>

#include "check.h"

using namespace std;

static_assert(is_same_v<decay_t<const int &>, int> && is_same_v<decay_t<int[3]>, int *>);
static_assert(is_same_v<decay_t<void(int)>, void (*)(int)> && is_same_v<remove_pointer_t<int *const>, int>);
static_assert(is_same_v<make_unsigned_t<short>, unsigned short> && is_same_v<common_type_t<char, float>, float>);
static_assert(is_same_v<decltype(std::sqrt(1.0f)), float> && is_same_v<decltype(std::pow(1.0f, 2)), double>);
static_assert(numeric_limits<short>::min() == -32768 && numeric_limits<unsigned long long>::max() == ~0ULL);
static_assert(numeric_limits<int>::digits10 == 9 && numeric_limits<bool>::max() && !numeric_limits<char>::is_signed);
static_assert(is_same_v<make_index_sequence<2>, index_sequence<0, 1>> && max({1, 7, 3}) == 7);

struct Owner {
    int *held;
    explicit Owner(int *held) : held(held) {}
    Owner(Owner &&other) : held(exchange(other.held, nullptr)) {}
    Owner &operator=(Owner &&other) { held = exchange(other.held, nullptr); return *this; }
};

int main() {
    array<int, 50> numbers;
    generate(numbers.begin(), numbers.end(), [seed = 1u]() mutable { return (seed = seed * 69069 + 1) >> 27; });
    const array<int, 50> before = numbers;
    sort(numbers.begin(), numbers.end());
    TRUE(is_sorted(numbers.begin(), numbers.end()) && !is_sorted(before.begin(), before.end()) && numbers != before);
    for (int value = -1; value < 33; value++) {
        const int *low = lower_bound(numbers.begin(), numbers.end(), value);
        EQ(count_if(before.begin(), before.end(), [&](int it) { return it < value; }), low - numbers.data());
        EQ(count(before.begin(), before.end(), value), upper_bound(numbers.begin(), numbers.end(), value) - low);
    }

    char text[] = "aabxbccx";
    *remove(text, text + 8, 'x') = 0;
    TEXT("aabbcc", text);
    *unique(text, text + 6) = 0;
    TEXT("abc", text);
    EQ(2, rotate(text, text + 1, text + 3) - text);
    TEXT("bca", text);
    sort(text, text + 3, greater<char>());
    TEXT("cba", text);

    int run[5];
    iota(begin(run), end(run), 1);
    EQ(120, accumulate(begin(run), end(run), 1, multiplies<>()));
    EQ(2, partition(run, run + 5, [](int it) { return it % 2 == 0; }) - run);
    EQ(4, clamp(9, 0, 4));
    auto [letter, number] = min(make_pair('a', 2), make_pair('a', 1));
    TRUE(letter == 'a' && number == 1);

    Owner a(run), b(nullptr);
    swap(a, b);
    TRUE(!a.held && b.held == run);

    string word = "ab";
    word += word;
    word.append(word.c_str() + 1, 2);
    word = word + '-' + to_string(-12);
    TEXT("ababba--12", word.c_str());
    TRUE(word.find("-1") == 7 && word.find('z') == string::npos && word.substr(2, 3) == "abb");
    TRUE(word < "b" && word > "abab" && string().empty());

    volatile float x = -6.25f;
    EQ(5, 2 * sqrt(abs(x)));
    EQ(-7, floor(x));
    EQ(3, sqrt(9));
    TRUE(signbit(x) && isfinite(x) && isnan(numeric_limits<double>::quiet_NaN()) && isinf(1 / (x + 6.25)));
    char printed[16];
    std::snprintf(printed, sizeof printed, "%.2f %d", x, std::atoi("12"));
    TEXT("-6.25 12", printed);
    assert(printed[0] == '-');
}
