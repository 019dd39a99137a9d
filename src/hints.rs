//! The libraries' hints in the words of the command line.

use gainsmith_pipeline::Hint::{self, *};

/// Names the flag that does what a hint advises.
pub fn with_flag(hint: Hint) -> &'static str {
    match hint {
        NameColumns => "name its `--inputs` and `--targets`",
        NameInputsInOrder => "give `--inputs` in that order",
        NameBothSides => "give both `--inputs` and `--targets`",
        NameInputsAndLabel => "give `--inputs` and `--label`, and no `--targets` or `--bypass`",
        NameLabel => "give `--label`",
        CheckInputs => "check `--inputs`",
        CheckTargets => "check `--targets`",
        GiveData => "give one with `--data`",
        StateDecimalMark => "for a file of `--data`, give `--decimal point` or `--decimal comma`",
        StateFirstRow => "give `--first-row names` or `--first-row numbers`",
        GiveSetup => "give `--detector` and `--field`",
        NameDetector => "give its `--detector`",
        StateField => "give one, such as `--field 2T`",
        StateMapUnits => "give its units, such as `--map-units cm,kG`",
        MirrorMap => "if the magnet is symmetric, name the axis with `--mirror`",
        StatePitch => "give the size of its cells in mm, such as `--pitch 0.05,0.05625`",
        GiveTuning => "give `--tuning`, from `gainsmith tune` or a file that states the material",
        ChooseStateDict => "choose one with `--key`",
        StateActivations => "give `--activations`",
        ConfirmReading => "give `--targets` or `--label`, which can confirm how it is read",
        NamePlace => {
            "name its place, as in `--selector tracks=MODEL`, or for `gate` `--place tracks`"
        }
        ImportAsInt8 => "make it again with `--precision int8`",
        UseGpu => "use `--device cuda`, or give its model",
        SaveWithPoints | ExportGraph => hint.words(),
    }
}
