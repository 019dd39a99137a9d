//! Early stopping. A network that learns noisy labels for long learns their noise, so the float stage of a
//! classifier, and the stage of a teacher, ends with the network that did best on the validation rows.

use gainsmith_quantize::FloatNetwork;

/// The average reaches back over this share of the steps so far.
const MEMORY: f32 = 0.125;
/// This many averages are tried each time that the steps double.
const TRIES: u64 = 8;

pub(crate) struct Best {
    /// The running average of the latest weights. It is free of the noise of single steps, as if the rate had fallen
    /// already.
    pub average: FloatNetwork,
    pub network: FloatNetwork,
    pub loss: f64,
}

impl Best {
    pub fn new(network: &FloatNetwork) -> Self {
        Self { average: network.clone(), network: network.clone(), loss: f64::MAX }
    }

    /// Takes in the weights after `done` of the stage's `steps`.
    pub fn follow(
        &mut self,
        latest: &FloatNetwork,
        [done, steps]: [u64; 2],
        validate: impl Fn(&FloatNetwork) -> f64,
    ) -> Result<(), gainsmith_quantize::Error> {
        let share = (MEMORY * done as f32).max(1.0).recip();
        let layers = self.average.layers().iter().zip(latest.layers());
        let mixed = layers.map(|(mean, new)| mean * (1.0 - share) + new * share);
        self.average = FloatNetwork::new(mixed.collect())?;
        if done == steps || done.is_multiple_of((done.next_power_of_two() / (2 * TRIES)).max(TRIES))
        {
            let loss = validate(&self.average);
            if loss < self.loss {
                (self.network, self.loss) = (self.average.clone(), loss);
            }
        }
        Ok(())
    }
}
