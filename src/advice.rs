//! The libraries' advice in the words of the command line.

use gainsmith_pipeline::advice::*;

const FLAGS: &[(&str, &str)] = &[
    (NAME_COLUMNS, "name its `--inputs` and `--targets`"),
    (NAME_INPUTS, "give `--inputs` in that order"),
    (NAME_BOTH_SIDES, "give both `--inputs` and `--targets`"),
    (NAME_LABEL, "give `--inputs` and `--label`, and no `--targets` or `--bypass`"),
    (GIVE_APPARATUS, "give `--detector` and `--field`"),
    (NAME_DETECTOR, "give its `--detector`"),
    (INPUTS_NAMED, "`--inputs` names"),
    (TARGETS_NAMED, "`--targets` names"),
    (GIVE_DATA, "give one with `--data`"),
    (STATE_DECIMAL_MARK, "for a file of `--data`, give `--decimal point` or `--decimal comma`"),
    (STATE_FIRST_ROW, "give `--first-row names` or `--first-row numbers`"),
    (STATE_FIELD, "give one, such as `--field 2T`"),
    (STATE_MAP_UNITS, "give its units, such as `--map-units cm,kG`"),
    (STATE_PITCH, "give the size of its cells in mm, such as `--pitch 0.05,0.05625`"),
    (MIRROR_MAP, "name the axis with `--mirror`"),
    (CHOOSE_STATE_DICT, "choose one with `--key`"),
    (CHOOSE_GRAPH_OUTPUT, "choose one with `--key`"),
    (STATE_ACTIVATIONS, "give `--activations`"),
    (CONFIRM_READING, "give `--targets` or `--label`, which can confirm how it is read"),
    (NAME_A_LABEL, "give `--label`"),
    (CHOOSE_OUTPUT, "choose another output"),
    (GIVE_TUNING, "give `--tuning`, from `gainsmith tune` or a file that states the material"),
    (USE_GPU, "use `--device cuda`"),
];

/// An error or a warning, with the flag that does what it advises.
pub fn with_flags(message: &str) -> String {
    FLAGS.iter().fold(message.to_owned(), |message, (advice, flag)| message.replace(advice, flag))
}
