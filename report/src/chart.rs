//! Line and point charts as SVG, drawn by plotters.

use gainsmith_events::Bin;
use plotters::coord::Shift;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use serde::{Deserialize, Serialize};

const SIZE: (u32, u32) = (560, 340);
const FONT: &str = "sans-serif";
// The colours are from Okabe and Ito's palette, which readers with any colour vision can tell apart.
pub(crate) const BLUE: RGBColor = RGBColor(0, 114, 178);
pub(crate) const ORANGE: RGBColor = RGBColor(213, 94, 0);
pub(crate) const GREEN: RGBColor = RGBColor(0, 158, 115);
pub(crate) const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub(crate) const SKY: RGBColor = RGBColor(86, 180, 233);
pub(crate) const BLACK: RGBColor = RGBColor(0, 0, 0);
pub(crate) const GREY: RGBColor = RGBColor(110, 110, 110);

/// A chart as a page shows it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Figure {
    title: String,
    caption: String,
    /// `None` where there is nothing to draw.
    svg: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Chart<'a> {
    x: Axis<'a>,
    y: Axis<'a>,
    height: u32,
    series: Vec<Series>,
}

/// An axis with its title.
#[derive(Clone, Copy)]
pub(crate) enum Axis<'a> {
    Linear(&'a str),
    Logarithmic(&'a str),
    /// A share in percent. It spans a point or more, and stays between 0 and 100.
    Percent(&'a str),
    /// Positions 0, 1, … carry these names.
    Named(&'a str, &'a [&'a str]),
}

#[derive(Clone)]
struct Series {
    label: String,
    colour: RGBColor,
    style: Style,
    points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Line,
    Dots,
    LineWithDots,
    /// A horizontal line across the chart at the first point's height.
    Level,
    /// Many small dots.
    Specks,
    /// Many thin lines, each of which ends at a point that is NaN.
    Threads,
    /// Thick threads.
    Cords,
}

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl<'a> Chart<'a> {
    pub fn new(x: Axis<'a>, y: Axis<'a>) -> Self {
        Self { x, y, height: SIZE.1, series: Vec::new() }
    }

    pub fn with_height(self, height: u32) -> Self {
        Self { height, ..self }
    }

    /// Adds a series, which is drawn over the earlier ones. One without a label is left out of the legend.
    pub fn plot(
        mut self,
        label: &str,
        colour: RGBColor,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        self.series.push(Series {
            label: label.into(),
            colour,
            style,
            points: points.into_iter().collect(),
        });
        self
    }

    /// Adds the share of each bin in percent, at the place that its range gives, with the bar of one standard deviation.
    pub fn plot_shares(
        self,
        label: &str,
        colour: RGBColor,
        bins: &[Bin],
        place: impl Fn([f64; 2]) -> f64,
    ) -> Self {
        let points = bins.iter().filter_map(|bin| Some((place(bin.range), 100.0 * bin.share()?)));
        let bar = |bin: &Bin| {
            let (x, [low, high]) = (place(bin.range), bin.interval()?);
            Some([(x, 100.0 * low), (x, 100.0 * high), (f64::NAN, f64::NAN)])
        };
        self.plot("", colour, Style::Threads, bins.iter().filter_map(bar).flatten()).plot(
            label,
            colour,
            Style::LineWithDots,
            points,
        )
    }

    pub fn without_empty_series(mut self) -> Self {
        self.series.retain(|series| !series.points.is_empty());
        self
    }

    pub fn figure(&self, title: &str, caption: &str) -> Figure {
        Figure { title: title.to_owned(), caption: caption.to_owned(), svg: self.svg() }
    }

    /// Draws the chart, or returns `None` if no point can be drawn.
    pub fn svg(&self) -> Option<String> {
        let with_x = self.series.iter().filter(|s| s.style != Style::Level);
        let x = Scale::new(self.x, with_x.flat_map(|s| self.placed(s)).map(|p| p.0))?;
        let y = Scale::new(self.y, self.series.iter().flat_map(|s| self.placed(s)).map(|p| p.1))?;
        let (mut svg, size) = (String::new(), (SIZE.0, self.height));
        self.draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area(), x, y).ok()?;
        Some(svg)
    }

    /// A series in the coordinates of the axes, without the points that they cannot show.
    fn placed(&self, series: &Series) -> Vec<(f64, f64)> {
        let points = series.points.iter().map(|&(x, y)| (self.x.place(x), self.y.place(y)));
        points.filter(|(x, y)| x.abs() < 1e100 && y.abs() < 1e100).collect()
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, Shift>, x: Scale, y: Scale) -> Drawn {
        area.fill(&WHITE)?;
        let (legend, plot) = area.split_vertically(28);
        let ends = x.range();
        let mut chart = ChartBuilder::on(&plot)
            .margin_top(6)
            .margin_right(22)
            .x_label_area_size(46)
            .y_label_area_size(76)
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .x_desc(self.x.title())
            .y_desc(self.y.title())
            .x_label_formatter(&|&value| x.label(value))
            .y_label_formatter(&|&value| y.label(value))
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 16))
            .light_line_style(TRANSPARENT)
            .bold_line_style(BLACK.mix(0.08))
            .draw()?;

        // The legend stands above the plot, where it hides no point.
        let mut left = 76;
        for series in &self.series {
            let (mut points, colour) = (self.placed(series), series.colour);
            if series.style == Style::Level {
                points =
                    points.iter().flat_map(|&(_, y)| [(ends.start, y), (ends.end, y)]).collect();
            }
            let line =
                |points: &[(f64, f64)], width| PathElement::new(points, colour.stroke_width(width));
            match series.style {
                Style::Line | Style::LineWithDots => _ = chart.draw_series([line(&points, 2)])?,
                Style::Level => _ = chart.draw_series([line(&points, 1)])?,
                Style::Threads | Style::Cords => {
                    let all =
                        series.points.iter().map(|&(x, y)| (self.x.place(x), self.y.place(y)));
                    let all = Vec::from_iter(all);
                    let threads = all.split(|point| point.0.is_nan());
                    let width = if series.style == Style::Cords { 2 } else { 1 };
                    chart.draw_series(threads.map(|thread| line(thread, width)))?;
                }
                Style::Specks => {
                    _ = chart.draw_series(points.iter().map(|&point| Pixel::new(point, colour)))?
                }
                Style::Dots => {}
            }
            if matches!(series.style, Style::Dots | Style::LineWithDots) {
                chart.draw_series(
                    points.iter().map(|&point| Circle::new(point, 3, colour.filled())),
                )?;
            }
            if series.label.is_empty() {
                continue;
            }
            legend.draw(&Rectangle::new([(left, 13), (left + 14, 17)], colour.filled()))?;
            legend.draw(&Text::new(&series.label[..], (left + 19, 9), (FONT, 15)))?;
            left += 36 + 7 * series.label.chars().count() as i32;
        }
        area.present()
    }
}

impl<'a> Axis<'a> {
    /// The middle of a bin on this axis.
    pub fn centre(self, [low, high]: [f64; 2]) -> f64 {
        if let Self::Logarithmic(_) = self { (low * high).sqrt() } else { 0.5 * (low + high) }
    }

    fn title(self) -> &'a str {
        let (Self::Linear(title)
        | Self::Logarithmic(title)
        | Self::Percent(title)
        | Self::Named(title, _)) = self;
        title
    }

    fn place(self, value: f64) -> f64 {
        if let Self::Logarithmic(_) = self { value.log10() } else { value }
    }
}

