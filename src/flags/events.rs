//! The flags of the commands that work on whole events.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_pipeline::gate::InChain;
use gainsmith_pipeline::{
    BeamSpot, Config, Device, Dipole, FieldChoice, ForwardGun, ParticleKind, Pitch, Selection,
    Setup, Site, Wanted,
};

use super::{ConfigFlag, MapFlags, named, set};

#[derive(Args)]
pub struct SetupFlags {
    /// silicon, straws, forward, a TOML description, ACTS's JSON, or the detectors.csv of ACTS or TrackML
    #[arg(long, value_name = "NAME|FILE")]
    detector: Option<PathBuf>,
    /// A uniform field such as 2T, solenoid, dipole, dipole:TESLA,START,END, or an r-z or x-y-z map
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    /// A table of dead and noisy modules or layers, with the columns geometry_id and status
    #[arg(long, value_name = "FILE")]
    bad_modules: Option<PathBuf>,
    #[command(flatten)]
    map: MapFlags,
    #[command(flatten)]
    config: ConfigFlag,
}

impl SetupFlags {
    pub fn is_given(&self) -> bool {
        self.config.is_given() || self.detector.is_some() || self.field.is_some()
    }

    /// Reads a setup that must be stated. No default stands in for it, since a wrong one would give wrong tracks.
    pub fn read(self) -> Result<Setup> {
        let config = self.config.read()?;
        let has_detector = self.detector.is_some() || config.is_stated("generate.detector");
        let has_field = self.field.is_some() || config.is_stated("generate.field");
        ensure!(
            has_detector && has_field,
            "give both `--detector` and `--field`, or a `--config` that has them"
        );
        Ok(self.over(config))
    }

    pub fn or_defaults(self) -> Result<Setup> {
        let config = self.config.read()?;
        Ok(self.over(config))
    }

    fn over(self, config: Config) -> Setup {
        let detector = self.detector.as_ref().unwrap_or(&config.generate.detector);
        let is_forward = detector == "forward" && !config.is_stated("generate.field");
        let mut setup = Setup::of(config);
        set(&mut setup.field, is_forward.then(|| FieldChoice::Dipole(Dipole::default())));
        set(&mut setup.detector, self.detector);
        set(&mut setup.field, self.field);
        setup.bad_modules = self.bad_modules;
        self.map.apply(&mut setup.map);
        setup
    }
}

#[derive(Args)]
pub struct CellFlags {
    /// The size of a cell in mm, for all modules or for one volume's, and the numbers of channels if they do not just
    /// cover a module. It may be given several times [default: that of the detector's file, or else the one that the
    /// listed measurements show]
    #[arg(long, value_name = "[VOLUME:]U,V[,NU,NV]", value_parser = pitch)]
    pitch: Vec<(Option<u64>, Pitch)>,
    /// Take the listed measurements, even where an event has cells
    #[arg(long, conflicts_with = "pitch")]
    ignore_cells: bool,
}

impl CellFlags {
    pub fn apply(self, mut setup: Setup) -> Result<Setup> {
        let pitches = &mut setup.pitches;
        for (volume, pitch) in self.pitch {
            let earlier = match volume {
                Some(volume) => pitches.by_volume.insert(volume, pitch),
                None => pitches.elsewhere.replace(pitch),
            };
            ensure!(earlier.is_none(), "`--pitch` is given twice for the same modules");
        }
        setup.ignore_cells = self.ignore_cells;
        Ok(setup)
    }
}

#[derive(Args)]
#[command(next_help_heading = "The beam spot")]
pub struct BeamFlags {
    /// The beam spot's standard deviations across the beam and along it, in mm [default: 0.0125,55, or what the events
    /// show]
    #[arg(long, value_name = "WIDTH,LENGTH", value_parser = numbers::<2>)]
    pub beam_spot: Option<[f64; 2]>,
    /// The beam spot's centre in mm [default: 0,0,0, or what the events show]
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    pub beam_centre: Option<[f64; 3]>,
}

impl BeamFlags {
    pub fn apply(self, BeamSpot { centre, width, length, .. }: &mut BeamSpot) {
        [*width, *length] = self.beam_spot.unwrap_or([*width, *length]);
        set(centre, self.beam_centre);
    }
}

#[derive(Args)]
#[command(next_help_heading = "In a forward spectrometer")]
pub struct GunFlags {
    /// The fewest and the most pions in an event [default: 1,8]
    #[arg(long, value_name = "MIN,MAX", value_parser = span::<u32>)]
    tracks: Option<[u32; 2]>,
    /// The least and the largest momentum of the pions in GeV [default: 1,10]
    #[arg(long, value_name = "MIN,MAX", value_parser = span::<f64>)]
    momentum: Option<[f64; 2]>,
}

impl GunFlags {
    /// The gun, or `None` if neither flag is given.
    pub fn read(self) -> Option<ForwardGun> {
        let mut gun = ForwardGun::default();
        set(&mut gun.tracks, self.tracks);
        set(&mut gun.momentum, self.momentum);
        (self.tracks.is_some() || self.momentum.is_some()).then_some(gun)
    }
}

