//! The field and the particle, as `fit/arguments.cuh` reads them.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gainsmith_device::{Layout, shared};
use gainsmith_physics::{Field, FieldMap, Solenoid};

use super::options::Options;
use crate::Error;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Arguments {
    /// The address of [`Setup::table`] where the fit runs.
    pub table: u64,
    sizes: [i32; 3],
    numbers: [f32; 3],
    mass: f32,
    outlier_chi2: f32,
    even: [[f32; 4]; 3],
    energy_loss: f32,
    padding: f32,
}

pub(crate) const LAYOUT: Layout = shared!(Arguments = "gainsmith::fit::launcher::arguments", 96, {
    table: 0, sizes: 8, numbers: 20, mass: 32, outlier_chi2: 36, even: 40, energy_loss: 88
});

/// The field and the particle of a fit, before they are sent to where it runs.
pub(crate) struct Setup {
    pub arguments: Arguments,
    /// A field map's numbers: the nodes of each axis in turn unless it is even, then the values.
    pub table: Vec<f32>,
}

impl Setup {
    pub fn new(
        &Options { field, mass, outlier_chi2, energy_loss, .. }: &Options,
    ) -> Result<Self, Error> {
        let (mut arguments, mut table) = (Arguments::zeroed(), Vec::new());
        let numbers = match field {
            Field::Uniform(tesla) => (*tesla).into(),
            &Field::Solenoid(Solenoid { tesla, radius, length }) => [tesla, radius, length],
            Field::Map(map) => {
                match even_axes(map) {
                    Some(axes) => arguments.even[..axes.len()].copy_from_slice(&axes),
                    None => table.extend(map.axes().iter().flatten().map(|&x| x as f32)),
                }
                table.extend(map.values().iter().map(|&x| x as f32));
                let distinct =
                    |axis: &Vec<f64>| axis.is_sorted_by(|&a, &b| (a as f32) < (b as f32));
                if i32::try_from(table.len()).is_err() || !map.axes().iter().all(distinct) {
                    return Err(Error::Run(
                        "the field map is too fine for single precision: use a coarser one".into(),
                    ));
                }
                for (size, axis) in arguments.sizes.iter_mut().zip(map.axes()) {
                    *size = axis.len() as i32;
                }
                [0.0; 3]
            }
        };
        arguments.numbers = numbers.map(|x| x as f32);
        arguments.mass = mass as f32;
        arguments.outlier_chi2 = outlier_chi2 as f32;
        arguments.energy_loss = energy_loss as f32;
        Ok(Self { arguments, table })
    }

    /// The arguments and the table, as a program on the host reads them.
    pub fn arrays(&self) -> [&[u8]; 2] {
        [bytes_of(&self.arguments), cast_slice(&self.table)]
    }
}

/// The numbers of each `even_axis`, if all are even to a float's precision.
fn even_axes(map: &FieldMap) -> Option<Vec<[f32; 4]>> {
    let even = |nodes: &Vec<f64>| {
        let (low, high, cells) = (*nodes.first()?, *nodes.last()?, (nodes.len() - 1) as f64);
        let (width, rounding) = ((high - low) / cells, f64::from(f32::EPSILON) * (high - low));
        let is_in_place =
            |(k, node): (usize, &f64)| (low + k as f64 * width - node).abs() <= rounding;
        let numbers = [low, high, width.recip(), cells - 1.0].map(|x| x as f32);
        // A float must count the cells exactly.
        (cells < 1e6 && nodes.iter().enumerate().all(is_in_place)).then_some(numbers)
    };
    map.axes().iter().map(even).collect()
}

/// The C++ type that stands for this field.
pub(crate) fn field_type(field: &Field) -> &'static str {
    match field {
        _ if field.is_along_z() => "field_along_z",
        Field::Uniform(_) => "uniform_field",
        Field::Solenoid(_) => "solenoid",
        Field::Map(map) => match (even_axes(map), map.axes().len()) {
            (Some(_), 2) => "even_map<2>",
            (Some(_), _) => "even_map<3>",
            (None, 2) => "field_map<2>",
            (None, _) => "field_map<3>",
        },
    }
}
