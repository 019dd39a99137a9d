//! The figures of a gain's report: which numbers each shows, and how to read it.

use gainsmith_physics::index::NAMES;
use gainsmith_quantize::LossPoint;

use crate::chart::Axis::{Linear, Logarithmic, Named};
use crate::chart::{BLUE, GREY, ORANGE, Style};
use crate::figures::{Figure, centre, error_tails, figure, loss_curves, numbered, series, tail};
use crate::{Accuracy, Closure, Compared, Moments, Profile, ResolutionBin};

const ELEMENTS: [&str; 12] =
    ["k00", "k01", "k10", "k11", "k20", "k21", "k30", "k31", "k40", "k41", "k50", "k51"];

pub(crate) fn training(history: &[LossPoint], accuracy: &Accuracy, max_mse: f64) -> Vec<Figure> {
    let stages = &accuracy.mse_by_stage;
    vec![
        loss_curves(
            "The validation tracks lack the evenly spread part of the training loss, so theirs can be lower.",
            history,
        ),
        figure(
            "Float, post-training quantisation and QAT",
            "With its outputs zeroed the network adds nothing: that point is what the encoding does alone.",
            Named("stage", &["zeroed", "float", "PTQ", "QAT"]),
            Logarithmic("MSE"),
            vec![
                series(
                    "MSE",
                    BLUE,
                    Style::Dots,
                    numbered([accuracy.mse_zeroed, stages.float, stages.ptq, stages.qat]),
                ),
                series("gate", GREY, Style::Level, [(1.0, max_mse)]),
            ],
        ),
    ]
}

pub(crate) fn gains(accuracy: &Accuracy, max_mse: f64) -> Vec<Figure> {
    let gate = || series("gate on the mean of all", GREY, Style::Level, [(1.0, max_mse)]);
    let profile = |title, caption, axis, bins: &[Profile]| {
        let points = bins.iter().map(|bin| (centre(axis, bin.range), bin.mse));
        figure(
            title,
            caption,
            axis,
            Logarithmic("MSE"),
            vec![series("INT8", BLUE, Style::LineWithDots, points), gate()],
        )
    };
    vec![
        figure(
            "MSE of each element",
            "Rows 0 to 5 of K are loc0, loc1, φ, θ, q/p and time, each in its native unit.",
            Named("element of K", &ELEMENTS),
            Logarithmic("MSE"),
            vec![series("INT8", BLUE, Style::Dots, numbered(accuracy.mse_by_element)), gate()],
        ),
        error_tails(
            "largest error among an update's 12 elements",
            "share of updates above",
            &accuracy.largest_error,
        ),
        profile(
            "Error against η",
            "By the predicted direction at each update.",
            Linear("η"),
            &accuracy.by_eta,
        ),
        profile(
            "Error against momentum",
            "By the predicted q/p at each update.",
            Logarithmic("p in GeV"),
            &accuracy.by_momentum,
        ),
        profile(
            "Error against ρ",
            "ρ is the correlation of S, which the network inverts.",
            Linear("|ρ|"),
            &accuracy.by_rho,
        ),
        figure(
            "Updates and fallback against ρ",
            "An update outside the trained domain takes the closed form, and counts toward no error.",
            Linear("|ρ|"),
            Logarithmic("updates"),
            vec![
                series(
                    "all",
                    BLUE,
                    Style::LineWithDots,
                    accuracy.by_rho.iter().map(|b| (centre(Linear(""), b.range), b.updates as f64)),
                ),
                series(
                    "closed form",
                    ORANGE,
                    Style::Dots,
                    accuracy
                        .by_rho
                        .iter()
                        .map(|b| (centre(Linear(""), b.range), b.fallback * b.updates as f64)),
                ),
            ],
        ),
    ]
}

pub(crate) fn filter(closure: &Closure) -> Vec<Figure> {
    let resolution = |title, axis, bins: &[ResolutionBin]| {
        let side = |pick: fn(Compared<f64>) -> f64| {
            bins.iter().map(move |bin| (centre(axis, bin.range), pick(bin.momentum_resolution)))
        };
        let curves = vec![
            series("exact gain", ORANGE, Style::Line, side(|both| both.exact)),
            series("surrogate", BLUE, Style::Dots, side(|both| both.surrogate)),
        ];
        figure(
            title,
            "The geometric mean in each bin, from the last filtered covariance.",
            axis,
            Logarithmic("σ(q/p) / |q/p|"),
            curves,
        )
    };
    let mut figures = vec![
        figure(
            "σ ratio and its tail",
            "A track's worst error with the surrogate over that with the exact gain. The curve ends at the worst track.",
            Linear("σ ratio"),
            Logarithmic("share of tracks above"),
            vec![
                series("last state", BLUE, Style::LineWithDots, tail(&closure.sigma_ratio)),
                series(
                    "smoothed first state",
                    ORANGE,
                    Style::LineWithDots,
                    tail(&closure.first_sigma_ratio),
                ),
            ],
        ),
        resolution("Momentum resolution against η", Linear("η"), &closure.resolution_by_eta),
        resolution(
            "Momentum resolution against pT",
            Logarithmic("pT in GeV"),
            &closure.resolution_by_pt,
        ),
    ];
    figures.extend(closure.pulls.map(|pulls| {
        let points = |moments: [Moments; 6], aside: f64| {
            let both = numbered(moments.map(|m| m.mean)).chain(numbered(moments.map(|m| m.width)));
            both.map(move |(x, y)| (x + aside, y))
        };
        figure(
            "Pulls",
            "A true covariance gives means of 0 and widths of 1.",
            Named("parameter of the last state", &NAMES),
            Linear("mean (below) and width (above)"),
            vec![
                series("exact gain", ORANGE, Style::Dots, points(pulls.exact, -0.08)),
                series("surrogate", BLUE, Style::Dots, points(pulls.surrogate, 0.08)),
            ],
        )
    }));
    figures
}
