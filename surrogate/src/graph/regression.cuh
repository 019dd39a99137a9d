namespace detail {

{% include "status.cuh" %}

template <class Engine>
GAINSMITH_FUNCTION status infer_on(const float (&in)[input_count], float (&out)[output_count]) {
  // The caller may have given one array for both.
  float y[outputs];
  const status inputs = evaluate<Engine>(in, y);
  GAINSMITH_UNROLL
  for (int k = 0; k < outputs; ++k) out[k] = y[k];
  return inputs;
}

}  // namespace detail

{% include "infer.cuh" %}
