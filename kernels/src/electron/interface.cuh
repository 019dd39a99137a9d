namespace $name {

// A Kalman filter's way through a track's layers. Give it each hit's filtered state, from the inside out.
class history {
 public:
  // `layer` is any number that is the same for the hits of one layer, and differs from those of its neighbours.
  // `radius` is the state's distance from the z axis in mm, and `qop` its q/p in 1/GeV.
  GAINSMITH_FN void add(unsigned layer, float radius, float qop, float qop_variance) {
    states.note(states.enter(true, layer), {radius, qop, qop_variance});
  }

  // Corrects the filter's result: the `perigee` (d0, z0, phi, theta, q/p), the lower triangle of its `covariance` row
  // by row, the `chi2` and the `ndf`. It sets `radiated`, the share of the energy that was lost. Outside the trained
  // range it changes nothing else, makes that share NaN, and returns false.
  GAINSMITH_FN bool correct(formulas::Track& track) const {
    track.radiated = formulas::from_bits(formulas::kNotANumber);
    electron::network<model>::correct(states.inputs(track), track);
    return track.is_corrected();
  }

 private:
  formulas::electron::History states = formulas::electron::History::empty();
};

using track = formulas::Track;

}  // namespace $name
