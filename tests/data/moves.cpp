// Runs joint_matrix.hpp's AMD loads and stores on the host, one lane at a time.
// Each line of output is: name, layout, lane, then for each element where it is loaded from and
// where it is stored to, as offsets into a matrix with a padded stride.
#include <cstdio>
#include <vector>

static int current_lane;
#define MMAGEN_LANE current_lane
#include "joint_matrix.hpp"

using namespace mmagen::joint;

constexpr int STRIDE = 37, SIZE = 64 * STRIDE;

// Numbers go in the first byte, as the host may have no arithmetic for an element.
template <class T> unsigned char& tag(T& element) { return *reinterpret_cast<unsigned char*>(&element); }

template <class T, use Use, int Rows, int Cols, layout Order> void show(const char* name, int lanes) {
  using Matrix = joint_matrix<T, Use, Rows, Cols, Use == use::accumulator ? layout::dynamic : Order>;
  using Element = typename Matrix::element;
  // A byte cannot tell all offsets apart, so each is found digit by digit.
  std::vector<Element> low(SIZE), high(SIZE);
  for (int at = 0; at < SIZE; ++at) tag(low[at]) = at % 64, tag(high[at]) = at / 64;
  for (current_lane = 0; current_lane < lanes; ++current_lane) {
    Matrix lows, highs;
    std::vector<Element> stored(SIZE);
    if constexpr (Use == use::accumulator) {
      joint_matrix_load(lows, low.data(), STRIDE, Order);
      joint_matrix_load(highs, high.data(), STRIDE, Order);
      Matrix numbers{};
      int next = 0;
      joint_matrix_apply(numbers, [&](Element& each) { tag(each) = ++next; });
      joint_matrix_store(numbers, stored.data(), STRIDE, Order);
    } else {
      joint_matrix_load(lows, low.data(), STRIDE);
      joint_matrix_load(highs, high.data(), STRIDE);
    }
    std::printf("%s %d %d", name, int(Order), current_lane);
    for (int each = 0; each < Matrix::fragment::size; ++each) {
      std::printf(" %d", tag(highs.elements[each]) * 64 + tag(lows.elements[each]));
      for (int at = 0; at < SIZE; ++at)
        if (tag(stored[at]) == each + 1) std::printf("=%d", at);
    }
    std::puts("");
  }
}

#define SHOW(name, lanes, ...) \
  show<__VA_ARGS__, layout::row_major>(name, lanes), show<__VA_ARGS__, layout::col_major>(name, lanes);

int main() {
#include "cases.inc"
}
