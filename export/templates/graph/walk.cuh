// A node of a tree. A split's link holds the place of its pair of children above its lowest twelve bits, and in those
// the offset of its column in bytes. A leaf has no link, and its value in place of a threshold.
struct alignas(8) tree_node {
  float threshold;
  unsigned link;
};

GAINSMITH_FUNCTION bool is_above(float x, float threshold) { return !at_most(x, threshold); }

// A column holds a feature, or minus infinity where that is missing and then counts as below.
GAINSMITH_FUNCTION float or_lowest(float x) { return at_most(x, x) ? x : math::from_bits(0xff800000); }

// Unlike ?:, this has no branch.
GAINSMITH_FUNCTION unsigned pick(bool holds, unsigned a, unsigned b) { return holds ? a : b; }

// The leaf below a node. It is so many steps away, or any number if that is negative.
template <int Steps>
GAINSMITH_FUNCTION float descend(const tree_node* nodes, const float* columns, unsigned start) {
  tree_node node = nodes[start];
  const auto step = [&] {
    const float x = *reinterpret_cast<const float*>(reinterpret_cast<const char*>(columns) + (node.link & 0xffc));
    node = nodes[(node.link >> 11) + is_above(x, node.threshold)];
  };
  if constexpr (Steps < 0) {
    while (node.link != 0) step();
  } else {
    GAINSMITH_UNROLL
    for (int k = 0; k < Steps; ++k) step();
  }
  return node.threshold;
}
