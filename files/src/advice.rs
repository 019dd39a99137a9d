//! The ways out that errors and warnings offer.
//!
//! A library does not know how its caller takes options, so it advises in these fixed words. A
//! front end replaces each with its own: the command names a flag.

macro_rules! advice {
    ($($name:ident = $text:literal,)*) => {$(
        #[doc = $text]
        pub const $name: &str = $text;
    )*};
}

advice! {
    NAME_COLUMNS = "name its input and target columns",
    NAME_INPUTS = "name its input columns in that order",
    NAME_BOTH_SIDES = "name both the input and the target columns",
    NAME_LABEL = "name the input columns and the label's, and no targets",
    GIVE_APPARATUS = "give the detector and the field of these events",
    NAME_DETECTOR = "name the detector of these events",
    INPUTS_NAMED = "the list of inputs names",
    TARGETS_NAMED = "the list of targets names",
    GIVE_DATA = "give the files of one",
    STATE_DECIMAL_MARK = "state which is the decimal mark",
    STATE_FIRST_ROW = "state whether that row holds names or numbers",
    STATE_FIELD = "state the magnetic field",
    STATE_MAP_UNITS = "state the map's units",
    STATE_PITCH = "state the size of its cells",
    MIRROR_MAP = "have the map mirrored",
    CHOOSE_STATE_DICT = "choose the state dict by its key",
    CHOOSE_GRAPH_OUTPUT = "choose the output by its name",
    STATE_ACTIVATIONS = "state its activations",
    CONFIRM_READING = "name the columns of its targets or its label, which can confirm how it is read",
    NAME_A_LABEL = "name the column of the labels",
    CHOOSE_OUTPUT = "choose another place to write to",
    GIVE_TUNING = "give a tuning, made from more events or stating the material",
    USE_GPU = "run it on a GPU",
}
