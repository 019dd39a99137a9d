//! The plots of the efficiencies of one reconstruction, or of several on top of each other.

use gainsmith_events::{Bin, Score};
use plotters::style::RGBColor;

use crate::chart::Axis::{self, Linear, Logarithmic, Percent};
use crate::chart::{BLUE, Chart, Figure, GREEN, GREY, ORANGE, PURPLE, SKY};

pub(super) const ETA: Axis = Linear("η");
pub(super) const PT: Axis = Logarithmic("pT (GeV)");
pub(super) const COLOURS: [RGBColor; 6] = [BLUE, ORANGE, GREEN, PURPLE, SKY, GREY];

/// The scores come with their labels, and are of the same events.
pub(super) fn efficiencies(scores: &[(&str, &Score)]) -> Vec<Figure> {
    let chart = |axis: Axis<'static>,
                 bins: fn(&Score) -> &[Bin],
                 place: fn(Axis<'static>, [f64; 2]) -> f64| {
        scores.iter().zip(COLOURS).fold(
            Chart::new(axis, Percent("found (%)")),
            |chart, (&(label, score), colour)| {
                chart.plot_shares(label, colour, bins(score), |range| place(axis, range))
            },
        )
    };
    if scores.iter().any(|(_, score)| score.forward().is_some()) {
        let caption = "Of the particles with a hit in every station.";
        let crowd = Linear("particles in the event, at least");
        return vec![
            chart(Logarithmic("p (GeV)"), of_forward::<0>, Axis::centre)
                .figure("Efficiency against p", caption),
            chart(crowd, of_forward::<1>, |_, [least, _]| least)
                .figure("Efficiency against the crowd", caption),
        ];
    }
    let mut plots = vec![
        chart(ETA, |score| &score.efficiencies().by_eta, Axis::centre).figure(
            "Efficiency against η",
            "Of the particles above 1 GeV. Each bar is one standard deviation.",
        ),
        chart(PT, |score| &score.efficiencies().by_pt, Axis::centre)
            .figure("Efficiency against pT", "Of the particles that count."),
    ];
    if scores.iter().any(|(_, score)| score.displaced().0.all > 0) {
        let caption = "By the distance from the beam at which a particle starts.";
        let displaced =
            chart(Logarithmic("radius (mm)"), |score| score.displaced().1, Axis::centre);
        plots.push(displaced.figure("Displaced efficiency", caption));
    }
    plots
}

fn of_forward<const K: usize>(score: &Score) -> &[Bin] {
    score.forward().map_or(&[], |forward| forward.efficiencies()[K])
}
