//! The TOML description of a detector, and the modules that it places. Lengths are in mm.

mod part;
mod station;

use std::collections::BTreeMap;

use gainsmith_files::{Invalid, Validate};
use nalgebra::Vector3;
use serde::Deserialize;

use self::part::{Part, Summary, alternate, around, radial};
use self::station::Station;
use super::assembly::{Detector, MAX_MODULES, Resolution};
use super::{Module, Placement};
use crate::{Frame, Shape, Surface};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layout {
    sensors: BTreeMap<String, Sensor>,
    #[serde(default)]
    barrel: Vec<Barrel>,
    #[serde(default)]
    endcap: Vec<Endcap>,
    #[serde(default)]
    straws: Vec<Straws>,
    #[serde(default)]
    cylinder: Vec<Cylinder>,
    #[serde(default)]
    disc: Vec<Disc>,
    #[serde(default)]
    station: Vec<Station>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sensor {
    #[serde(default)]
    resolution: Resolution,
    x0: f64,
}

/// Staves of rectangular modules along z, each turned by `tilt` so that neighbours overlap.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Barrel {
    sensor: String,
    radius: f64,
    staves: u32,
    modules: u32,
    half_size: [f64; 2],
    #[serde(default)]
    tilt: f64,
    #[serde(default)]
    overlap: f64,
    #[serde(default)]
    stagger: f64,
}

impl Part for Barrel {
    fn summary(&self) -> Summary<'_> {
        let Self { radius, half_size: [half_u, half_v], tilt, overlap, stagger, .. } = *self;
        Summary {
            sensor: &self.sensor,
            count: f64::from(self.staves) * f64::from(self.modules),
            sizes: vec![("radius", radius), ("half_size", half_u), ("half_size", half_v)],
            offsets: vec![("tilt", tilt), ("overlap", overlap), ("stagger", stagger)],
        }
    }

    fn place(&self, add: &mut dyn FnMut(Frame, Shape)) {
        let [half_u, half_v] = self.half_size;
        let shape = Shape::Trapezoid { half_u: [half_u; 2], half_v };
        for (_, azimuth) in around(self.staves, 0.0) {
            let u = Vector3::z().cross(&radial(azimuth + self.tilt));
            for module in 0..self.modules {
                let z = (f64::from(module) - f64::from(self.modules - 1) / 2.0)
                    * (2.0 * half_v - self.overlap);
                let origin = radial(azimuth) * (self.radius + alternate(module, self.stagger))
                    + Vector3::z() * z;
                add(Frame::with_axes(origin, u, Vector3::z()), shape);
            }
        }
    }
}

/// One ring of trapezoids, repeated at each `z`. loc1 points outward.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Endcap {
    sensor: String,
    z: Vec<f64>,
    radius: f64,
    modules: u32,
    half_widths: [f64; 2],
    half_length: f64,
    #[serde(default)]
    offset: f64,
    #[serde(default)]
    stagger: f64,
}

impl Part for Endcap {
    fn summary(&self) -> Summary<'_> {
        let mut sizes = Vec::from(self.half_widths.map(|width| ("half_widths", width)));
        sizes.extend(self.z.iter().map(|&z| ("z", z)));
        sizes.extend([("radius", self.radius), ("half_length", self.half_length)]);
        let count = 2.0 * self.z.len() as f64 * f64::from(self.modules);
        let offsets = vec![("offset", self.offset), ("stagger", self.stagger)];
        Summary { sensor: &self.sensor, count, sizes, offsets }
    }

    fn place(&self, add: &mut dyn FnMut(Frame, Shape)) {
        let shape = Shape::Trapezoid { half_u: self.half_widths, half_v: self.half_length };
        for (side, z) in self.z.iter().flat_map(|z| [(-1.0, z), (1.0, z)]) {
            for (module, azimuth) in around(self.modules, 0.0) {
                let z = side * (z + self.offset + alternate(module, self.stagger));
                let v = radial(azimuth);
                let origin = v * self.radius + Vector3::z() * z;
                add(Frame::with_axes(origin, v.cross(&Vector3::z()), v), shape);
            }
        }
    }
}

/// Close-packed layers of straws along z. Stereo layers lean by `stereo`, in turn either way.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Straws {
    sensor: String,
    radius: f64,
    layers: u32,
    tubes: u32,
    tube_radius: f64,
    half_length: f64,
    #[serde(default)]
    stereo: f64,
}

