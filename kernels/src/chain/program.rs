//! The chain's kernels and tables on a GPU, which all streams share.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};
use gainsmith_device::{Buffer, Gpu, Result};
use gainsmith_formulas::device::chain::Batch;
use gainsmith_formulas::pass::Pass;
use gainsmith_reco::Site;

use super::source::unit;
use super::{Job, Tables};
use crate::fit::{self, Compiled, Kernel, Setup};
use crate::plan::{Kernels, Names};

pub(super) struct Program {
    pub kernels: Arc<Kernels>,
    /// A batch without hits, which points to the tables.
    pub empty: Batch,
    pub passes: Vec<Pass>,
    /// The generic kernel of the last fit. Without one, the chain has its own fit.
    pub generic: Option<Compiled>,
    _tables: Vec<Buffer>,
}

impl Program {
    /// Compiles the kernels that a job needs.
    pub fn new(gpu: &Gpu, tables: &Tables, fit: &fit::Options, job: Job) -> Result<Self> {
        let (selector, stream) = (tables.selector(), gpu.stream()?);
        let [selects_triplets, selects_tracks] =
            [Site::Triplets, Site::Tracks].map(|site| selector.at(site).is_some().into());
        let mut empty = Batch {
            detector: tables.settings(),
            selects_triplets,
            selects_tracks,
            ..Batch::zeroed()
        };
        let Setup { mut arguments, table } = Setup::new(fit)?;
        let mut buffers = Vec::new();
        for (address, bytes) in tables
            .arrays(&mut empty.detector)
            .into_iter()
            .chain([(&mut arguments.table, cast_slice(&table))])
        {
            buffers.push(stream.copy_of(bytes)?);
            *address = buffers[buffers.len() - 1].address();
        }

        let wants_generic = job == Job::Fit
            || (job == Job::Reconstruct && (fit.header.is_some() || fit.kernel != Kernel::Tuned));
        let is_generic = wants_generic && !empty.fits_electrons();
        let (passes, mut batch) = (tables.passes().to_vec(), empty);
        let stages = Names::of(|names| {
            batch.allow_for_misalignment(names, 0);
            match job {
                Job::Find => return batch.seed(names, &passes[0]),
                Job::Fit => {}
                Job::Reconstruct => {
                    batch.cluster(names);
                    batch.find_tracks(names, &passes, passes.len() as u32);
                    batch.select_tracks(names);
                    if batch.detector.settings.slabs > 0 {
                        batch.find_vertices(names, 0);
                    }
                }
            }
            if is_generic {
                batch.prepare_generic_fit(names, 0, 0);
                batch.collect_generic_fit(names);
            } else {
                batch.fit(names);
            }
        });
        let launcher =
            unit(&fit::Options { header: None, ..*fit }, &tables.networks_header(), "device.cu");
        let energy_loss = tables.ckf.settings.energy_loss.into();
        let (kernels, generic) = rayon::join(
            || Kernels::new(gpu, &launcher, &stages, Some(arguments)),
            || {
                is_generic
                    .then(|| Compiled::new(gpu, &fit::Options { energy_loss, ..*fit }))
                    .transpose()
            },
        );
        Ok(Self { kernels: kernels?, empty, passes, generic: generic?, _tables: buffers })
    }
}