/// An axis fitted to its points. One type serves all three kinds, so one function draws every chart.
#[derive(Clone)]
struct Scale<'a> {
    axis: Axis<'a>,
    linear: RangedCoordf64,
}

impl<'a> Scale<'a> {
    fn new(axis: Axis<'a>, placed: impl Iterator<Item = f64>) -> Option<Self> {
        let (low, high) =
            placed.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let margin = (0.05 * (high - low)).max(1e-4 * high.abs());
        let margin = if margin > 1e-60 { margin } else { 1e-9 };
        let range = match axis {
            Axis::Linear(_) => low - margin..high + margin,
            Axis::Percent(_) => {
                let span = (high - low + 2.0 * margin).clamp(1.0, 100.0);
                let start = (0.5 * (low + high - span)).clamp(0.0, 100.0 - span);
                start - 0.02 * span..start + 1.02 * span
            }
            // The range must be wide enough for two ticks of the series 1, 2, 5.
            Axis::Logarithmic(_) => {
                let margin = margin.max(0.4 - 0.5 * (high - low));
                low - margin..high + margin
            }
            Axis::Named(_, names) => -0.5..names.len() as f64 - 0.5,
        };
        Some(Self { axis, linear: range.into() })
    }

    fn label(&self, value: f64) -> String {
        match self.axis {
            // Ticks carry rounding errors, which a float drops everywhere but at zero.
            Axis::Linear(_) | Axis::Percent(_)
                if value.abs() < 1e-9 * (self.range().end - self.range().start) =>
            {
                "0".into()
            }
            Axis::Linear(_) | Axis::Percent(_) => {
                format!("{:?}", value as f32).trim_end_matches(".0").into()
            }
            Axis::Logarithmic(_) if (-2.1..3.1).contains(&value) => {
                format!("{}", 10_f64.powf(value) as f32)
            }
            Axis::Logarithmic(_) => format!("{:.0e}", 10_f64.powf(value)),
            Axis::Named(_, names) => {
                names.get(value as usize).copied().unwrap_or_default().to_owned()
            }
        }
    }
}

impl Ranged for Scale<'_> {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        self.linear.map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        let whole = self.range().start.ceil() as i32..=self.range().end.floor() as i32;
        match self.axis {
            Axis::Linear(_) | Axis::Percent(_) => self.linear.key_points(8),
            Axis::Logarithmic(_) if whole.clone().count() < 3 => {
                let ticks = (whole.start() - 1..=*whole.end()).flat_map(|decade| {
                    [1.0, 2.0, 5.0].map(|step: f64| f64::from(decade) + step.log10())
                });
                ticks.filter(|tick| self.range().contains(tick)).collect()
            }
            Axis::Logarithmic(_) => {
                whole.clone().step_by(whole.count().div_ceil(9).max(1)).map(f64::from).collect()
            }
            Axis::Named(..) => whole.map(f64::from).collect(),
        }
    }

    fn range(&self) -> std::ops::Range<f64> {
        self.linear.range()
    }
}
