//! A tuning as TOML that explains itself.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::automaton::{Automaton, LayerPair, TunedPass};
use super::particle::Particle;
use super::physics::Physics;
use super::setup::{Place, RecordedSetup};
use super::{Tuning, VERSION};
use crate::conditions::DetectorConditions;
use crate::material::{BeamPipe, Material};

/// Prints a number to four digits, which is more than any of these numbers is known to.
struct Short(f64);

impl Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", format!("{:.3e}", self.0).parse::<f64>().unwrap_or(self.0))
    }
}

/// A number that a user may have stated keeps its digits, so that the same statement matches the file.
fn stated(number: f64) -> String {
    let is_typed = format!("{number:.11e}").parse() == Ok(number);
    if is_typed { format!("{number:?}") } else { Short(number).to_string() }
}

fn list(numbers: &[f64]) -> String {
    let numbers = Vec::from_iter(numbers.iter().map(|&number| Short(number).to_string()));
    format!("[{}]", numbers.join(", "))
}

impl Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Physics { min_pt, max_d0, beam_spot } = self.physics;
        let centre = beam_spot.centre.map(stated).join(", ");
        let [width, length] = [beam_spot.width, beam_spot.length].map(stated);
        let electron = self.electron.as_ref().map_or(String::new(), |file| {
            format!("# The network that corrects the fit of an electron.\nelectron = {file:?}\n")
        });
        write!(
            f,
            "# A gainsmith tuning, in mm, GeV and tesla. A layer is named by its volume and its number.
version = {}
# The networks that drop unlikely triplets, n-tuplets and tracks. Without any, the cuts alone decide.
selector = {:?}
{electron}
# The tracks that it was made to find. The beam spot's width and length are standard deviations.
[physics]
min_pt = {min_pt:?}
max_d0 = {max_d0:?}
beam_spot = {{ centre = [{centre}], width = {width}, length = {length} }}

{}
{}",
            VERSION, self.selector, self.particle, self.material
        )?;
        write!(f, "\n{}", self.conditions)?;
        self.automaton.iter().try_for_each(|automaton| write!(f, "\n{automaton}"))?;
        write!(f, "\n{}", self.setup)
    }
}

impl Display for Particle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { mass, scattering, mean_loss, drift, displaced, .. } = self;
        write!(
            f,
            "[particle]
mass = {mass:?}
# For the CKF: the scattering angle times the momentum, and the energy that is lost, in a radiation length.
scattering = {scattering:?}
mean_loss = {mean_loss:?}
# The relative variance that each layer adds to q/p, for all that the CKF's helix leaves out.
drift = {drift:?}
# The share of the tracks that do not come straight from a collision.
displaced = {displaced:?}
"
        )
    }
}

impl Display for RecordedSetup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "# Where each layer lay, and the field along z at its ends. Another detector or field is refused.
[apparatus]
",
        )?;
        self.0.iter().try_for_each(|(name, Place { r, z, field })| {
            let [r, z, field] = [r, z, field].map(|ends| list(ends));
            writeln!(f, "\"{name}\" = {{ r = {r}, z = {z}, field = {field} }}")
        })
    }
}

impl Display for Material {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "[material]")?;
        if let Some(BeamPipe { radius, x0 }) = self.beam_pipe {
            writeln!(f, "beam_pipe = {{ radius = {}, x0 = {} }}", Short(radius), Short(x0))?;
        }
        if let Some(factor) = self.energy_loss {
            writeln!(
                f,
                "# The energy that a track loses in a radiation length, as a multiple of that in silicon."
            )?;
            writeln!(f, "energy_loss = {}", Short(factor))?;
        }
        f.write_str(
            "
# Radiation lengths at normal incidence, with all that lies before the next layer. Several numbers divide a
# barrel evenly in z, and a disc in r. A layer that is not listed has what its modules have.
[material.layers]
",
        )?;
        self.layers
            .iter()
            .try_for_each(|(name, profile)| writeln!(f, "\"{name}\" = {}", list(profile.parts())))
    }
}

impl Display for DetectorConditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [dead, noisy] = [&self.dead, &self.noisy].map(Vec::from_iter);
        write!(
            f,
            "# A hole on a dead or noisy module costs a track nothing, and a noisy module makes no seeds. A module is named by
# its geometry_id. Those that the first events of a run show are added to these.
[conditions]
dead_layers = {:?}
dead = {dead:?}
noisy = {noisy:?}

# The standard deviation of the modules' offsets along loc0 and loc1, by which the errors of their hits grow.
[conditions.misalignment]
",
            Vec::from_iter(&self.dead_layers)
        )?;
        self.misalignment
            .iter()
            .try_for_each(|(name, sigmas)| writeln!(f, "\"{name}\" = {}", list(sigmas)))
    }
}

impl Display for Automaton {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [field, min_x0, max_chi2, hole_rate, min_score] =
            [self.field, self.min_x0, self.max_chi2, self.hole_rate, self.min_score].map(Short);
        write!(
            f,
            "[automaton]
# The detector's modules and the field at its centre, by which a wrong detector or field is noticed.
modules = {}
field = {field}
# The least material that the automaton assumes in a layer.
min_x0 = {min_x0}
# The cut on the two kinks of a triplet.
max_chi2 = {max_chi2}
# The share of the layers that a track crosses without a hit.
hole_rate = {hole_rate}
# The logarithm of the odds from which an n-tuplet is kept. Raise it for fewer fakes.
min_score = {min_score}
# Doublets are made on these pairs of layers. A window is a range of z on a barrel and of r on a disc, from the
# beam spot's centre. The margin is how far a doublet may point past its vertex.
",
            self.modules
        )?;
        write_pairs(f, &self.pairs)?;
        write_fields(
            f,
            "# The layers of pixels, each with the field that tracks feel there.\n[automaton.layers]",
            &self.layers,
        )?;
        if !self.strips.is_empty() {
            write_fields(
                f,
                "# The same for the short strips, in which some passes make seeds too.\n[automaton.strips]",
                &self.strips,
            )?;
        }
        if !self.passes.is_empty() {
            f.write_str(
                "
# The passes after the first, each on the hits that are left. An n-tuplet needs `min_layers` layers. Raise
# `min_track_score`, the logarithm of the odds from which a track is kept, for fewer fakes.",
            )?;
        }
        self.passes.iter().try_for_each(|pass| write!(f, "\n{pass}"))
    }
}

impl Display for TunedPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, max_chi2, min_layers, min_score, min_track_score, pairs } = self;
        write!(
            f,
            "[[automaton.passes]]
name = \"{}\"
max_chi2 = {max_chi2:?}
min_layers = {min_layers}
min_score = {min_score:?}
min_track_score = {min_track_score:?}
",
            name.name()
        )?;
        write_pairs(f, pairs)
    }
}

fn write_pairs(f: &mut fmt::Formatter<'_>, pairs: &[LayerPair]) -> fmt::Result {
    writeln!(f, "pairs = [")?;
    for LayerPair { inner, outer, inner_window, outer_window, z0_margin } in pairs {
        writeln!(
            f,
            "  {{ inner = \"{inner}\", outer = \"{outer}\", inner_window = {inner_window:?}, outer_window = {outer_window:?}, z0_margin = {z0_margin:?} }},"
        )?;
    }
    writeln!(f, "]")
}

fn write_fields(
    f: &mut fmt::Formatter<'_>,
    head: &str,
    layers: &BTreeMap<String, f64>,
) -> fmt::Result {
    writeln!(f, "\n{head}")?;
    layers.iter().try_for_each(|(name, &tesla)| writeln!(f, "\"{name}\" = {}", Short(tesla)))
}
