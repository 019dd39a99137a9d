{% extends "frame.cuh" %}
{% block title %}The 6x2 Kalman gain{% endblock %}
{% block usage %}
//   float P[6][6], V[2][2], K[6][2];
//   if ({{ name }}::gain(P, V, K) == {{ name }}::status::invalid) { /* drop the hit */ }
//
// WARNING: this gain is not exact, so update the covariance in the Joseph form,
//   P' = (I - K H) P (I - K H)^T + K V K^T,
// and take chi^2 from the predicted residual. The short form (I - K H) P holds for the exact gain
// alone: with this one it gives wrong and even negative variances.
{% endblock %}
{% block notes %}
{% if accuracy %}
// Accuracy: MSE {{ accuracy.mse }} on its test tracks, of whose updates {{ accuracy.fallback }} take the closed form
{% endif %}
//
// Parameters are (loc0, loc1, phi, theta, q/p, t) in mm, rad, e/GeV and mm. P and V are read from
// their lower triangles. On the host, -ffast-math removes the checks for NaN.
{% endblock %}
{% block types %}
enum class status {
  network,  // K is the network's.
  exact,    // K is the closed form's: the hit is one-dimensional, or outside the trained domain.
  invalid,  // K is zero: a number is not finite, a variance is negative, H P H^T + V is not
            // positive definite, or H is no projection.
};

// H, of `dim` rows. Row r holds sign[r], which is 1 or -1, in column index[r].
struct projection {
  int dim;
  int index[2];
  int sign[2];
};
{% endblock %}
{% block functions %}
{% include "gain.cuh" %}
{% endblock %}
