// The following's Kalman filter: a helix in the field halfway to the next layer, with five errors.
// `tracking/reco/src/ckf/filter.rs` explains its frame and its constants.
#pragma once

#include "tables.cuh"

namespace gainsmith::follow {

// Of the parts of two vectors in the bending plane.
GAINSMITH_FN float along(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y; }
GAINSMITH_FN float perp(vec3 a, vec3 b) { return a.x * b.y - a.y * b.x; }

// So much along a heading, and so much to its left.
GAINSMITH_FN vec3 turned(vec3 heading, float ahead, float left) {
  return {heading.x * ahead - heading.y * left, heading.y * ahead + heading.x * left, 0};
}

// With α = k · arc: sin α / k, (1 − cos α) / k² and (α − sin α) / k².
struct integrals {
  float ahead, aside, behind;

  GAINSMITH_FN integrals(float k, float arc) {
    using fit::detail::polynomial;
    const float turn = k * arc, a = turn * turn;
    const float odd = polynomial(a, 1 / 6.f, -1 / 120.f, 1 / 5040.f, -1 / 362880.f);
    const float even = polynomial(a, 0.5f, -1 / 24.f, 1 / 720.f, -1 / 40320.f, 1 / 3628800.f);
    ahead = arc * (1 - a * odd), aside = arc * arc * even, behind = arc * arc * turn * odd;
  }
};

// A symmetric 2 × 2 matrix.
struct spread {
  float aa, ab, bb;
};

// The variance of the angle by which a layer scatters a track, and the share of its momentum that it loses.
struct material {
  float deflection, loss;
};

// One coordinate of a hit, as the filter sees it. One of no variance was not measured.
struct observation {
  float by_u, by_w, arc, residual, variance;
};

struct pose {
  vec3 position, heading;  // The heading is of unit length, in the bending plane.
};

struct filter : pose {
  enum { U, AIM, QOP, W, COT };
  static constexpr float mass_squared = 0.01948f, scattering = 1.8e-4f, loss_in_x0 = 0.04f, drift = 1e-4f;
  static constexpr float hard = 8, memory = 10, max_roughness = 8, seed_width = 10;

  float cot, qop, bend[2], p[5][5], roughness;

  // At the first of three points, with errors that are far too wide. `variance` is a pixel's.
  GAINSMITH_FN static filter through(const tables& t, vec3 first, vec3 middle, vec3 last, float variance) {
    const float near = length_across_z(middle - first), far = length_across_z(last - middle);
    const float whole = length_across_z(last - first), k = 2 * perp(middle - first, last - middle) / (near * far * whole);
    const float sine = clamp(0.5f * k * near, -0.9f, 0.9f);
    filter f = {};
    f.position = first, f.heading = turned((middle - first) * (1 / near), root(1 - sine * sine), -sine);
    f.cot = (last.z - first.z) / (whole * (1 + square(k * whole) / 24)), f.roughness = 1;
    f.feel(t, {middle, f.heading});
    const float per_curvature = 1 / (f.secant() * f.bend[0]), g2 = 1 + f.cot * f.cot, offset = 400 * variance;
    f.qop = k * per_curvature;
    const float aim = offset / (near * near) + 1e-3f * square(f.qop) * g2;
    f.p[U][U] = offset, f.p[AIM][AIM] = aim, f.p[W][W] = offset * g2, f.p[COT][COT] = aim * g2;
    f.p[QOP][QOP] = (0.09f * k * k + 0.25f * offset / square(near * far)) * square(per_curvature);
    return f;
  }

  // 1/sin θ.
  GAINSMITH_FN float secant() const { return root(1 + cot * cot); }

  // Positive turns anticlockwise.
  GAINSMITH_FN float curvature() const { return qop * secant() * bend[0]; }

  // The arc to the middle of a layer, which a barrel has where the track goes outward. It may be NaN.
  GAINSMITH_FN float arc_to(const layer& to) const {
    if (!to.is_barrel) return (to.depth - position.z) * reciprocal(cot);
    const float k = curvature(), out = along(position, heading), gap = square(to.depth) - along(position, position);
    const float quadratic = 1 + k * perp(heading, position) - 0.25f * k * k * gap;
    const float tangents = gap * reciprocal(out + root(out * out + quadratic * gap));
    return tangents * arctangent_ratio(0.5f * k * tangents);
  }

  GAINSMITH_FN pose after(float arc) const {
    const float k = curvature();
    const integrals way(k, arc);
    return {position + turned(heading, way.ahead, k * way.aside) + vec3{0, 0, cot * arc},
            turned(heading, 1 - k * k * way.aside, k * way.ahead)};
  }

  // Goes to the middle of a layer that lies about so far away. False if it does not get there.
  GAINSMITH_FN bool reach(const tables& t, const layer& to, float arc) {
    feel(t, after(0.5f * arc));
    if (!t.common.grid.is_uniform()) arc = arc_to(to);
    advance(arc);
    return fit::detail::is_finite(arc);
  }

  GAINSMITH_FN material material_of(const tables& t, const layer& on) const {
    const float incidence = on.is_barrel ? along(position, heading) * reciprocal(on.depth) : fabsf(cot);
    const float x0 = on.x0[on.part(on.is_barrel ? position.z : length_across_z(position), on.parts)];
    const float squared = qop * qop + p[QOP][QOP];
    const float depth =
        fmaxf(x0, t.common.min_x0) * secant() * reciprocal(fmaxf(incidence, 0.1f)) * (1 + mass_squared * squared);
    return {scattering * squared * depth * roughness, fminf(loss_in_x0 * depth * fabsf(qop), 0.2f)};
  }

