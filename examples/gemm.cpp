// D = relu(A * B + C) for row-major matrices, with one warp or wave for each tile of D.
//
//   mmagen generate --emit joint-matrix
//   clang++ -O2 -S -ffreestanding -I build/generated --target=nvptx64-nvidia-cuda -march=sm_80 examples/gemm.cpp
//   clang++ -O2 -S -ffreestanding -I build/generated --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib examples/gemm.cpp

#include <gpuintrin.h>

#include "joint_matrix.hpp"

using namespace mmagen::joint;

constexpr int TILE = 16;

// Launch it on a grid of (n / TILE, m / TILE) blocks, each of one warp or wave.
extern "C" __gpu_kernel void gemm(const half* a, const half* b, const float* c, float* d, int n, int k) {
  int row = __gpu_block_id_y() * TILE, col = __gpu_block_id_x() * TILE;
  joint_matrix<half, use::a, TILE, TILE, layout::row_major> a_tile;
  joint_matrix<half, use::b, TILE, TILE, layout::row_major> b_tile;
  joint_matrix<float, use::accumulator, TILE, TILE> sum;
  joint_matrix_load(sum, c + row * n + col, n, layout::row_major);
  for (int step = 0; step < k; step += TILE) {
    joint_matrix_load(a_tile, a + row * k + step, k);
    joint_matrix_load(b_tile, b + step * n + col, n);
    joint_matrix_mad(sum, a_tile, b_tile, sum);
  }
  joint_matrix_apply(sum, [](float& value) { value = value < 0 ? 0 : value; });
  joint_matrix_store(sum, d + row * n + col, n, layout::row_major);
}
