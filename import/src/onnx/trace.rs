//! Runs the nodes of a graph on a batch whose first row is that of a graph in the making.

use std::collections::HashMap;

use gainsmith_files::onnx::Node;
use gainsmith_graph::Builder;

use super::call::Call;
use super::elements::Element;
use super::stored::Store;
use super::tensor::{Number, Result, Tensor};
use super::{NOT_ONE_ROW, elementwise, moves, products, quantisers, reductions, trees, windows};

const DOMAINS: [&str; 7] = [
    "",
    "ai.onnx",
    "ai.onnx.ml",
    "com.microsoft",
    "qonnx.custom_op.general",
    "finn.custom_op.general",
    "onnx.brevitas",
];
/// The operators of recurrent networks, and those by which graph networks pass their messages.
const OF_MANY_ROWS: [&str; 10] = [
    "LSTM",
    "GRU",
    "RNN",
    "Loop",
    "Scan",
    "Scatter",
    "ScatterElements",
    "ScatterND",
    "GatherElements",
    "GatherND",
];

#[derive(Clone)]
pub(super) enum Item {
    Tensor(Tensor),
    /// The likeliest class, which an `ArgMax` or an ensemble chose.
    Label,
}

pub(super) struct Trace<'a> {
    pub builder: &'a Builder,
    pub store: Store,
    /// What each name stands for, or why it stands for nothing. So only what an output needs can be refused.
    pub items: HashMap<&'a str, Result<Item>>,
    /// The version of ONNX's own operators.
    pub opset: i64,
    /// The classes, as scikit-learn's graphs list them.
    pub classes: Vec<f64>,
    /// The probabilities that an ensemble gave its classes.
    pub probabilities: Vec<Number>,
}

impl<'a> Trace<'a> {
    pub fn item(&self, name: &str) -> Result<Item> {
        let missing =
            || Err(format!("this ONNX model is damaged: nothing gives `{name}` before it is used"));
        self.items.get(name).cloned().unwrap_or_else(missing)
    }

    /// Fails only past a limit.
    pub fn add(&mut self, node: &'a Node) -> Result<()> {
        let mut results = self.run(node).map(Vec::into_iter);
        for name in &node.output {
            let further = || format!("{} has a further output that is used", title(node));
            let result = results
                .as_mut()
                .map_err(|cause| cause.clone())
                .and_then(|all| all.next().ok_or_else(further));
            if let Ok(Item::Tensor(tensor)) = &result {
                self.store.admit(tensor.numbers.len())?;
            }
            self.items.insert(name, result);
        }
        self.builder.check_size()
    }

    fn run(&mut self, node: &'a Node) -> Result<Vec<Item>> {
        let operator = &node.op_type[..];
        let refusal = |cause: &str| format!("{} cannot be expressed: {cause}", title(node));
        if OF_MANY_ROWS.contains(&operator) {
            return Err(refusal(&format!(
                "it belongs to a recurrent or a graph network. {NOT_ONE_ROW}"
            )));
        }
        let items = Vec::from_iter(
            node.input.iter().map(|name| (!name.is_empty()).then(|| self.item(name))),
        );
        if operator == "ArgMax" || items.iter().any(|item| matches!(item, Some(Ok(Item::Label)))) {
            return self
                .on_a_label(operator, &items)
                .ok_or_else(|| refusal("it computes with the class that was chosen"));
        }
        let tensors = items.into_iter().map(|item| {
            Ok(if let Some(Item::Tensor(tensor)) = item.transpose()? { Some(tensor) } else { None })
        });
        let call = Call {
            node,
            operands: tensors.collect::<Result<_>>()?,
            opset: self.opset,
            builder: self.builder,
        };
        self.on_tensors(&call).map_err(|cause| refusal(&cause))
    }

    /// A class stays one whatever it is called.
    fn on_a_label(&mut self, operator: &str, items: &[Option<Result<Item>>]) -> Option<Vec<Item>> {
        match (operator, items) {
            ("Gather" | "ArrayFeatureExtractor", [Some(Ok(Item::Tensor(classes))), _]) => {
                self.classes = classes.constants().ok()?
            }
            (
                "Gather"
                | "ArrayFeatureExtractor"
                | "ArgMax"
                | "Identity"
                | "Cast"
                | "Reshape"
                | "Squeeze"
                | "Unsqueeze"
                | "Concat",
                _,
            ) => {}
            _ => return None,
        }
        Some(vec![Item::Label])
    }

    fn on_tensors(&mut self, call: &Call) -> Result<Vec<Item>> {
        let labels = call.integers("classlabels_int64s");
        if !labels.is_empty() {
            self.classes = labels.iter().map(|&label| label as f64).collect();
        }
        let unknown = || {
            "gainsmith does not know it. The manual lists the operators that it takes".to_owned()
        };
        let tensor = match call.operator() {
            _ if !DOMAINS.contains(&&call.node.domain[..]) => return Err(unknown()),
            "Constant" => self.literal(call)?.ok_or_else(unknown)?,
            "ConstantOfShape" => {
                let filler = self
                    .literal(call)?
                    .map_or(Ok(Tensor::scalar(0.0)), |filler| filler.reshaped(&[]))?;
                filler.broadcast(&moves::lengths(&call.operand(0)?.integers()?)?)?
            }
            "Split" => return Ok(moves::split(call)?.into_iter().map(Item::Tensor).collect()),
            "TreeEnsembleRegressor" => trees::run(call, &mut self.store)?.0,
            "TreeEnsembleClassifier" => {
                let (scores, are_probabilities) = trees::run(call, &mut self.store)?;
                self.probabilities = scores
                    .flat()
                    .into_iter()
                    .filter(|number| are_probabilities && number.is_some())
                    .collect();
                return Ok(vec![Item::Label, Item::Tensor(scores)]);
            }
            _ => {
                let kinds = [
                    elementwise::run,
                    moves::run,
                    products::run,
                    windows::run,
                    reductions::run,
                    quantisers::run,
                ];
                kinds.iter().find_map(|run| run(call).transpose()).ok_or_else(unknown)??
            }
        };
        Ok(vec![Item::Tensor(tensor)])
    }

    /// The tensor that a node's attribute spells out.
    fn literal(&mut self, call: &Call) -> Result<Option<Tensor>> {
        let Some(value) = call.node.attribute.first() else { return Ok(None) };
        Some(match (&value.name[..], &value.t) {
            (_, Some(tensor)) => self.store.read(tensor),
            ("value_float", _) => Ok(Tensor::scalar(value.f.into())),
            ("value_int", _) => Tensor::constant(&[], Element::Whole, [value.i as f64]),
            ("value_floats", _) => {
                Tensor::constant(&[value.floats.len()], Element::Real, call.floats(&value.name))
            }
            ("value_ints", _) => Tensor::constant(
                &[value.ints.len()],
                Element::Whole,
                value.ints.iter().map(|&x| x as f64),
            ),
            _ => return Ok(None),
        })
        .transpose()
    }
}

/// What a message calls a node.
fn title(node: &Node) -> String {
    let name = Some(&node.name).filter(|name| !name.is_empty()).or(node.output.first());
    format!("operator `{}` at node `{}`", node.op_type, name.map_or("", |name| name))
}
