//! A detector's modules by their identifiers, and grouped into layers.

use std::collections::BTreeMap;

use gainsmith_files::Invalid;
use gainsmith_physics::{Detector, Module, Resolution, Shape, Surface, Vector2, Vector3};

use crate::Hit;
use crate::event::PIXEL_VARIANCE;
use crate::ids::IdIndex;

/// Modules without a layer's number begin a new layer after a gap of this many mm, and this share of
/// their distance from the centre.
const LAYER_GAP: (f64, f64) = (4.0, 0.02);

/// Modules around a cylinder or on a disc, of which a track crosses one, or more where they overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// The volume and the layer of its modules' identifiers, such as `8.2`.
    pub name: String,
    /// The volume in the identifiers of the layer's modules.
    pub volume: u64,
    /// Whether the layer lies around the z axis, and not across it.
    pub is_barrel: bool,
    /// The least and the greatest radius of the layer in mm.
    pub r: [f64; 2],
    /// The least and the greatest z of the layer in mm.
    pub z: [f64; 2],
    /// The mean thickness of its modules, in radiation lengths.
    pub x0: f64,
    /// The worse of the two variances that the description gives its first module, in mm².
    pub(crate) described_variance: f64,
}

impl Layer {
    /// The layer's ends in the coordinate that runs along it: z in a barrel, and the radius on a disc.
    pub fn extent(&self) -> [f64; 2] {
        if self.is_barrel { self.z } else { self.r }
    }

    /// A point's coordinate along the layer: z in a barrel, and the radius on a disc.
    pub fn along(&self, point: &Vector3<f64>) -> f64 {
        if self.is_barrel { point.z } else { point.xy().norm() }
    }
}

/// A detector as events see it.
#[derive(Clone, Debug)]
pub struct Geometry {
    detector: Detector,
    layers: Vec<Layer>,
    /// The identifier and the layer of each module that measures.
    places: Vec<Option<(u64, u32)>>,
    pub(crate) ids: IdIndex,
}

impl Geometry {
    /// Groups the modules into layers. Modules keep their ACTS identifiers, and those of a TOML description get some:
    /// three volumes for each kind of sensor, which are its −z end, its barrel and its +z end, with layers 2, 4, … in
    /// the order of radius or z. Fails if there are more than an identifier can hold.
    pub fn new(detector: Detector) -> Result<Self, Invalid> {
        let modules = detector.modules();
        let (mut layers, mut places) = (Vec::new(), vec![None; modules.len()]);
        for ([volume, number], members) in group(&detector) {
            for (count, &index) in members.iter().enumerate() {
                let stated =
                    Some(modules[index].surface.id).filter(|&id| volume_and_layer(id)[0] > 0);
                let id = stated.or_else(|| Surface::acts_id(volume, number, count as u64 + 1));
                let cause = "has more sensors, layers or modules than ACTS can number";
                let id = id.ok_or_else(|| Invalid::new("detector", cause))?;
                places[index] = Some((id, layers.len() as u32));
            }
            let members = Vec::from_iter(members.iter().map(|&index| &modules[index]));
            layers.push(layer([volume, number], &members));
        }
        let numbered = places.iter().zip(0..);
        let ids =
            IdIndex::new(numbered.filter_map(|(place, index)| Some((place.as_ref()?.0, index))));
        let mut geometry = Self { ids, detector, layers, places };
        for module in (0..geometry.places.len() as u32).rev() {
            let Some(layer) = geometry.layer_of_module(module) else { continue };
            let local = geometry.module_at(module).local_middle().into();
            let hit = Hit { id: 0, module, local, variance: geometry.variances(module) };
            geometry.layers[layer].described_variance = geometry.worse_variance(&hit);
        }
        Ok(geometry)
    }

    /// The detector itself.
    pub fn detector(&self) -> &Detector {
        &self.detector
    }

    /// The layers, sorted by volume and number.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The module of a hit.
    pub fn module(&self, hit: &Hit) -> &Module {
        self.module_at(hit.module)
    }

    /// The module with this index among the detector's.
    pub fn module_at(&self, index: u32) -> &Module {
        &self.detector.modules()[index as usize]
    }

