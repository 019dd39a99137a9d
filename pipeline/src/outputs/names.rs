//! The names of the files that jobs write.

pub(crate) const METRICS_FILE: &str = "metrics.json";
pub(crate) const REPORT_FILE: &str = "report.html";
/// The program that `headers` writes for the user to edit.
pub(crate) const EXAMPLE_FILE: &str = "reconstruct.cu";
pub(crate) const SWEEP_FILES: [&str; 2] = ["sweep.json", "sweep.html"];
/// The files in the folder of each model of a sweep.
pub(crate) const TRIAL_FILES: [&str; 3] = [MODEL_FILE, METRICS_FILE, REPORT_FILE];
pub(crate) const SPEED_FILES: [&str; 2] = ["speed.json", "speed.html"];
pub(crate) const MODEL_FILE: &str = "model.safetensors";
pub(crate) const TUNING_FILE: &str = "tuning.toml";
/// The network for electrons, and its header.
pub(crate) const ELECTRON_FILES: [&str; 2] = ["electron.safetensors", "electron.cuh"];
/// The file of the classifier at each site.
pub(crate) const SELECTOR_FILES: [&str; 4] = [
    "triplets.safetensors",
    "selector.safetensors",
    "later_ntuplets.safetensors",
    "tracks.safetensors",
];
pub(crate) const SCORE_FILES: [&str; 2] = ["score.json", "score.html"];
