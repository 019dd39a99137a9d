//! Finds the tensors, NumPy arrays, numbers and modules among a pickle's objects.

use std::collections::BTreeMap;

use gainsmith_files::arrays::{Archive, Arrays};

use super::normalisation::{NESTING, is_surely_one, role_of};
use super::pickle::{Id, Pickle, Value};
use super::tensors::{NumPy, tensor};
use crate::Activation;
use crate::network::Step;

/// The modules of `torch.nn` that change nothing once a network is trained.
const IDLE: [&str; 5] = ["Dropout", "Dropout1d", "AlphaDropout", "Identity", "Flatten"];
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
    pub sequences: Vec<(String, Vec<Member>)>,
    /// The name and the class of each module outside those that is an activation, but no ReLU.
    pub loose: Vec<(String, String)>,
    /// That of each batch norm, by what the names of its tensors begin with.
    pub epsilons: BTreeMap<String, f64>,
}

/// One member of a `Sequential`.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Member {
    /// A linear layer or a batch norm, with what the names of its tensors begin with.
    Module(String),
    /// One without tensors.
    Step(Step),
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
        pickle.ok_or("a zip archive without the `data.pkl` that `torch.save` writes. Export a Keras model to ONNX")?;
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
    fn visit(&mut self, name: &str, id: Id, steps: Option<&mut Vec<Member>>) -> Result<(), String> {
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
        let first = self.found.arrays.arrays.len();
        self.visit_object(name, id, steps)?;
        self.path.pop();
        if role_of(name).is_some() { self.gather(name, id, first) } else { Ok(()) }
    }

    /// Makes one vector of a list of NumPy's or PyTorch's numbers, which are the arrays from `first` on. A
    /// normalisation that has given no vector must not be passed over.
    fn gather(&mut self, name: &str, id: Id, first: usize) -> Result<(), String> {
        let (object, arrays) = (&self.pickle[id], &mut self.found.arrays);
        let inside = &arrays.arrays[first..];
        if inside.iter().any(|array| array.name == name)
            || matches!(object.value, Value::None | Value::Text(_))
        {
            return Ok(());
        }
        let are_numbers = inside.len() == object.items.len()
            && inside.iter().all(|array| array.values.len() == 1);
        if object.value == Value::Sequence && are_numbers && !inside.is_empty() {
            let values = arrays.arrays.drain(first..).map(|array| array.values[0]).collect();
            arrays.add_vector(name, values);
        } else if is_surely_one(name)
            || self.pickle.call(id).is_some_and(|(module, ..)| module.starts_with("pandas"))
        {
            return Err(format!(
                "`{name}` is no tensor, array or list: save it as one, in the order of the columns"
            ));
        }
        Ok(())
    }

    fn visit_object(
        &mut self,
        name: &str,
        id: Id,
        steps: Option<&mut Vec<Member>>,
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
        steps: Option<&mut Vec<Member>>,
    ) -> Result<(), String> {
        let is_child = name.is_empty() || name.ends_with('.');
        let prefix = if is_child { name.to_owned() } else { format!("{name}{NESTING}") };
        let mut own = match class {
            Some(class) if class == "Sequential" || IDLE.contains(&class) => Vec::new(),
            Some(class) if !CONTAINERS.contains(&class) => {
                let member = self.member(class, &prefix, state).map_err(|what| {
                    format!(
                        "layer `{}` is a {class}{what}, and only Linear, BatchNorm1d, Dropout, ReLU, LeakyReLU, Tanh, \
                         Sigmoid, ELU, GELU, SiLU and Softmax layers can be expressed",
                        name.trim_end_matches('.')
                    )
                })?;
                if steps.is_none() && class != "ReLU" && matches!(member, Member::Step(_)) {
                    self.found.loose.push((prefix.clone(), class.to_owned()));
                }
                vec![member]
            }
            _ => vec![Member::Unknown],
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

    /// What a layer of `torch.nn` does, or else what is wrong with it beyond its class.
    fn member(&mut self, class: &str, prefix: &str, state: Id) -> Result<Member, &'static str> {
        let (pickle, settings) = (self.pickle, BTreeMap::from_iter(self.pickle.entries(state)));
        let number = |key: &str| settings.get(key).and_then(|&id| pickle.number(id));
        let is_approximate =
            settings.get("approximate").is_some_and(|&id| pickle[id].value == Value::Text("tanh"));
        Ok(Member::Step(Step::Activate(match class {
            "BatchNorm1d" if number("track_running_stats") == Some(0.0) => {
                return Err(" without running statistics");
            }
            "Linear" | "BatchNorm1d" => {
                self.found.epsilons.extend(number("eps").map(|eps| (prefix.to_owned(), eps)));
                return Ok(Member::Module(prefix.to_owned()));
            }
            "Softmax" if number("dim").is_some_and(|axis| axis.abs() != 1.0) => {
                return Err(" that does not run along each row");
            }
            "Softmax" => return Ok(Member::Step(Step::Softmax)),
            "ReLU" => Activation::Relu,
            "LeakyReLU" => {
                Activation::LeakyRelu(number("negative_slope").ok_or(" without a slope")?)
            }
            "Tanh" => Activation::Tanh,
            "Sigmoid" => Activation::Sigmoid,
            "ELU" => Activation::Elu(number("alpha").ok_or(" without an alpha")?),
            "GELU" if is_approximate => Activation::GeluTanh,
            "GELU" => Activation::Gelu,
            "SiLU" => Activation::Silu,
            _ => return Err(""),
        })))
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
            if values.len() > 1 || (values.len() == 1 && role_of(name).is_some()) {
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
