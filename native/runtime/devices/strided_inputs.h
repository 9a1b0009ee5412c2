#pragma once

namespace shardscope::runtime {

/// The CPU's kernels for repacked matrices read four rows of an input as if nothing lay between them, so a product with
/// a strided input comes out wrong. After this, every CPU backend copies such an input to dense rows first.
///
/// It is for the weights that llama.cpp repacks by itself. A shard device's plan leaves such a matrix as it is.
void copy_strided_inputs_of_repacked_matrices();

}  // namespace shardscope::runtime