    /// The index of a hit's layer among [`Self::layers`].
    pub fn layer_of(&self, hit: &Hit) -> usize {
        self.layer_of_module(hit.module).expect("hits lie on modules that measure")
    }

    /// The index of a module's layer among [`Self::layers`], or `None` if the module measures nothing.
    pub fn layer_of_module(&self, module: u32) -> Option<usize> {
        self.places[module as usize].map(|(_, layer)| layer as usize)
    }

    /// The indices of each layer's modules.
    pub fn modules_by_layer(&self) -> Vec<Vec<u32>> {
        let mut layers = vec![Vec::new(); self.layers.len()];
        for (place, module) in self.places.iter().zip(0..) {
            place.iter().for_each(|&(_, layer)| layers[layer as usize].push(module));
        }
        layers
    }

    /// The index of the module that has this `geometry_id`.
    pub fn module_with(&self, id: u64) -> Option<u32> {
        self.ids.module_with(id)
    }

    /// Where a hit lies. A coordinate that it does not measure is that of its module's middle.
    pub fn position(&self, hit: &Hit) -> Vector3<f64> {
        let (module, mut local) = (self.module(hit), Vector2::from(hit.local));
        for k in (0..2).filter(|&k| hit.variance[k] == 0.0) {
            local[k] = module.local_middle()[k];
        }
        module.surface.locate(&local).0
    }

    /// Whether a hit is a point in space with errors under 0.25 mm.
    pub fn is_pixel(&self, hit: &Hit) -> bool {
        self.worse_variance(hit) < PIXEL_VARIANCE
    }

    /// The larger of a hit's variances in mm², which is infinite unless the hit is a point in space.
    pub(crate) fn worse_variance(&self, hit: &Hit) -> f64 {
        match self.module(hit).surface.shape {
            Shape::Line { .. } => f64::INFINITY,
            shape => hit.worse_variance(matches!(shape, Shape::Disc { .. })),
        }
    }

    /// The `geometry_id` that the files of events give a module. It is 0 for one that measures nothing.
    pub fn id_of(&self, module: u32) -> u64 {
        self.places[module as usize].map_or(0, |(id, _)| id)
    }

    /// Whether the distance to its wire is positive for a particle in this module. `None` if it is no straw.
    pub(crate) fn side(
        &self,
        module: u32,
        place: &Vector3<f64>,
        direction: &Vector3<f64>,
    ) -> Option<bool> {
        let surface = &self.module_at(module).surface;
        matches!(surface.shape, Shape::Line { .. })
            .then(|| surface.local(place, direction)[0] > 0.0)
    }

    /// The variances that the detector's description gives a module.
    pub fn variances(&self, module: u32) -> [f64; 2] {
        let Resolution { loc0, loc1 } = self.detector.resolution(self.module_at(module));
        [loc0, loc1].map(|sigma| sigma.map_or(0.0, |sigma| sigma * sigma))
    }
}

pub(crate) fn volume_and_layer(id: u64) -> [u64; 2] {
    [id >> 56, id >> 36 & 0xfff]
}

/// The modules that measure, by volume and layer.
fn group(detector: &Detector) -> BTreeMap<[u64; 2], Vec<usize>> {
    let (modules, mut sensors) = (detector.modules(), Vec::new());
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, module @ Module { surface, .. }) in modules.iter().enumerate() {
        let (resolution, mut key) = (detector.resolution(module), volume_and_layer(surface.id));
        if key[0] == 0 {
            if resolution == Resolution::default() {
                continue;
            }
            let sensor =
                sensors.iter().position(|known| *known == resolution).unwrap_or_else(|| {
                    sensors.push(resolution);
                    sensors.len() - 1
                });
            let side = if faces_axis(surface) {
                2
            } else if module.middle().z < 0.0 {
                1
            } else {
                3
            };
            key[0] = 3 * sensor as u64 + side;
        }
        groups.entry(key).or_default().push(index);
    }
    let depth = |&index: &usize| match &modules[index].surface {
        Surface { shape: Shape::Cylinder { radius, .. }, .. } => *radius,
        surface if faces_axis(surface) => modules[index].middle().xy().norm(),
        _ => modules[index].middle().z,
    };
    let unnumbered = Vec::from_iter(groups.extract_if(.., |key, _| key[1] == 0));
    for ([volume, _], mut members) in unnumbered {
        members.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
        let is_near =
            |a: &usize, b: &usize| depth(b) - depth(a) < LAYER_GAP.0 + LAYER_GAP.1 * depth(a).abs();
        for (layer, number) in members.chunk_by(is_near).zip((2..).step_by(2)) {
            let group = groups.entry([volume, number]).or_default();
            group.extend(layer);
            group.sort_unstable();
        }
    }
    groups
}

