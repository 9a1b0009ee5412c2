#pragma once

namespace shardscope::runtime {

/// Makes every CPU backend copy a strided input to dense rows before it multiplies by a repacked matrix. The kernels
/// for repacked matrices read four input rows as if they were contiguous, and would give a wrong result.
///
/// Only weights that llama.cpp repacks need this. A shard device's plan never repacks a matrix with a strided input.
void copy_strided_inputs_of_repacked_matrices();

}  // namespace shardscope::runtime