impl Part for Straws {
    fn summary(&self) -> Summary<'_> {
        let Self { radius, tube_radius, half_length, stereo, .. } = *self;
        let count = f64::from(self.layers) * f64::from(self.tubes);
        let sizes =
            vec![("radius", radius), ("tube_radius", tube_radius), ("half_length", half_length)];
        Summary { sensor: &self.sensor, count, sizes, offsets: vec![("stereo", stereo)] }
    }

    fn place(&self, add: &mut dyn FnMut(Frame, Shape)) {
        let shape = Shape::Line { radius: self.tube_radius, half_length: self.half_length };
        for layer in 0..self.layers {
            let radius = self.radius + f64::from(layer) * 2.0 * self.tube_radius;
            let (sin, cos) = alternate(layer, 2.0 * self.stereo).sin_cos();
            for (_, azimuth) in around(self.tubes, f64::from(layer % 2) / 2.0) {
                let u = radial(azimuth);
                let v = Vector3::z().cross(&u) * cos + Vector3::z() * sin;
                add(Frame::with_axes(u * radius, u, v), shape);
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cylinder {
    sensor: String,
    radius: f64,
    half_length: f64,
}

impl Part for Cylinder {
    fn summary(&self) -> Summary<'_> {
        let sizes = vec![("radius", self.radius), ("half_length", self.half_length)];
        Summary { sensor: &self.sensor, count: 1.0, sizes, offsets: Vec::new() }
    }

    fn place(&self, add: &mut dyn FnMut(Frame, Shape)) {
        let Self { radius, half_length, .. } = *self;
        add(Frame::at(Vector3::zeros()), Shape::Cylinder { radius, half_length });
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Disc {
    sensor: String,
    z: f64,
    inner: f64,
    outer: f64,
}

impl Part for Disc {
    fn summary(&self) -> Summary<'_> {
        let Self { z, inner, outer, .. } = *self;
        let sizes = vec![("inner", inner), ("outer", outer), ("outer − inner", outer - inner)];
        Summary { sensor: &self.sensor, count: 1.0, sizes, offsets: vec![("z", z)] }
    }

    fn place(&self, add: &mut dyn FnMut(Frame, Shape)) {
        add(Frame::at(Vector3::z() * self.z), Shape::Disc { inner: self.inner, outer: self.outer });
    }
}

impl Layout {
    /// Places the modules of a valid layout. They are numbered from 1 in the order of [`Self::parts`], except that
    /// those of stations, which come last, get ACTS identifiers.
    pub fn build(&self) -> Detector {
        let (mut modules, sensors) = (Vec::new(), Vec::from_iter(&self.sensors));
        let others = self.parts().count() - self.station.len();
        for (index, (_, part)) in self.parts().enumerate() {
            let (first, name) = (modules.len(), part.summary().sensor);
            let sensor = sensors.partition_point(|(other, _)| other.as_str() < name);
            part.place(&mut |frame, shape| {
                let surface = Surface { id: modules.len() as u64 + 1, frame, shape };
                let (placement, x0) = (Placement::CENTRED, sensors[sensor].1.x0);
                modules.push(Module { surface, placement, x0, sensor });
            });
            if let Some(station) = index.checked_sub(others) {
                Station::identify(station, &mut modules[first..]);
            }
        }
        let resolutions = sensors.into_iter().map(|(name, kind)| (name.clone(), kind.resolution));
        Detector::new(modules, resolutions.collect())
    }

    /// Each part with its key, such as `barrel.2`.
    fn parts(&self) -> impl Iterator<Item = (String, &dyn Part)> {
        fn keyed<'a>(
            table: &'a str,
            parts: &'a [impl Part],
        ) -> impl Iterator<Item = (String, &'a dyn Part)> {
            let parts = parts.iter().map(|part| part as &dyn Part);
            (0..).map(move |index| format!("{table}.{index}")).zip(parts)
        }
        keyed("barrel", &self.barrel)
            .chain(keyed("endcap", &self.endcap))
            .chain(keyed("straws", &self.straws))
            .chain(keyed("cylinder", &self.cylinder))
            .chain(keyed("disc", &self.disc))
            .chain(keyed("station", &self.station))
    }

    fn validate_part(&self, part: &Summary) -> Result<(), Invalid> {
        if !self.sensors.contains_key(part.sensor) {
            let cause = format!("names {:?}, which is not under [sensors]", part.sensor);
            return Err(Invalid::new("sensor", cause));
        }
        part.sizes.iter().try_for_each(|&(key, size)| Invalid::unless_in(key, size, 1e-3..=3e4))?;
        part.offsets.iter().try_for_each(|&(key, at)| Invalid::unless_in(key, at, -3e4..=3e4))
    }
}

impl Validate for Layout {
    fn validate(&self) -> Result<(), Invalid> {
        for (name, sensor) in &self.sensors {
            let resolution =
                sensor.resolution.validate().map_err(|invalid| invalid.within("resolution"));
            let checked = resolution.and(Invalid::unless_in("x0", sensor.x0, 0.0..=10.0));
            checked.map_err(|invalid| invalid.within(name).within("sensors"))?;
        }
        let mut total = 0.0;
        for (key, part) in self.parts() {
            let part = part.summary();
            self.validate_part(&part).map_err(|invalid| invalid.within(&key))?;
            total += part.count;
            if part.count == 0.0 {
                return Err(Invalid::new(key, "places no module"));
            }
            if total > MAX_MODULES as f64 {
                let cause = format!("takes the detector past the limit of {MAX_MODULES} modules");
                return Err(Invalid::new(key, cause));
            }
        }
        for (index, station) in self.station.iter().enumerate() {
            station.validate(index).map_err(|invalid| invalid.within(index).within("station"))?;
        }
        if total == 0.0 {
            let cause = "are not placed by any barrel, endcap, straws, cylinder, disc or station";
            return Err(Invalid::new("sensors", cause));
        }
        Ok(())
    }
}
