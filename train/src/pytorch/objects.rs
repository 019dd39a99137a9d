//! Finds the tensors, NumPy arrays, numbers and modules among a pickle's objects.

use gainsmith_files::arrays::{Archive, Arrays};

use super::NESTING;
use super::pickle::{Id, Pickle, Value};
use super::tensors::{NumPy, tensor};

/// The modules of `torch.nn` that change nothing once a network is trained.
const IDLE: [&str; 3] = ["Dropout", "Identity", "Flatten"];
const CONTAINERS: [&str; 3] = ["Module", "ModuleList", "ModuleDict"];
const MAX_ARRAYS: usize = 10_000;
const MAX_NAME_BYTES: usize = 1000;
const MAX_NESTING: usize = 64;
/// An object counts each time that it is referred to.
const MAX_VISITS: usize = 4_000_000;

/// What a file holds, each named by the keys that lead to it.
#[derive(Default)]
pub(super) struct Contents {
    pub arrays: Arrays,
    /// Each pickled `Sequential` that is in no other, with its name.
    pub sequences: Vec<(String, Vec<Step>)>,
}

/// One member of a `Sequential`.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// With what the names of its tensors begin with.
    Linear(String),
    Relu,
    /// Its `forward` is not in the file.
    Unknown,
}

pub(super) fn contents(archive: &Archive) -> Result<Contents, String> {
    let mut entries = archive.entries.iter();
    if entries.clone().any(|(name, _)| name.ends_with("/constants.pkl")) {
        return Err("a TorchScript archive: save `model.state_dict()` with `torch.save`".into());
    }
    let pickle = entries.find_map(|(name, bytes)| Some((name.strip_suffix("/data.pkl")?, bytes)));
    let (folder, bytes) =
        pickle.ok_or("a zip archive without the `data.pkl` that `torch.save` writes")?;
    let pickle = &Pickle::read(bytes)?;
    let mut walk =
        Walk { pickle, archive, folder, found: Contents::default(), path: Vec::new(), visits: 0 };
    walk.visit("", pickle.root, None)?;
    Ok(walk.found)
}

struct Walk<'a> {
    pickle: &'a Pickle<'a>,
    archive: &'a Archive,
    folder: &'a str,
    found: Contents,
    /// The objects that lead to the present one, which may refer back to any of them.
    path: Vec<Id>,
    visits: usize,
}

impl Walk<'_> {
    /// `steps` are those of the `Sequential` whose member this is.
    fn visit(&mut self, name: &str, id: Id, steps: Option<&mut Vec<Step>>) -> Result<(), String> {
        self.visits += 1 + self.pickle[id].items.len();
        if self.found.arrays.arrays.len() > MAX_ARRAYS || name.len() > MAX_NAME_BYTES {
            return Err(format!(
                "more than the limit of {MAX_ARRAYS} tensors, or of {MAX_NAME_BYTES} bytes in a name"
            ));
        }
        if self.path.len() > MAX_NESTING || self.visits > MAX_VISITS {
            return Err(format!(
                "its pickle is nested deeper than {MAX_NESTING}, or has over {MAX_VISITS} objects"
            ));
        }
        if self.path.contains(&id) {
            return Ok(());
        }
        self.path.push(id);
        let visited = self.visit_object(name, id, steps);
        self.path.pop();
        visited
    }

    fn visit_object(
        &mut self,
        name: &str,
        id: Id,
        steps: Option<&mut Vec<Step>>,
    ) -> Result<(), String> {
        let (pickle, named) = (self.pickle, |cause| format!("tensor `{name}`: {cause}"));
        if let Some(array) = NumPy::of(pickle, id) {
            return self.found.arrays.add(name, array.view()).map_err(named);
        }
        match (pickle.call(id), pickle[id].state) {
            (Some((_, maker, &[tensor, ..])), _) if maker.starts_with("_rebuild_parameter") => {
                self.visit(name, tensor, None)
            }
            (Some((_, "_rebuild_tensor_v2", arguments)), _) => {
                let view = tensor(pickle, self.archive, self.folder, arguments);
                self.found
                    .arrays
                    .add(name, view.ok_or_else(|| named("damaged, or not of real numbers".into()))?)
                    .map_err(named)
            }
            (Some((module, class, _)), Some(state)) if !pickle[id].is_keyed => {
                // A loss that a module holds is no part of its network.
                let own =
                    module.strip_prefix("torch.nn.modules.").filter(|family| *family != "loss");
                self.visit_module(name, own.map(|_| class), state, steps)
            }
            _ => self.visit_plain(name, id),
        }
    }

    /// `class` is that of a module of `torch.nn`. Parameters and children get the names that they
    /// would have in a state dict.
    fn visit_module(
        &mut self,
        name: &str,
        class: Option<&str>,
        state: Id,
        steps: Option<&mut Vec<Step>>,
    ) -> Result<(), String> {
        let is_child = name.is_empty() || name.ends_with('.');
        let prefix = if is_child { name.to_owned() } else { format!("{name}{NESTING}") };
        let mut own = match class {
            Some("Linear") => vec![Step::Linear(prefix.clone())],
            Some("ReLU") => vec![Step::Relu],
            Some(class) if class == "Sequential" || IDLE.contains(&class) => Vec::new(),
            Some(class) if !CONTAINERS.contains(&class) => {
                let name = name.trim_end_matches('.');
                return Err(format!(
                    "layer `{name}` is a {class}, and only Linear and ReLU layers can be expressed"
                ));
            }
            _ => vec![Step::Unknown],
        };
        let is_sequence = class == Some("Sequential");
        for (key, value) in self.pickle.entries(state) {
            match &key[..] {
                "_modules" => {
                    for (key, child) in self.pickle.entries(value) {
                        self.visit(
                            &format!("{prefix}{key}."),
                            child,
                            is_sequence.then_some(&mut own),
                        )?;
                    }
                }
                "_parameters" | "_buffers" => {
                    for (key, tensor) in self.pickle.entries(value) {
                        self.visit(&format!("{prefix}{key}"), tensor, None)?;
                    }
                }
                // All else in a module of PyTorch's is its settings, or a product of its parameters.
                _ if class.is_some() && self.pickle.call(value).is_none() => {}
                "weight" | "bias" if class.is_some() => {}
                // An attribute is beside the state dict, as it would be in a checkpoint.
                _ => self.visit(
                    &format!("{}{NESTING}{key}", prefix.trim_end_matches(['.', NESTING])),
                    value,
                    None,
                )?,
            }
        }
        match steps {
            Some(outer) => outer.extend(own),
            None if is_sequence => self.found.sequences.push((prefix, own)),
            None => {}
        }
        Ok(())
    }

    fn visit_plain(&mut self, name: &str, id: Id) -> Result<(), String> {
        let object = &self.pickle[id];
        let members = if matches!(object.value, Value::Number(_)) {
            std::slice::from_ref(&id)
        } else {
            &object.items
        };
        let numbers: Option<Vec<f64>> =
            members.iter().map(|&item| self.pickle.number(item)).collect();
        if let Some(values) = numbers.filter(|_| !object.is_keyed) {
            // Logs hold any number of lone numbers, which count only under a name of some meaning.
            if values.len() > 1
                || (values.len() == 1 && super::normalisation::role_of(name).is_some())
            {
                self.found.arrays.add_vector(name, values);
            }
            return Ok(());
        }
        let inner = if name.is_empty() { String::new() } else { format!("{name}{NESTING}") };
        self.pickle
            .entries(id)
            .into_iter()
            .try_for_each(|(key, value)| self.visit(&format!("{inner}{key}"), value, None))
    }
}
