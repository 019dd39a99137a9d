//! Finds the straight edges that hold a module.

use std::f64::consts::TAU;

use bytemuck::Zeroable;
use gainsmith_formulas::surface::Edges;
use gainsmith_physics::{self as tracking, Shape, Vector2};

/// The half width of a coordinate that goes all the way round.
const ENDLESS: f64 = 1e9;
/// An edge is never steeper than this against the other coordinate.
const MAX_SLOPE: f64 = 1e4;

/// The edges and the material of a module.
pub fn edges_of(module: &tracking::Module) -> Edges {
    let (middle, is_whole) = (module.local_middle(), module.placement.is_whole());
    let mut made = Edges { centre: middle.cast().into(), x0: module.x0 as f32, ..Edges::zeroed() };
    for k in 0..2 {
        let [low, high] = edge_slopes(module, k);
        let (slope, shear) = (0.5 * (high - low), 0.5 * (high + low));
        let needed = |offset: Vector2<f64>| {
            (offset[k] - shear * offset[1 - k]).abs() - slope * offset[1 - k]
        };
        let half = module.local_outline().map(|at| needed(at - middle)).fold(0.0, f64::max);
        let numbers = match (module.surface.shape, k) {
            (Shape::Cylinder { radius, .. }, 0) if is_whole => [ENDLESS, 0.0, 0.0, TAU * radius],
            (Shape::Disc { .. }, 1) if is_whole => [ENDLESS, 0.0, 0.0, TAU],
            _ => [half, slope, shear, 2.0 * half],
        };
        [made.half[k], made.slope[k], made.shear[k], made.span[k]] = numbers.map(|x| x as f32);
    }
    made
}

/// How the coordinate `k` changes with the other one along its lower edge and along its upper edge.
fn edge_slopes(module: &tracking::Module, k: usize) -> [f64; 2] {
    let is_turned = matches!(module.surface.shape, Shape::Trapezoid { .. })
        && module.placement.angle.tan().abs() > 1.0;
    let at = |side: f64, along: f64| {
        module.local_at(if (k == 0) != is_turned { [side, along] } else { [along, side] })
    };
    let lower = if at(-1.0, 0.0)[k] < at(1.0, 0.0)[k] { -1.0 } else { 1.0 };
    [lower, -lower].map(|side| {
        let edge = at(side, 1.0) - at(side, -1.0);
        // The tip of a triangle has no direction.
        Some(edge[k] / edge[1 - k]).filter(|slope| slope.abs() < MAX_SLOPE).unwrap_or(0.0)
    })
}

#[cfg(test)]
mod tests {
    use gainsmith_files::Source;
    use gainsmith_physics::Detector;

    use super::*;

    #[test]
    fn the_edges_hold_each_shape_and_little_more() {
        for bounds in [
            "6,1,10,5,20,-1,-1,-1",
            "7,0,9,20,0,-1,-1,-1",
            "7,4,9,20,1.5707963,-1,-1,-1",
            "7,4,9,20,-2.6,-1,-1,-1",
            "3,100,200,0.5,3,-1,-1,-1",
            "11,400,500,-0.05,0.15,2,10,-15",
            "1,19,135,1.5707963,3,0,0,-1",
        ] {
            let parameters = Vec::from_iter((0..7).map(|k| format!("bound_param{k}"))).join(",");
            let file = format!(
                "geometry_id,volume_id,module_id,cx,cy,cz,rot_xu,rot_yu,rot_zu,rot_xv,rot_yv,rot_zv,\
                 bounds_type,{parameters}\n1,1,1,0,0,100,1,0,0,0,1,0,{bounds}\n"
            );
            let detector = Detector::from_acts_csv(Source::from_bytes("d.csv", file)).unwrap();
            let exact = &detector.modules()[0];
            // The slanted edges of a trapezoid that lies askew are not equally far from its middle.
            let slack = if bounds.contains("-2.6") { 1.5 } else { 0.0 };
            let steps = [-1.1, -0.99, -0.5, 0.0, 0.7, 0.99, 1.1];
            for [s, t] in steps.into_iter().flat_map(|s| steps.map(|t| [s, t])) {
                let offset = (exact.local_at([s, t]) - exact.local_middle()).cast().into();
                let margin =
                    edges_of(exact).margin(offset, 0).min(edges_of(exact).margin(offset, 1));
                let is_inside = s.abs() < 1.0 && t.abs() < 1.0;
                assert!(
                    if is_inside { margin > 0.0 } else { margin < slack },
                    "{bounds} at {s}, {t}: {margin}"
                );
            }
        }
    }
}
