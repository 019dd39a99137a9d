//! Which layers of a detector have pixels, and so can seed tracks.

use crate::event::PIXEL_VARIANCE;
use crate::{Event, Geometry};

/// The limits on a pixel's variances that are tried in turn: (0.25 mm)², and then twice that error up to 2 mm.
const LIMITS: [f64; 4] =
    [PIXEL_VARIANCE, 4.0 * PIXEL_VARIANCE, 16.0 * PIXEL_VARIANCE, 64.0 * PIXEL_VARIANCE];
/// The fewest layers on which a seed has hits.
const FEWEST_LAYERS: usize = 3;

/// Learns from hits how finely each layer measures, since ACTS's description of a detector does not say.
#[derive(Clone, Debug)]
pub struct PixelSurvey<'a> {
    geometry: &'a Geometry,
    /// For each layer, its hits counted by the first limit that they meet. The last count is of hits that meet none.
    counts: Vec<Counts>,
}

type Counts = [usize; LIMITS.len() + 1];

impl<'a> PixelSurvey<'a> {
    /// A survey that has seen no hits.
    pub fn new(geometry: &'a Geometry) -> Self {
        Self { geometry, counts: vec![Counts::default(); geometry.layers().len()] }
    }

    /// Counts the hits of an event.
    pub fn add(&mut self, event: &Event) {
        for hit in &event.hits {
            let grade = grade(self.geometry.worse_variance(hit));
            self.counts[self.geometry.layer_of(hit)][grade] += 1;
        }
    }

    /// For each of the geometry's layers, whether it has pixels. The limit is the finest that leaves three
    /// layers, and three barrels if any limit does.
    pub fn pixel_layers(&self) -> Vec<bool> {
        let layers = self.geometry.layers();
        let grades = Vec::from_iter((0..layers.len()).map(|layer| self.grade_of_layer(layer)));
        let barrels = grades.iter().zip(layers).filter(|(_, layer)| layer.is_barrel);
        let limit = limit_for_a_seed(barrels.map(|(&grade, _)| grade).collect())
            .or_else(|| limit_for_a_seed(grades.clone()));
        grades.iter().map(|&grade| grade <= limit.unwrap_or(0)).collect()
    }

    /// For each of the geometry's layers, whether its hits are points in space to within 2 mm.
    pub fn point_layers(&self) -> Vec<bool> {
        (0..self.counts.len()).map(|layer| self.grade_of_layer(layer) < LIMITS.len()).collect()
    }

    /// The grade of a layer's median hit. A layer without hits follows its volume, or else the detector's description.
    fn grade_of_layer(&self, index: usize) -> usize {
        let layer = &self.geometry.layers()[index];
        median(self.counts[index])
            .or_else(|| median(self.in_volume(layer.volume)))
            .unwrap_or(grade(layer.described_variance))
    }

    fn in_volume(&self, volume: u64) -> Counts {
        let layers = self.counts.iter().zip(self.geometry.layers());
        let layers = layers.filter(|(_, layer)| layer.volume == volume);
        std::array::from_fn(|grade| layers.clone().map(|(counts, _)| counts[grade]).sum())
    }
}

/// The grade of a variance: the index of the first limit that it meets.
fn grade(variance: f64) -> usize {
    LIMITS.partition_point(|&limit| limit <= variance)
}

/// The first grade that more than half of the hits reach.
fn median(counts: Counts) -> Option<usize> {
    let all: usize = counts.iter().sum();
    (0..counts.len()).find(|&grade| 2 * counts[..=grade].iter().sum::<usize>() > all)
}

/// The first limit that enough of these layers meet.
fn limit_for_a_seed(mut grades: Vec<usize>) -> Option<usize> {
    grades.sort_unstable();
    grades.get(FEWEST_LAYERS - 1).copied().filter(|&grade| grade < LIMITS.len())
}

#[cfg(test)]
mod tests {
    use gainsmith_files::Source;
    use gainsmith_physics::Detector;

    use super::*;
    use crate::Hit;

    /// Surveys barrels of one volume whose hits have these errors along z, where 0 stands for a strip.
    fn pixel_layers<const N: usize>(sigmas: [f64; N]) -> Vec<bool> {
        let mut text = "sensors.any = { x0 = 0.01, resolution = { loc0 = 0.01 } }\n".to_owned();
        for radius in (1..=N).map(|layer| 30 * layer) {
            text +=
                &format!("[[cylinder]]\nsensor = 'any'\nradius = {radius}\nhalf_length = 500\n");
        }
        let detector = Detector::from_toml(Source::from_bytes("d", text)).unwrap();
        let geometry = Geometry::new(detector).unwrap();
        let hits = sigmas.iter().zip(0..).map(|(sigma, module)| Hit {
            id: u64::from(module),
            module,
            local: [0.0; 2],
            variance: [1e-4, sigma * sigma],
        });
        let mut survey = PixelSurvey::new(&geometry);
        assert_eq!(survey.pixel_layers(), [false; N]);
        survey.add(&Event::new(0, hits.collect()).unwrap());
        survey.pixel_layers()
    }

    #[test]
    fn long_pixels_count_and_short_strips_do_not() {
        assert_eq!(pixel_layers([0.07, 0.12, 0.17, 0.35, 0.0]), [true, true, true, false, false]);
    }

    #[test]
    fn coarser_layers_make_up_for_too_few_fine_ones() {
        assert_eq!(pixel_layers([0.02, 0.43, 0.43, 0.43, 1.2]), [true, true, true, true, false]);
        assert_eq!(pixel_layers([0.02, 0.02, 3.0, 0.0]), [true, true, false, false]);
    }
}