fn faces_axis(surface: &Surface) -> bool {
    matches!(surface.shape, Shape::Cylinder { .. } | Shape::Line { .. })
        || surface.frame.w.z.abs() < 0.7
}

fn layer([volume, number]: [u64; 2], modules: &[&Module]) -> Layer {
    let (mut r, mut z) = ([f64::MAX, f64::MIN], [f64::MAX, f64::MIN]);
    let widen =
        |range: &mut [f64; 2], value: f64| *range = [range[0].min(value), range[1].max(value)];
    for module in modules {
        let outline = module.outline();
        for point in &outline {
            widen(&mut z, point.z);
            widen(&mut r, point.xy().norm());
        }
        if let Shape::Trapezoid { .. } = module.surface.shape {
            // A straight edge comes nearer to the axis than its ends do.
            let corners = [0, 1, 2, 3, 0].map(|k| outline[k].xy());
            for [from, to] in corners.array_windows() {
                let step = to - from;
                let share = (-from.dot(&step) / step.norm_squared().max(1e-12)).clamp(0.0, 1.0);
                widen(&mut r, (from + step * share).norm());
            }
        }
    }
    let x0 = modules.iter().map(|module| module.x0).sum::<f64>() / modules.len() as f64;
    let (name, is_barrel) = (format!("{volume}.{number}"), z[1] - z[0] > r[1] - r[0]);
    Layer { name, volume, is_barrel, r, z, x0, described_variance: f64::INFINITY }
}

#[cfg(test)]
mod tests {
    use gainsmith_files::Source;

    use super::*;

    fn barrel_radii(geometry: &Geometry) -> Vec<i32> {
        let barrels = geometry.layers().iter().filter(|layer| layer.is_barrel);
        barrels.map(|layer| (0.5 * (layer.r[0] + layer.r[1])).round() as i32).collect()
    }

    #[test]
    fn a_description_is_grouped_by_sensor_and_place() {
        let text = "[sensors]\npixel = { x0 = 0.01, resolution = { loc0 = 0.01, loc1 = 0.01 } }\npipe = { x0 = 0.01 }\n";
        let cylinder = |(sensor, radius)| {
            format!("[[cylinder]]\nsensor = \"{sensor}\"\nradius = {radius}\nhalf_length = 200\n")
        };
        let cylinders =
            [("pixel", 39), ("pipe", 19), ("pixel", 23), ("pixel", 31)].map(cylinder).concat();
        let disc = "[[disc]]\nsensor = \"pixel\"\nz = -300\ninner = 20\nouter = 90\n";
        let source = Source::from_bytes("d", format!("{text}{cylinders}{disc}"));
        let geometry = Geometry::new(Detector::from_toml(source).unwrap()).unwrap();
        let names = Vec::from_iter(geometry.layers().iter().map(|layer| &layer.name[..]));
        assert_eq!(names, ["1.2", "2.2", "2.4", "2.6"]);
        assert_eq!(barrel_radii(&geometry), [23, 31, 39]);
    }

    #[test]
    fn staggered_and_tilted_modules_stay_in_one_layer() {
        let geometry = Geometry::new(Detector::silicon()).unwrap();
        assert_eq!(barrel_radii(&geometry).len(), 10);
        assert_eq!(geometry.layers().iter().filter(|layer| layer.volume <= 3).count(), 4 + 2 * 7);
    }
}
