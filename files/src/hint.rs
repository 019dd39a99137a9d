//! The ways out that errors and warnings offer.
//!
//! A library does not know how its caller takes options, so it only says which [`Hint`] applies. Each front end puts
//! the hint into words that suit it: the command names a flag.

use std::fmt::Display;

macro_rules! hints {
    ($($name:ident = $words:literal,)*) => {
        /// What a user can do about an error or a warning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Hint {$(
            #[doc = $words]
            $name,
        )*}

        impl Hint {
            /// The hint in words that suit any front end.
            pub fn words(self) -> &'static str {
                match self {$(Self::$name => $words,)*}
            }
        }
    };
}

hints! {
    NameColumns = "name its input and target columns",
    NameInputsInOrder = "name its input columns in that order",
    NameBothSides = "name both the input and the target columns",
    NameInputsAndLabel = "name the input columns and the label's, and no targets",
    NameLabel = "name the column of the labels",
    CheckInputs = "check the list of inputs",
    CheckTargets = "check the list of targets",
    GiveData = "give the files of one",
    StateDecimalMark = "state which is the decimal mark",
    SaveWithPoints = "save it with decimal points and no separators of thousands",
    StateFirstRow = "state whether that row holds names or numbers",
    GiveSetup = "give the detector and the field of these events",
    NameDetector = "name the detector of these events",
    StateField = "state the magnetic field",
    StateMapUnits = "state the map's units",
    MirrorMap = "if the magnet is symmetric, have the map mirrored",
    StatePitch = "state the size of its cells",
    GiveTuning = "give a tuning, made from more events or stating the material",
    ChooseStateDict = "choose the state dict by its key",
    StateActivations = "state its activations",
    ConfirmReading = "name the columns of its targets or its label, which can confirm how it is read",
    ExportGraph = "export the network to ONNX, or give the live module to `gainsmith.quantize` in Python",
    NamePlace = "name its place in the chain",
    ImportAsInt8 = "import it again in INT8",
    UseGpu = "run it on a GPU, or give its model",
}

/// A cause, with the ways out of it. It is no [`Display`], so that nothing drops its hints by accident.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    text: String,
    hints: Vec<Hint>,
}

impl<T: Display> From<T> for Message {
    fn from(text: T) -> Self {
        Self { text: text.to_string(), hints: Vec::new() }
    }
}

impl Hint {
    /// Offers this way out of a cause, after any that it has.
    pub fn after(self, cause: impl Into<Message>) -> Message {
        let mut message = cause.into();
        message.hints.push(self);
        message
    }
}

impl Message {
    /// The whole text, with each hint worded by a front end.
    pub fn worded(&self, words: impl Fn(Hint) -> &'static str) -> String {
        match Vec::from_iter(self.hints.iter().copied().map(words)) {
            hints if hints.is_empty() => self.text.clone(),
            hints => format!("{}: {}", self.text, hints.join(", or ")),
        }
    }

    /// The whole text, in words that suit any front end.
    pub fn plain(&self) -> String {
        self.worded(Hint::words)
    }

    /// Rewrites the cause, and keeps the hints.
    pub fn map_text(self, rewrite: impl FnOnce(String) -> String) -> Self {
        Self { text: rewrite(self.text), ..self }
    }

    /// Replaces a hint that cannot be followed here.
    pub fn swap_hint(mut self, offered: Hint, possible: Hint) -> Self {
        self.hints.iter_mut().filter(|hint| **hint == offered).for_each(|hint| *hint = possible);
        self
    }
}
