GAINSMITH_FUNCTION float larger(float a, float b) { return at_most(a, b) ? b : a; }
GAINSMITH_FUNCTION float difference(float a, float b) { return fused(b, -1.0f, a); }

// A probability, and its derivative.
struct probability {
  float value, slope;
};

// Newton's method for where a probability reaches a share. A step that would leave the bracket halves it instead.
struct newton_search {
  float share, x, low, high;
};

// A step ends at the first of the peaks on its way, since the slope tells nothing of what lies behind one.
template <int Count>
GAINSMITH_FUNCTION void newton_step(newton_search& search, probability at, const float (&peaks)[Count]) {
  const bool is_short = at_most(at.value, search.share);
  search.low = is_short ? search.x : search.low;
  search.high = is_short ? search.high : search.x;
  float next = fused(difference(search.share, at.value), reciprocal(larger(at.slope, 1e-20f)), search.x);
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) {
    const bool is_on_the_way = !at_most(peaks[k], search.low) && !at_most(search.high, peaks[k]) && at_most(peaks[k], next) == is_short;
    next = is_on_the_way ? peaks[k] : next;
  }
  const float middle = fused(search.low, 0.5f, product(0.5f, search.high));
  search.x = at_most(search.low, next) && at_most(next, search.high) ? next : middle;
}

// `answers` has the answer of each component alone. The search starts at the least one up to which the components have
// that share of the weight.
template <int Count>
GAINSMITH_FUNCTION newton_search start_search(const component (&parts)[Count], float share, const float (&answers)[Count], float low) {
  float high = low;
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) high = larger(high, answers[k]);
  float x = high;
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) {
    float weight = 0;
    GAINSMITH_UNROLL
    for (int j = 0; j < Count; ++j) weight = fused(parts[j].weight, at_most(answers[j], answers[k]) ? 1.0f : 0.0f, weight);
    x = at_most(share, weight) && at_most(answers[k], x) ? answers[k] : x;
  }
  return {share, x, low, high};
}

// A target's outputs are its means, the base-2 logarithms of its widths and, if there are several, those of its weights.
// Each mean after the first is counted from the first.
template <int Count>
GAINSMITH_FUNCTION void read_mixture(const float* y, component (&parts)[Count]) {
  const float first = clamp(y[0], -1e9f, 1e9f);
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) {
    const float log_width = clamp(y[Count + k], {{ (-mixture.max_log_width) | float }}, {{ mixture.max_log_width | float }});
    parts[k] = {1.0f, k == 0 ? first : sum(clamp(y[k], -1e9f, 1e9f), first), exponential(log_width)};
  }
  if constexpr (Count > 1) {
    float largest = -1e9f, total = 0;
    GAINSMITH_UNROLL
    for (int k = 0; k < Count; ++k) largest = larger(largest, clamp(y[2 * Count + k], -1e9f, 1e9f));
    GAINSMITH_UNROLL
    for (int k = 0; k < Count; ++k) {
      parts[k].weight = exponential(clamp(difference(clamp(y[2 * Count + k], -1e9f, 1e9f), largest), -24.0f, 0.0f));
      total = sum(total, parts[k].weight);
    }
    const float inverse = reciprocal(total);
    // The zero keeps a compiler from fusing the product with a later sum.
    GAINSMITH_UNROLL
    for (int k = 0; k < Count; ++k) parts[k].weight = fused(parts[k].weight, inverse, 0.0f);
  }
}

// The probability below x, to 1e-5, by Abramowitz and Stegun's 26.2.16.
template <int Count>
GAINSMITH_FUNCTION probability probability_below(const component (&parts)[Count], float x) {
  probability total = {0.0f, 0.0f};
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) {
    const float inverse = reciprocal(parts[k].width);
    const float pull = clamp(product(difference(x, parts[k].mean), inverse), -10.0f, 10.0f);
    const float density = exponential(fused(product(pull, pull), -0.7213475f, -1.3257481f));
    const float t = reciprocal(fused(magnitude(pull), 0.33267f, 1.0f));
    const float series = product(t, fused(fused(t, 0.937298f, -0.1201676f), t, 0.4361836f));
    const float share = at_most(pull, 0.0f) ? product(density, series) : fused(negative(density), series, 1.0f);
    total = {fused(parts[k].weight, share, total.value), fused(product(parts[k].weight, inverse), density, total.slope)};
  }
  return total;
}

template <int Count>
GAINSMITH_FUNCTION float median_of(const component (&parts)[Count]) {
  if constexpr (Count == 1) {
    return parts[0].mean;
  } else {
    float means[Count], lowest = parts[0].mean;
    GAINSMITH_UNROLL
    for (int k = 0; k < Count; ++k) {
      means[k] = parts[k].mean;
      lowest = at_most(means[k], lowest) ? means[k] : lowest;
    }
    newton_search search = start_search(parts, 0.5f, means, lowest);
    for (int step = 0; step < {{ mixture.newton_steps }}; ++step) newton_step(search, probability_below(parts, search.x), means);
    return search.x;
  }
}

// Takes one end of an interval that is symmetric in a logarithmic target. Gives the other end, and how fast that moves with it.
GAINSMITH_FUNCTION float mirror(float end, float octaves, float& speed) {
  // The ends are `near_end` and `far_end` times the median.
  const float near_end = exponential(clamp(fused(end, octaves, 0.0f), -30.0f, 1.0f));
  const float far_end = larger(difference(2.0f, near_end), 1e-6f);
  speed = at_most(far_end, 1e-6f) ? 0.0f : product(near_end, reciprocal(far_end));
  return fused(logarithm(far_end), reciprocal(larger(octaves, 1e-20f)), 0.0f);
}

// How far above the median the interval ends that holds 68.27% and is symmetric in the target. For a logarithmic target,
// `octaves` is what one unit of the outputs is worth.
template <bool Logarithmic, int Count>
GAINSMITH_FUNCTION float reach_of(const component (&parts)[Count], [[maybe_unused]] float median, [[maybe_unused]] float octaves) {
  if constexpr (Count == 1 && !Logarithmic) {
    return parts[0].width;
  } else {
    float peaks[Count], reaches[Count];
    GAINSMITH_UNROLL
    for (int k = 0; k < Count; ++k) {
      const float offset = difference(parts[k].mean, median);
      peaks[k] = magnitude(offset);
      reaches[k] = sum(peaks[k], parts[k].width);
      if constexpr (Logarithmic) {
        // The upper end is here when the lower one meets the peak.
        float speed = 0;
        if (at_most(offset, 0.0f)) peaks[k] = mirror(offset, octaves, speed);
      }
    }
    newton_search search = start_search(parts, {{ mixture.one_sigma | float }}, reaches, 0.0f);
    for (int step = 0; step < {{ mixture.newton_steps }}; ++step) {
      float down = negative(search.x), speed = 1.0f;
      if constexpr (Logarithmic) down = mirror(search.x, octaves, speed);
      const probability top = probability_below(parts, sum(median, search.x)), bottom = probability_below(parts, sum(median, down));
      newton_step(search, {difference(top.value, bottom.value), fused(bottom.slope, speed, top.slope)}, peaks);
    }
    return search.x;
  }
}