#[derive(Args)]
pub struct ParticleFlag {
    /// Take the tracks for pions, or for electrons, whose fit a network corrects for bremsstrahlung [default: pion]
    #[arg(long, value_name = "pion|electron", value_parser = named::<ParticleKind>)]
    particle: Option<ParticleKind>,
}

impl ParticleFlag {
    pub fn read(self) -> ParticleKind {
        self.particle.unwrap_or_default()
    }
}

#[derive(Args)]
#[command(next_help_heading = "The tracks to find")]
pub struct WantedFlags {
    #[command(flatten)]
    particle: ParticleFlag,
    /// The least transverse momentum in GeV, down to 0.1. Less than the default brings further passes [default: 0.5]
    #[arg(long, value_name = "GEV")]
    min_pt: Option<f64>,
    /// How far from the beam the tracks may pass, up to 300 mm. More than the default brings further passes [default: 1.5]
    #[arg(long, value_name = "MM")]
    max_d0: Option<f64>,
    #[command(flatten)]
    beam: BeamFlags,
}

impl WantedFlags {
    pub fn read(self) -> Wanted {
        let BeamFlags { beam_spot: beam_size, beam_centre } = self.beam;
        Wanted {
            particle: self.particle.read(),
            vertices: false,
            min_pt: self.min_pt,
            max_d0: self.max_d0,
            beam_size,
            beam_centre,
        }
    }
}

/// What `find` and its benchmark take alike.
#[derive(Args)]
pub struct FindFlags {
    /// A folder of events, as ACTS writes them or as TrackML gave them
    #[arg(long, value_name = "DIR")]
    pub data: PathBuf,
    #[command(flatten)]
    pub setup: SetupFlags,
    #[command(flatten)]
    pub cells: CellFlags,
    /// What `gainsmith tune` wrote [default: derive one from the detector and the first events]
    #[arg(long, value_name = "DIR|FILE")]
    pub tuning: Option<PathBuf>,
    #[command(flatten)]
    pub selector: SelectorFlag,
}

#[derive(Args)]
pub struct SelectorFlag {
    /// A classifier in place of the tuning's, or `cuts` for none of the tuning's. It may be given several times. The
    /// places are triplets, ntuplets, later_ntuplets and tracks [default: the tuning's selector, if it has one]
    #[arg(long, value_name = "cuts|[PLACE=]MODEL")]
    selector: Vec<PathBuf>,
}

impl SelectorFlag {
    pub fn read(self) -> Selection {
        Selection::of(&self.selector)
    }
}

/// What `gate` and `report` take to evaluate a model in the chain.
#[derive(Args)]
#[command(next_help_heading = "In the chain, where --data are folders of events with truth")]
pub struct ChainFlags {
    /// silicon, a TOML description, or the detectors.csv of ACTS or TrackML
    #[arg(long, value_name = "NAME|FILE", requires = "field")]
    detector: Option<PathBuf>,
    /// A uniform field such as 2T, solenoid, or an r-z or x-y-z map
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true, requires = "detector")]
    field: Option<FieldChoice>,
    #[command(flatten)]
    map: MapFlags,
    /// What `gainsmith tune` wrote [default: derive one from the detector and the first events]
    #[arg(long, value_name = "DIR|FILE", requires = "detector")]
    tuning: Option<PathBuf>,
    /// The place of a selector: triplets, ntuplets, later_ntuplets or tracks [default: the one that its inputs show]
    #[arg(long, requires = "detector")]
    place: Option<Site>,
    /// Where the chain runs: cpu, cuda, cuda:N, or auto for a GPU if there is one [default: cpu]
    #[arg(long, requires = "detector")]
    device: Option<Device>,
    #[command(flatten)]
    cells: CellFlags,
}

impl ChainFlags {
    pub fn read(self, config: &Config) -> Result<Option<InChain>> {
        let Some((detector, field)) = self.detector.zip(self.field) else { return Ok(None) };
        let mut setup = Setup::of(config.clone());
        (setup.detector, setup.field) = (detector, field);
        self.map.apply(&mut setup.map);
        let (setup, device) = (self.cells.apply(setup)?, self.device.unwrap_or(Device::Cpu));
        Ok(Some(InChain { setup, tuning: self.tuning, place: self.place, device }))
    }
}

fn pitch(text: &str) -> Result<(Option<u64>, Pitch), String> {
    let (volume, grid) =
        text.split_once(':').map_or((None, text), |(volume, grid)| (Some(volume), grid));
    let volume = volume.map(|volume| volume.trim().parse()).transpose();
    let volume = volume.map_err(|_| "expected a volume's number before the colon")?;
    Ok((volume, list(grid).unwrap_or_default().try_into()?))
}

/// Parses `MIN,MAX`, or one number for both.
fn span<T: std::str::FromStr>(text: &str) -> Result<[T; 2], &'static str> {
    let (least, most) = text.split_once(',').unwrap_or((text, text));
    let ends = least.trim().parse().ok().zip(most.trim().parse().ok());
    ends.map(Into::into).ok_or("expected one number, or two with a comma between")
}

pub(super) fn numbers<const N: usize>(text: &str) -> Result<[f64; N], String> {
    list(text)
        .and_then(|all| all.try_into().ok())
        .ok_or(format!("expected {N} numbers with commas between"))
}

fn list(text: &str) -> Option<Vec<f64>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}
