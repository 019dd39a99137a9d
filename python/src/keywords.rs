//! A call's keywords, as the options that several jobs share.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use gainsmith_pipeline::fit::LastFit;
use gainsmith_pipeline::{
    BadRows, Config, Data, Destination, Device, Error, FinderOptions, Result, Selection, Setup,
    Wanted,
};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

/// The keywords that have not been taken yet. One that was `None` is not among them.
pub struct Keywords(Table);

impl Keywords {
    /// Converts a dictionary of numbers, text, lists and further dictionaries.
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        table(object.cast()?).map(Self)
    }

    pub fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        self.0.remove(key).map(Value::try_into).transpose().map_err(|cause| refusal(key, cause))
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T> {
        self.take(key)?.ok_or_else(|| refusal(key, "must be given"))
    }

    pub fn path(&mut self, key: &str) -> Result<PathBuf> {
        self.required(key)
    }

    /// Overrides an option if its keyword was given.
    pub fn set<T: DeserializeOwned>(&mut self, key: &str, option: &mut T) -> Result<()> {
        self.take(key).map(|value| value.into_iter().for_each(|value| *option = value))
    }

    /// Takes a keyword whose value is spelled as on the command line.
    pub fn parse<T: FromStr<Err: Display>>(&mut self, key: &str) -> Result<Option<T>> {
        let text = self.take::<String>(key)?;
        text.map(|text| text.parse()).transpose().map_err(|cause| refusal(key, cause))
    }

    /// A file's settings or the defaults, overridden by those of the call.
    pub fn config(&mut self) -> Result<Config> {
        let file = self.take::<PathBuf>("config_file")?.map(Config::read).transpose()?;
        let mut config =
            file.unwrap_or_default().overlaid(self.take("config")?.unwrap_or_default())?;
        self.take::<Vec<String>>("demanded")?.iter().flatten().for_each(|key| config.demand(key));
        Ok(config)
    }

    pub fn data(&mut self) -> Result<Data> {
        let mut data = Data::new(self.take::<Vec<PathBuf>>("data")?.unwrap_or_default());
        data.bad_rows =
            if self.take("skip_invalid")? == Some(true) { BadRows::Skip } else { BadRows::Refuse };
        (data.dialect.decimal_mark, data.dialect.first_row) =
            (self.take("decimal")?, self.take("first_row")?);
        (data.inputs, data.targets) = (self.take("inputs")?, self.take("targets")?);
        (data.label, data.weight) = (self.take("label")?, self.take("weight")?);
        Ok(data)
    }

    pub fn destination(&mut self, destination: &mut Destination) -> Result<()> {
        destination.name = self.parse("name")?;
        self.device(&mut destination.device)
    }

    pub fn device(&mut self, device: &mut Device) -> Result<()> {
        self.parse("device").map(|given| *device = given.unwrap_or(*device))
    }

    pub fn setup(&mut self, config: Config) -> Result<Setup> {
        let is_stated = config.is_stated("generate.detector") && config.is_stated("generate.field");
        if self.take("demands_setup")? == Some(true) && !is_stated {
            let advice = "give both `detector` and `field`, or a `config` that has them";
            return Err(Error::options(advice));
        }
        let mut setup = Setup::of(config);
        setup.bad_modules = self.take("bad_modules")?;
        setup.pitches.elsewhere = self.take("pitch")?;
        setup.pitches.by_volume.extend(self.take::<Vec<(u64, _)>>("pitches")?.unwrap_or_default());
        self.set("ignore_cells", &mut setup.ignore_cells).map(|()| setup)
    }

    pub fn wanted(&mut self, wanted: &mut Wanted) -> Result<()> {
        self.set("particle", &mut wanted.particle)?;
        (wanted.min_pt, wanted.max_d0) = (self.take("min_pt")?, self.take("max_d0")?);
        (wanted.beam_size, wanted.beam_centre) =
            (self.take("beam_spot")?, self.take("beam_centre")?);
        Ok(())
    }

    pub fn finder(&mut self) -> Result<FinderOptions> {
        let selector = Selection::of(&self.take::<Vec<_>>("selector")?.unwrap_or_default());
        let mut finder =
            FinderOptions { tuning: self.take("tuning")?, selector, ..FinderOptions::default() };
        self.wanted(&mut finder.wanted).map(|()| finder)
    }

    /// The model of a gain, or `None` for the closed form.
    pub fn gain(&mut self) -> Result<Option<PathBuf>> {
        Ok(self.take("gain")?.filter(|gain: &PathBuf| gain != "exact"))
    }

    pub fn last_fit(&mut self) -> Result<LastFit> {
        let (gain, kernel) = (self.gain()?, self.parse("kernel")?.unwrap_or_default());
        Ok(LastFit { gain, kernel, states: self.take("states")?.unwrap_or_default() })
    }

    /// Fails if a keyword would go unheeded.
    pub fn finish(self) -> Result<()> {
        self.0.keys().next().map_or(Ok(()), |key| Err(refusal(key, "does not apply to this call")))
    }
}

fn refusal(key: &str, cause: impl Display) -> Error {
    Error::options(format!("`{key}`: {}", cause.to_string().trim()))
}

fn table(dictionary: &Bound<'_, PyDict>) -> PyResult<Table> {
    let given = dictionary.iter().filter(|(_, item)| !item.is_none());
    given.map(|(key, item)| Ok((key.extract()?, value(&item)?))).collect()
}

fn value(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    Ok(if let Ok(dictionary) = object.cast::<PyDict>() {
        Value::Table(table(dictionary)?)
    } else if let Ok(list) = object.cast::<PyList>() {
        Value::Array(list.iter().map(|item| value(&item)).collect::<PyResult<_>>()?)
    } else if object.is_instance_of::<PyBool>() {
        Value::Boolean(object.extract()?)
    } else if object.is_instance_of::<PyInt>() {
        Value::Integer(object.extract()?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Float(object.extract()?)
    } else {
        Value::String(object.extract()?)
    })
}
