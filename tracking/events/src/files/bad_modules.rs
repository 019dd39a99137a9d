//! A user's list of dead and noisy modules.

use gainsmith_files::{Result, Row, Source};
use gainsmith_physics::Surface;

use super::rows::read_rows;
use crate::Geometry;
use crate::geometry::volume_and_layer;

/// Modules by their indices among the detector's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BadModules {
    /// Those that give no hits.
    pub dead: Vec<u32>,
    /// Those that give hits where no particle was.
    pub noisy: Vec<u32>,
}

impl BadModules {
    /// Reads a table of `status`, with `geometry_id` or with `volume_id`, `layer_id` and `module_id`. A row without a
    /// module's number stands for its whole layer. Also returns the table's warnings.
    pub fn read(source: Source, geometry: &Geometry) -> Result<(Self, Vec<String>)> {
        let (mut bad, layers) = (Self::default(), geometry.modules_by_layer());
        let names = (["status"], ["geometry_id", "volume_id", "layer_id", "module_id"]);
        let warnings = read_rows(source, names, |row, &[status], columns| {
            let list = match &row.text(status)?.trim().to_ascii_lowercase()[..] {
                "dead" => &mut bad.dead,
                "noisy" => &mut bad.noisy,
                other => {
                    return Err(
                        row.error_in(status, format!("`{other}` is neither `dead` nor `noisy`"))
                    );
                }
            };
            match named(row, columns, geometry)? {
                Named::Module(module) => list.push(module),
                Named::Layer(layer) => list.extend(&layers[layer]),
            }
            Ok(())
        })?;
        Ok((bad, warnings))
    }
}

enum Named {
    Module(u32),
    Layer(usize),
}

fn named(row: &Row, columns: &[Option<usize>; 4], geometry: &Geometry) -> Result<Named> {
    let (module, [volume, layer], is_whole) = match *columns {
        [Some(column), ..] => {
            let id = row.identifier(column)?;
            let [volume, layer] = volume_and_layer(id);
            (
                geometry.module_with(id),
                [volume, layer],
                Surface::acts_id(volume, layer, 0) == Some(id),
            )
        }
        [None, Some(volume), Some(layer), module] => {
            let module = module.filter(|&column| {
                row.text_if_any(column).is_none_or(|text| !text.trim().is_empty())
            });
            let module = module.map_or(Ok(0), |column| row.integer(column))?;
            let [volume, layer] = [row.integer(volume)?, row.integer(layer)?];
            (geometry.ids.module_numbered([volume, layer, module]), [volume, layer], module == 0)
        }
        _ => {
            return Err(
                row.error("the header has neither `geometry_id` nor `volume_id` and `layer_id`")
            );
        }
    };
    let name = format!("{volume}.{layer}");
    match (module, geometry.layers().iter().position(|layer| layer.name == name)) {
        (Some(module), _) => Ok(Named::Module(module)),
        (None, Some(layer)) if is_whole => Ok(Named::Layer(layer)),
        (None, Some(_)) => {
            Err(row.error(format!("the detector's layer {name} has no such module")))
        }
        (None, None) => Err(row.error(format!("the detector has no layer {name}"))),
    }
}