  // Goes through such material: outward for a `sense` of 1, and inward for −1.
  GAINSMITH_FN void scatter(material m, float sense) {
    const float g2 = 1 + cot * cot;
    qop *= 1 + sense * m.loss;
    p[AIM][AIM] += m.deflection * g2, p[COT][COT] += m.deflection * g2 * g2;
    p[QOP][QOP] += qop * qop * (m.loss * m.loss + drift) * roughness;
  }

  // The covariance of its errors to the left and in z, so far along the track.
  GAINSMITH_FN spread spread_at(float arc) const {
    return {p[U][U] + arc * (2 * p[U][AIM] + arc * p[AIM][AIM]),
            p[U][W] + arc * (p[U][COT] + p[AIM][W] + arc * p[AIM][COT]),
            p[W][W] + arc * (2 * p[W][COT] + arc * p[COT][COT])};
  }

  // Takes in the coordinates of a hit, whose χ² is known.
  GAINSMITH_FN void update(const observation (&both)[2], float chi2) {
    if (chi2 > hard) widen(chi2 * (1 / hard));
    float shift[5] = {}, count = memory;
    for (const observation& o : both) {
      if (o.variance == 0) continue;
      const auto see = [&](const float (&v)[5]) {
        return o.by_u * (v[U] + o.arc * v[AIM]) + o.by_w * (v[W] + o.arc * v[COT]);
      };
      const float seen[5] = {see(p[0]), see(p[1]), see(p[2]), see(p[3]), see(p[4])};
      const float weight = 1 / (see(seen) + o.variance), pull = (o.residual - see(shift)) * weight;
      for (int i = 0; i < 5; ++i) {
        shift[i] += seen[i] * pull;
        for (int j = 0; j <= i; ++j) p[j][i] = p[i][j] -= seen[i] * seen[j] * weight;
      }
      ++count;
    }
    roughness = clamp(roughness * (memory + chi2) * reciprocal(count), 1, max_roughness);
    position = position + turned(heading, 0, shift[U]) + vec3{0, 0, shift[W]};
    heading = fit::detail::unit(turned(heading, 1, shift[AIM]));
    qop += shift[QOP], cot += shift[COT];
  }

  // Multiplies its covariance.
  GAINSMITH_FN void widen(float factor) {
    for (auto& row : p) {
      for (float& element : row) element *= factor;
    }
  }

  // Goes to where it comes nearest to a line along z, and gives its distance from that.
  GAINSMITH_FN float approach(vec3 line) {
    const vec3 place = position - line;
    const float k = curvature(), straight = -along(place, heading) / (1 + k * perp(heading, place));
    advance(straight * arctangent_ratio(k * straight));
    return perp(heading, position - line);
  }

  // Goes to the perigee, and gives its parameters there and variances for a fit to start from.
  GAINSMITH_FN void seed(const tables& t, float (&x)[5], float (&variances)[5]) {
    const float r2 = along(position, position);
    feel(t, {position * 0.5f, heading});
    x[0] = approach({}), x[1] = position.z, x[2] = atan2f(heading.y, heading.x), x[3] = atan2f(1, cot), x[4] = qop;
    const float g2 = 1 + cot * cot, aim = scattering * 0.01f * qop * qop * g2 * secant(), offset = aim * r2;
    const float own[5] = {p[U][U] + offset, p[W][W] + offset * g2, p[AIM][AIM] + aim,
                          p[COT][COT] / (g2 * g2) + aim / g2, p[QOP][QOP]};
    for (int k = 0; k < 5; ++k) variances[k] = own[k] * seed_width * seed_width;
  }

 private:
  // Takes the field at a point for that of its whole next arc.
  GAINSMITH_FN void feel(const tables& t, pose at) {
    const vec3 b = t.common.grid.at(t.field, at.position);
    bend[0] = cot * along(at.heading, b) - b.z, bend[1] = perp(at.heading, b);
  }

  GAINSMITH_FN void advance(float arc) {
    const float k = curvature(), g = secant(), by_qop = g * bend[0], by_cot = k * cot * reciprocal(g * g);
    const integrals way(k, arc);
    const auto carry = [&](float (&v)[5]) {
      const float bending = by_qop * v[QOP] + by_cot * v[COT];
      const float lead = k * (way.ahead * v[U] + way.aside * v[AIM]) + way.behind * bending;
      v[U] = (1 - k * k * way.aside) * v[U] + way.ahead * v[AIM] + way.aside * bending;
      v[AIM] += arc * bending - k * lead, v[W] += arc * v[COT] - cot * lead;
    };
    for (auto& row : p) carry(row);
    float whole[5][5];
    for (int i = 0; i < 5; ++i) {
      for (int j = 0; j < 5; ++j) whole[i][j] = p[j][i];
      carry(whole[i]);
    }
    for (int i = 0; i < 5; ++i) {
      for (int j = 0; j <= i; ++j) p[i][j] = p[j][i] = whole[i][j];
    }
    const pose next = after(arc);
    const float climb = qop * g * g * g * bend[1] * arc;
    position = next.position + vec3{0, 0, 0.5f * climb * arc}, heading = fit::detail::unit(next.heading);
    cot += climb;
  }
};

}  // namespace gainsmith::follow
