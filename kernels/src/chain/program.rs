//! The chain's kernels and tables on a GPU, which all streams share.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice};
use gainsmith_device::{Buffer, Gpu, Result};
use gainsmith_formulas::device::chain::Batch;
use gainsmith_reco::Site;

use super::source::unit;
use super::{Job, Tables};
use crate::fit::{self, Compiled, Kernel, Setup};
use crate::plan::{Kernels, Names};

pub(super) struct Program {
    pub kernels: Arc<Kernels>,
    /// A batch without hits, which points to the tables.
    pub empty: Batch,
    /// The generic kernel of the last fit. Without one, the chain has its own fit.
    pub generic: Option<Compiled>,
    _tables: Vec<Buffer>,
}

impl Program {
    /// Compiles the kernels that a job needs.
    pub fn new(gpu: &Gpu, tables: &Tables, fit: &fit::Options, job: Job) -> Result<Self> {
        let (selector, stream) = (tables.selector(), gpu.stream()?);
        let selects_triplets = selector.at(Site::Triplets).is_some().into();
        let mut empty = Batch { detector: tables.settings(), selects_triplets, ..Batch::zeroed() };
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
        let mut stages =
            if job == Job::Fit { Vec::new() } else { Names::of(|names| empty.seed(names)) };
        if job == Job::Reconstruct {
            stages.extend(Names::of(|names| empty.cluster(names)));
            stages.extend(Names::of(|names| empty.follow(names)));
        }
        stages.extend(Names::of(|names| match job {
            Job::Find => {}
            _ if is_generic => {
                empty.prepare_generic_fit(names, 0, 0);
                empty.collect_generic_fit(names);
            }
            _ => empty.fit(names),
        }));
        if job == Job::Reconstruct && empty.detector.settings.slabs > 0 {
            stages.extend(Names::of(|names| empty.find_vertices(names, 0)));
        }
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
        Ok(Self { kernels: kernels?, empty, generic: generic?, _tables: buffers })
    }
}
