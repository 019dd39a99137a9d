//! The header of a model of either kind.

use clap::Args;
use gainsmith_export::Name;
use gainsmith_kernels::Header;
use gainsmith_surrogate::AnyModel;

#[derive(Args, Default)]
pub struct NameFlag {
    /// The header's namespace [default: kalman_gain, or surrogate for a table]
    #[arg(long)]
    name: Option<Name>,
}

impl NameFlag {
    pub fn or_default(&self, of_table: bool) -> Name {
        self.name.clone().unwrap_or_else(if of_table { Name::for_table } else { Name::default })
    }

    pub fn header(&self, model: &AnyModel) -> Header {
        match model {
            AnyModel::Gain(file) => Header::export(file, &self.or_default(false)),
            AnyModel::Table(file) => Header::export_table(file, &self.or_default(true)),
        }
    }
}
