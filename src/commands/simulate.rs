use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{ParticleKind, Shard, simulate};

use super::outcome::Outcome;
use crate::flags::{BeamFlags, GunFlags, SetupFlags, named, set};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith simulate --count 10 --pileup 60 --detector silicon --field 2T --out events
  gainsmith simulate --count 1000 --detector forward --field dipole --out events

The detector and the field default to silicon and solenoid. The field of forward defaults to dipole.")]
pub struct Simulate {
    /// The number of events
    #[arg(long, value_name = "N")]
    count: u64,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Write only part I of N of the events, counted from 0. `merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// With electron, each event has 200 electrons of 1 to 100 GeV in place of the collision with jets [default: pion]
    #[arg(long, value_name = "pion|electron", value_parser = named::<ParticleKind>)]
    particle: Option<ParticleKind>,
    /// The soft collisions in each event, beside one with jets [default: 20, or 0 with electrons]
    #[arg(long, value_name = "N")]
    pileup: Option<u32>,
    /// The same seed gives the same bytes on any number of threads [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// The chance that a crossed sensor gives a hit [default: 0.99]
    #[arg(long, value_name = "X")]
    hit_efficiency: Option<f64>,
    /// The hits of no particle, over those of particles [default: 0.02]
    #[arg(long, value_name = "X")]
    noise: Option<f64>,
    /// Add the decays of K⁰s and Λ, conversions and the products of nuclear interactions, and let soft particles loop
    #[arg(long)]
    secondaries: bool,
    /// The share of the modules that are dead, which are the same for every seed [default: 0]
    #[arg(long, value_name = "X")]
    dead: Option<f64>,
    /// The standard deviation of each module's offset in mm, which is the same for every seed [default: 0]
    #[arg(long, value_name = "MM")]
    shift: Option<f64>,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    gun: GunFlags,
    #[command(flatten)]
    beam: BeamFlags,
}

impl Simulate {
    pub fn run(self) -> Result<Outcome> {
        let mut options = simulate::Options::new(self.setup.or_defaults()?, self.count, self.out);
        (options.shard, options.gun) = (self.shard, self.gun.read());
        options.set_particle(self.particle.unwrap_or_default());
        if let Some(pileup) = self.pileup {
            options.set_pileup(pileup);
        }
        let collisions = &mut options.collisions;
        set(&mut collisions.seed, self.seed);
        set(&mut collisions.efficiency, self.hit_efficiency);
        set(&mut collisions.noise, self.noise);
        set(&mut collisions.dead, self.dead);
        set(&mut collisions.shift, self.shift);
        collisions.secondaries = self.secondaries;
        self.beam.apply(&mut collisions.beam_spot);

        let hits = simulate::simulate(&options, &Terminal)?;
        terminal::print(format!(
            "wrote {} events with {hits} hits to {}, for `--detector {} --field {}`",
            self.shard.unwrap_or(Shard::WHOLE).range(self.count).count(),
            options.out.display(),
            options.setup.detector.display(),
            options.setup.field
        ))?;
        Ok(Outcome::Passed)
    }
}
