//! The figures of a gain's report: which numbers each shows, and how to read it.

use gainsmith_physics::index::NAMES;
use gainsmith_quantize::LossPoint;

use super::accuracy::{Accuracy, Profile};
use super::closure::{Closure, Compared, ResolutionBin};
use crate::chart::Axis::{self, Linear, Logarithmic, Named};
use crate::chart::Style::{Dots, Level, Line, LineWithDots};
use crate::chart::{BLUE, Chart, Figure, GREY, ORANGE};
use crate::figures::{error_tails, loss_curves, numbered};
use crate::statistics::Moments;
use crate::structure::OF_TRAINING;

const ELEMENTS: [&str; 12] =
    ["k00", "k01", "k10", "k11", "k20", "k21", "k30", "k31", "k40", "k41", "k50", "k51"];

pub(super) fn training(history: &[LossPoint], accuracy: &Accuracy, max_mse: f64) -> [Figure; 2] {
    let caption = "The validation tracks lack the evenly spread part of the training loss, so theirs can be lower.";
    let mse = &accuracy.mse_by_stage;
    let stages = Chart::new(Named("stage", &["zeroed", "float", "PTQ", "QAT"]), Logarithmic("MSE"))
        .plot("MSE", BLUE, Dots, numbered([accuracy.mse_zeroed, mse.float, mse.ptq, mse.qat]))
        .plot("gate", GREY, Level, [(1.0, max_mse)]);
    [
        loss_curves(caption, history),
        stages.figure(
            "Float, post-training quantisation and QAT",
            "With its outputs zeroed the network adds nothing: that point is what the encoding does alone.",
        ),
    ]
}

pub(super) fn gains(accuracy: &Accuracy, max_mse: f64) -> [Figure; 6] {
    let mse = |axis, style, points: Vec<_>| {
        let chart = Chart::new(axis, Logarithmic("MSE")).plot("INT8", BLUE, style, points);
        chart.plot("gate on the mean of all", GREY, Level, [(1.0, max_mse)])
    };
    let points = |axis: Axis, bins: &[Profile], value: fn(&Profile) -> f64| {
        Vec::from_iter(bins.iter().map(|bin| (axis.centre(bin.range), value(bin))))
    };
    let profile = |axis, bins| mse(axis, LineWithDots, points(axis, bins, |bin| bin.mse));
    let (rho, by_rho) = (Linear("|ρ|"), &accuracy.by_rho);
    let fallbacks = points(rho, by_rho, |bin| bin.fallback * bin.updates as f64);
    let updates = Chart::new(rho, Logarithmic("updates"))
        .plot("all", BLUE, LineWithDots, points(rho, by_rho, |bin| bin.updates as f64))
        .plot("closed form", ORANGE, Dots, fallbacks);
    let by_element = numbered(accuracy.mse_by_element).collect();
    [
        mse(Named("element of K", &ELEMENTS), Dots, by_element).figure(
            "MSE of each element",
            "Rows 0 to 5 of K are loc0, loc1, φ, θ, q/p and time, each in its native unit.",
        ),
        error_tails(
            "largest error among an update's 12 elements",
            "share of updates above",
            &accuracy.largest_error, OF_TRAINING),
        profile(Linear("η"), &accuracy.by_eta)
            .figure("Error against η", "By the predicted direction at each update."),
        profile(Logarithmic("p in GeV"), &accuracy.by_momentum)
            .figure("Error against momentum", "By the predicted q/p at each update."),
        profile(rho, by_rho)
            .figure("Error against ρ", "ρ is the correlation of S, which the network inverts."),
        updates.figure(
            "Updates and fallback against ρ",
            "An update outside the trained domain takes the closed form, and counts toward no error.",
        ),
    ]
}

pub(super) fn filter(closure: &Closure) -> Vec<Figure> {
    let Closure { resolution_by_eta, resolution_by_pt, .. } = closure;
    let caption = "A track's worst error with the surrogate over that with the exact gain. The curve ends at the worst track.";
    let mut figures = vec![
        Chart::new(Linear("σ ratio"), Logarithmic("share of tracks above"))
            .plot("last state", BLUE, LineWithDots, closure.sigma_ratio.tail.clone())
            .plot(
                "smoothed first state",
                ORANGE,
                LineWithDots,
                closure.first_sigma_ratio.tail.clone(),
            )
            .figure("σ ratio and its tail", caption),
        resolution("Momentum resolution against η", Linear("η"), resolution_by_eta),
        resolution("Momentum resolution against pT", Logarithmic("pT in GeV"), resolution_by_pt),
    ];
    figures.extend(closure.pulls.map(pulls));
    figures
}

fn resolution(title: &str, axis: Axis, bins: &[ResolutionBin]) -> Figure {
    let side = |pick: fn(Compared<f64>) -> f64| {
        bins.iter().map(move |bin| (axis.centre(bin.range), pick(bin.momentum_resolution)))
    };
    Chart::new(axis, Logarithmic("σ(q/p) / |q/p|"))
        .plot("exact gain", ORANGE, Line, side(|both| both.exact))
        .plot("surrogate", BLUE, Dots, side(|both| both.surrogate))
        .figure(title, "The geometric mean in each bin, from the last filtered covariance.")
}

fn pulls(pulls: Compared<[Moments; 6]>) -> Figure {
    let points = |moments: [Moments; 6], aside: f64| {
        let both = numbered(moments.map(|m| m.mean)).chain(numbered(moments.map(|m| m.width)));
        both.map(move |(x, y)| (x + aside, y))
    };
    let parameters = Named("parameter of the last state", &NAMES);
    Chart::new(parameters, Linear("mean (below) and width (above)"))
        .plot("exact gain", ORANGE, Dots, points(pulls.exact, -0.08))
        .plot("surrogate", BLUE, Dots, points(pulls.surrogate, 0.08))
        .figure("Pulls", "A true covariance gives means of 0 and widths of 1.")
}
