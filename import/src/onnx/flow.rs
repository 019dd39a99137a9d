//! A row on its way through a graph.

use std::rc::Rc;

use gainsmith_files::onnx::ValueInfo;

use super::curves::{Curve, PROBES, is_proportional, recognise};
use super::elements::Element;
use crate::Activation;
use crate::network::Step;

/// A spelled-out activation is looked for among so many of the latest places.
const REMEMBERED: usize = 8;

/// A place that steps have led to, by its position in the [`Paths`].
pub(super) type Place = usize;

/// Every step that the graph takes, with the place that it is taken from.
#[derive(Default)]
pub(super) struct Paths(Vec<Link>);

enum Link {
    /// With the graph's inputs that stand side by side in it.
    Input(Vec<Input>),
    Step(Place, Step),
}

/// One of the graph's inputs.
#[derive(Clone, PartialEq)]
pub(super) struct Input {
    pub name: String,
    /// The numbers that it has for a row, or −1.
    pub width: i64,
}

#[derive(Clone)]
pub(super) struct Flow {
    /// Where it is, or else the operator that has taken it where no step leads.
    pub place: Result<Place, String>,
    /// What function each of its numbers is of its counterpart at earlier places, the latest first.
    pub curves: Vec<(Place, Curve)>,
    /// Of the tensor, with −1 for a length that is not known.
    pub shape: Vec<i64>,
    /// The numbers in a row, or −1. They lie along the last axis, unless there is only one.
    pub width: i64,
    pub element: Element,
    /// The operator after which they no longer do, so that this can only be the graph's output.
    pub reshaped_by: Option<String>,
    /// If it is another flow times a factor for each number: that flow, and that step. TensorFlow moves the factors of
    /// a batch norm into the product that spells out the activation before it.
    pub factored: Option<(Rc<Flow>, Step)>,
}

impl Paths {
    pub fn input(&mut self, input: &ValueInfo) -> Flow {
        let shape = input.shape().filter(|shape| (1..=8).contains(&shape.len()));
        let shape = shape.unwrap_or(vec![-1; 2]);
        let own = Input {
            name: input.name.clone(),
            width: if let [_, .., last] = shape[..] { last } else { 1 },
        };
        Flow { element: Element::of(input.element().into()), ..self.begin(vec![own], shape) }
    }

    /// A row of these inputs of the graph.
    pub fn begin(&mut self, inputs: Vec<Input>, shape: Vec<i64>) -> Flow {
        self.0.push(Link::Input(inputs));
        Flow::at(self.0.len() - 1, shape)
    }

    /// The graph's inputs that it is, if nothing has been done to them.
    pub fn untouched(&self, flow: &Flow) -> Option<&[Input]> {
        if let Link::Input(names) = &self.0[*flow.place.as_ref().ok()?] {
            Some(names)
        } else {
            None
        }
    }

    /// Whether a flow is known to come from other inputs of the graph than this one.
    pub fn is_apart(&self, flow: &Flow, input: &Input) -> bool {
        let mut place = flow.place.as_ref().ok();
        while let Some(Link::Step(from, _)) = place.map(|&place| &self.0[place]) {
            place = Some(from);
        }
        place.is_some_and(
            |&place| matches!(&self.0[place], Link::Input(own) if !own.contains(input)),
        )
    }

    pub fn extend(&mut self, from: Place, steps: impl IntoIterator<Item = Step>) -> Place {
        steps.into_iter().fold(from, |from, step| {
            self.0.push(Link::Step(from, step));
            self.0.len() - 1
        })
    }

    /// The flow after a step that treats the numbers of a row differently.
    pub fn then(&mut self, flow: &Flow, step: Step) -> Result<Flow, String> {
        let place = self.extend(flow.place.clone()?, [step]);
        Ok(Flow { place: Ok(place), curves: vec![(place, PROBES)], factored: None, ..flow.clone() })
    }

    /// The same for a step that only multiplies. The flow may be a part of an activation.
    pub fn then_factors(&mut self, flow: &Flow, step: Step) -> Flow {
        let bare = Flow { factored: None, ..flow.clone() };
        let product =
            self.then(flow, step.clone()).unwrap_or(Flow { curves: Vec::new(), ..bare.clone() });
        Flow { factored: Some((Rc::new(bare), step)), ..product }
    }

    /// The flow after something that treats them all alike, and gives these curves. That is `step`, if it is one.
    /// Otherwise it may complete an activation, and is refused if nothing ever does.
    pub fn then_alike(
        &mut self,
        flow: &Flow,
        mut curves: Vec<(Place, Curve)>,
        step: Option<Step>,
        refusal: String,
    ) -> Flow {
        let known = |(from, curve): &(Place, Curve)| Some((*from, recognise(curve)?));
        let way = flow.place.clone().ok().zip(step.map(|step| vec![step]));
        let place = match way.or_else(|| curves.iter().find_map(known)) {
            Some((from, steps)) => Ok(self.extend(from, steps)),
            None => flow.place.clone().and(Err(refusal)),
        };
        curves.splice(..0, place.iter().map(|&own| (own, PROBES)));
        curves.truncate(REMEMBERED);
        Flow { place, curves, factored: None, ..flow.clone() }
    }

    /// The graph's inputs, and the steps from them to this flow.
    pub fn steps(&self, flow: &Flow) -> Result<(Vec<Input>, Vec<Step>), String> {
        let (mut place, mut steps) = (flow.place.clone()?, Vec::new());
        loop {
            match &self.0[place] {
                Link::Input(names) => {
                    return Ok((names.clone(), steps.into_iter().rev().collect()));
                }
                Link::Step(from, step) => {
                    steps.push(step.clone());
                    place = *from;
                }
            }
        }
    }
}

impl Flow {
    pub fn at(place: Place, shape: Vec<i64>) -> Self {
        let width = shape.last().copied().unwrap_or(1);
        Self {
            place: Ok(place),
            curves: vec![(place, PROBES)],
            shape,
            width,
            element: Element::Real,
            reshaped_by: None,
            factored: None,
        }
    }

    /// Whether the last axis runs along a row.
    pub fn ends_in_rows(&self) -> bool {
        self.shape.last() == Some(&self.width)
    }

    /// Its curves after a function of each number.
    pub fn mapped(&self, function: impl Fn(f64) -> f64) -> Vec<(Place, Curve)> {
        self.curves.iter().map(|(place, curve)| (*place, curve.map(&function))).collect()
    }

    /// Its curves after an activation, without those that it would give a kink elsewhere than at zero.
    pub fn activated(&self, activation: Activation) -> Vec<(Place, Curve)> {
        let has_kink =
            matches!(activation, Activation::Relu | Activation::LeakyRelu(_) | Activation::Elu(_));
        let kept = self.curves.iter().filter(|(_, curve)| !has_kink || is_proportional(curve));
        kept.map(|(place, curve)| (*place, curve.map(|x| activation.of(x)))).collect()
    }

    /// Its curve and another flow's, for each place that both come from.
    pub fn shared<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Place, [&'a Curve; 2])> {
        self.curves.iter().filter_map(|(place, own)| {
            Some((*place, [own, &other.curves.iter().find(|(from, _)| from == place)?.1]))
        })
    }
}
