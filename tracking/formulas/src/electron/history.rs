//! What a network reads of an electron's plain fit.
//!
//! An electron that radiates curves more from there on, so the q/p of a forward Kalman filter drifts from layer to
//! layer. The network reads that drift. Any such filter can feed it. It reads neither d0 nor z0, so it cannot pull a
//! track to the beam.

use crate::lanes::{Column, Index, Lanewise, Mask, Operations, Real, select};
use crate::math::{NONE, sin_cos, square, triangle};
use crate::track::Track;

/// A filter knows q/p only after this many layers.
pub const BLIND_LAYERS: u32 = 2;
/// The further layers that the network reads. On a longer track the last of them is its outermost.
pub const LAYERS: usize = 10;
/// The network's inputs for the whole track, which come first.
pub const TRACK_INPUTS: usize = 5;
/// Its inputs for each layer.
pub const LAYER_INPUTS: usize = 4;
/// All its inputs.
pub const INPUTS: usize = TRACK_INPUTS + LAYER_INPUTS * LAYERS;

/// A forward filter's state after a layer.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct Filtered<S: Real> {
    /// Its distance from the z axis in mm.
    pub radius: S,
    /// q/p in 1/GeV.
    pub qop: S,
    /// The variance of q/p.
    pub variance: S,
}

/// A filter's states on a track's layers.
pub struct History<S: Real> {
    /// The layer of the last hit.
    layer: S::Index,
    /// The layers so far.
    layers: S::Index,
    states: Column<Filtered<S>, LAYERS>,
}

impl<S: Real> History<S> {
    /// The history before the first hit.
    #[inline(always)]
    pub fn empty() -> Self {
        Self { layer: S::Index::of(NONE), layers: S::Index::of(0), states: Column::default() }
    }

    /// Goes on to a hit, whose layer has any number that its neighbours have not. Returns whether its state is wanted.
    #[inline(always)]
    pub fn enter(&mut self, mask: S::Mask, layer: S::Index) -> S::Mask {
        self.layers += (mask & !layer.equals(self.layer)).to_index();
        self.layer = select(mask, layer, self.layer);
        mask & self.layers.above(BLIND_LAYERS)
    }

    /// Notes the state after that hit. A later hit on the same layer replaces it.
    #[inline(always)]
    pub fn note(&mut self, mask: S::Mask, state: Filtered<S>) {
        self.states.set(
            mask,
            self.layers.min(BLIND_LAYERS + LAYERS as u32) - (BLIND_LAYERS + 1),
            state,
        );
    }

    /// The network's inputs for the track whose filter this was. Those of a layer that it lacks are 0.
    #[inline(always)]
    pub fn inputs(&self, track: &Track<S>) -> [S; INPUTS] {
        let (per_qop, sin_theta) = (track.perigee[4].recip(), sin_cos(track.perigee[3])[0]);
        let mut inputs = [S::of(0.0); INPUTS];
        inputs[0] = (sin_theta * per_qop.abs()).ln();
        inputs[1] = sin_theta.ln();
        inputs[2] = 0.5 * (track.covariance[triangle(4, 4)] * square(per_qop)).ln();
        inputs[3] = (1.0 + track.chi2 * track.ndf.max(1).to_real().recip()).ln().min(8.0);
        inputs[4] = self.layers.min(BLIND_LAYERS + LAYERS as u32).to_real();

        let mut before = Filtered { radius: S::of(1.0), qop: S::of(0.0), variance: S::of(1.0) };
        for k in 0..LAYERS {
            let is_crossed = self.layers.above(BLIND_LAYERS + k as u32);
            let state = if is_crossed.any() { self.states.at(k as u32) } else { before };
            if k == 0 {
                before = state;
            }
            // What a layer takes from the variance is the variance of its change in q/p.
            let expected = (before.variance - state.variance).max(0.0) + 0.01 * state.variance;
            let pull = (state.qop - before.qop) * expected.rsqrt() * S::of(1.0).copysign(per_qop);
            let of_layer = [
                compressed(10.0 * (state.qop * per_qop - 1.0), 3.0),
                (0.5 * (state.variance * square(per_qop)).ln()).max(-7.0).min(1.0),
                compressed(pull, 5.0),
                state.radius.ln(),
            ];
            for j in 0..LAYER_INPUTS {
                inputs[TRACK_INPUTS + LAYER_INPUTS * k + j] =
                    select(is_crossed, of_layer[j], S::of(0.0));
            }
            before = state;
        }
        inputs
    }
}

/// The inverse hyperbolic sine, held within ± `limit`.
#[inline(always)]
fn compressed<S: Real>(x: S, limit: f32) -> S {
    (x.abs() + (1.0 + x * x).sqrt()).ln().min(limit).copysign(x)
}
