
// The network's stand-in W for the inverse of S = H P H^T + V, for a filter that then takes K = P H^T W and
// chi^2 = r^T W r, and inverts nothing. Where this is false, W is to be computed exactly. That K is
// less exact than gain()'s where P >> V, so the domain ends sooner there.
[[nodiscard]] GAINSMITH_FUNCTION bool weight(projection h, const float (&HPH)[2][2], const float (&V)[2][2], float (&W)[2][2]) {
  using namespace detail;
  innovation n = {};
  bool inside = n.weigh<per_thread>(h.dim == 2, {HPH[0][0], HPH[1][0], HPH[1][1]}, {V[0][0], V[1][0], V[1][1]});
  const float left0 = product(V[0][0], n.scale[0]), left1 = product(V[1][1], n.scale[1]);
  const float shared = product(product(V[1][0], n.scale[0]), product(V[1][0], n.scale[1]));
  const float lever = product(n.rho_squared, n.rho_squared);
  inside &= at_most(lever, product(max_magnification, left0)) && at_most(lever, product(max_magnification, left1));
  W[0][0] = n.w[0], W[1][0] = W[0][1] = n.w[1], W[1][1] = n.w[2];
  return inside && at_most(sum(shared, shared), product(left0, left1));
}
