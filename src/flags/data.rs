//! The flags that say which files to read, and how.

use std::path::PathBuf;

use clap::Args;
use gainsmith_pipeline::{Axis, BadRows, Data, DecimalMark, FirstRow, MapOptions, Unit};

use super::{named, set};

#[derive(Args)]
pub struct DataFlag {
    /// Datasets, `states` files, `updates` logs or tables, gzipped or not; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    read: ReadFlags,
}

impl DataFlag {
    pub fn data(self) -> Data {
        self.read.data(self.data)
    }
}

#[derive(Args)]
pub struct ReadFlags {
    /// Count bad rows and go on. In a `states` file a bad row takes its track with it
    #[arg(long)]
    skip_invalid: bool,
    /// The decimal mark of the data, where the other one separates thousands
    #[arg(long, value_name = "point|comma", value_parser = named::<DecimalMark>)]
    decimal: Option<DecimalMark>,
    /// What a first row of 0,1,2… holds: the names that pandas gives columns, or data
    #[arg(long, value_name = "names|numbers", value_parser = named::<FirstRow>)]
    first_row: Option<FirstRow>,
}

impl ReadFlags {
    pub fn data(self, files: Vec<PathBuf>) -> Data {
        let mut data = Data::new(files);
        data.bad_rows = if self.skip_invalid { BadRows::Skip } else { BadRows::Refuse };
        (data.dialect.decimal_mark, data.dialect.first_row) = (self.decimal, self.first_row);
        data
    }
}

#[derive(Args)]
#[command(next_help_heading = "A table of your own")]
pub struct ColumnFlags {
    /// The columns to read: names, positions from 0, or arrays [default: those that the model was trained on]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub inputs: Option<Vec<String>>,
    /// The columns to predict [default: those that the model was trained on]
    #[arg(long, value_name = "Y,Z", value_delimiter = ',')]
    pub targets: Option<Vec<String>>,
    /// For a classifier, in place of --targets: the column of each row's class, a whole number
    #[arg(long, value_name = "C", conflicts_with = "targets")]
    pub label: Option<String>,
    /// For a classifier: the column of each row's weight
    #[arg(long, value_name = "W", conflicts_with = "targets")]
    pub weight: Option<String>,
}

impl ColumnFlags {
    /// Has the data read at these columns, in place of those that a model was trained on.
    pub fn of(self, mut data: Data) -> Data {
        (data.inputs, data.targets) = (self.inputs, self.targets);
        (data.label, data.weight) = (self.label, self.weight);
        data
    }
}

#[derive(Args)]
pub struct MapFlags {
    /// The units of a field map that does not state them, such as cm,kG [default: mm,T]
    #[arg(long, value_name = "LENGTH,FIELD", value_delimiter = ',')]
    map_units: Option<Vec<Unit>>,
    /// The axes along which a field map holds one half only, such as z or x,y,z
    #[arg(long, value_name = "AXES", value_delimiter = ',', value_parser = named::<Axis>)]
    mirror: Option<Vec<Axis>>,
}

impl MapFlags {
    pub fn apply(self, map: &mut MapOptions) {
        set(&mut map.units, self.map_units);
        set(&mut map.mirror, self.mirror);
    }
}
