//! The standalone program, which runs on any back end of the layer, and the sample that it is checked on.

use bytemuck::{bytes_of, cast_slice};
use gainsmith_device::Result;
use gainsmith_events::Event;
use gainsmith_reco::{Selector, Tracks, rounded_hits};
use gainsmith_surrogate::{Kind, ModelFile};

use crate::fit::Setup;
use crate::fit::arguments::field_type;
use crate::framing::framed;
use crate::{Error, Header, fit};

/// A kind of reconstruction that the program runs.
#[derive(Clone, Copy, Debug)]
pub enum Job<'a> {
    /// The seeding with this selector, the CKF and the fit. It takes one event at a time.
    Silicon(&'a Selector),
    /// The straw finder and the fit. It takes many events at a time, whose hits must be in the order of their straws.
    Spectrometer,
}

impl Job<'_> {
    /// The name of the job's file in `cuda/standalone`, and of its class template over a field and a gain.
    fn name(self) -> &'static str {
        match self {
            Self::Silicon(_) => "silicon",
            Self::Spectrometer => "spectrometer",
        }
    }

    /// Each of the job's networks, with the type of `networks.hpp` that calls it.
    fn networks(&self) -> Vec<(&dyn Kind, String)> {
        match self {
            Self::Silicon(selector) => Vec::from_iter(selector.classifiers().map(|classifier| {
                let (site, inputs) = (classifier.site(), classifier.positions().len());
                (classifier.model(), format!("classifier<selector::{site}, {inputs}>"))
            })),
            Self::Spectrometer => Vec::new(),
        }
    }
}

/// The program for one job, field and gain, with the events that have been added.
#[derive(Clone, Debug)]
pub struct Standalone {
    /// The text of `setup.hpp`, and the digest by which the sample names it.
    setup: String,
    digest: String,
    /// The parts of `sample.bin`, as `sample.hpp` reads them: the physics and the networks, and then the batches.
    head: Vec<u8>,
    batches: Vec<u8>,
    counts: [u64; 2],
}

impl Standalone {
    /// Begins a program whose last fit has the field and particle of `fit`, and this model's gain or the exact one.
    pub fn new(job: Job, fit: &fit::Options, gain: Option<&ModelFile>) -> Result<Self> {
        let (header, mut networks) = (gain.map(|model| Header::new(model, None)), job.networks());
        let gain_type = header.as_ref().map_or("fit::closed_form".to_owned(), |header| {
            format!("fit::network<::{}::projection>", header.name())
        });
        networks.extend(gain.map(|model| (model as &dyn Kind, format!("gain<{gain_type}>"))));

        let mut head = framed(Setup::new(fit)?.arrays());
        let (name, field) = (job.name(), field_type(fit.field));
        let mut digest = format!("{name} {field}");
        for (model, _) in &networks {
            let (rows, answers) = model.harness().questions();
            head.extend(framed([cast_slice(&rows), cast_slice(&answers)]));
            digest += &format!(" {}", &model.sha256()[..16]);
        }
        let types = Vec::from_iter(networks.iter().map(|(_, caller)| &caller[..])).join(", ");
        let setup = format!(
            "// What this program runs. Written by gainsmith.\n#pragma once\n\n\
             #include \"networks.hpp\"\n#include \"{name}.hpp\"\n\n{}\
             namespace gainsmith::standalone::setup {{\n\
             constexpr const char* digest = \"{digest}\";\n\
             using job = {name}<fit::{field}, {gain_type}>;\n\
             using networks = standalone::networks<{types}>;\n}}\n",
            header.map_or(String::new(), |header| format!("{}\n", header.text())),
        );
        Ok(Self { setup, digest, head, batches: Vec::new(), counts: [networks.len() as u64, 0] })
    }

    /// Adds events that the program is to take together, each with the tracks that it should find.
    pub fn add_batch<'a>(
        &mut self,
        events: impl IntoIterator<Item = (&'a Event, &'a Tracks)>,
    ) -> Result<()> {
        let (mut starts, mut hits, mut all) = (vec![0], Vec::new(), Tracks::default());
        for (event, tracks) in events {
            let (start, first) = (hits.len() as u32, all.hits.len() as u32);
            for &(mut row) in &tracks.rows {
                row.first += first;
                all.rows.push(row);
            }
            all.hits.extend(tracks.hits.iter().map(|hit| start + hit));
            hits.extend(rounded_hits(event));
            if u32::try_from(size_of_val(&hits[..])).is_err() {
                return Err(Error::Run("a batch of events has more than 4 GB of hits".into()));
            }
            starts.push(hits.len() as u32);
        }
        self.batches.extend(framed([
            cast_slice::<u32, _>(&starts),
            cast_slice(&hits),
            cast_slice(&all.rows),
            cast_slice(&all.hits),
        ]));
        self.counts[1] += 1;
        Ok(())
    }

    /// Each path below the folder that holds `include/` and `tables.bin`, and its contents.
    pub fn files(self) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
        let Self { setup, digest, head, batches, counts } = self;
        let title = framed([b"gainsmith sample 1", digest.as_bytes(), bytes_of(&counts)]);
        let written = [
            ("standalone/setup.hpp", setup.into()),
            ("sample.bin", [title, head, batches].concat()),
        ];
        crate::headers::standalone()
            .into_iter()
            .map(|(name, text)| (name, text.into()))
            .chain(written)
    }
}
