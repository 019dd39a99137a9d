//! The CKF's navigation against the navigator's, which searches a hierarchy of boxes in double precision.

use gainsmith_formulas::capacities::MAX_MODULES;
use gainsmith_formulas::ckf::filter::{Filter, LEFT, UP};
use gainsmith_formulas::ckf::intersection::Intersection;
use gainsmith_formulas::ckf::route::{Route, list_neighbours};
use gainsmith_formulas::lanes::Column;
use gainsmith_formulas::math::{NONE, triangle};
use gainsmith_physics::units::TESLA;
use gainsmith_physics::{Navigator, Particle, Propagator};

use crate::fixture::{SOLENOID, Setup, UNIFORM, assert_share};
use crate::rounding::rounded_vector;

/// The sensors that the navigator crosses, each with the particle on it.
fn crossed(setup: &Setup, born: &gainsmith_events::Particle) -> Vec<(u32, Particle)> {
    let (direction, qop) = (born.momentum.normalize(), born.charge / born.momentum.norm());
    let mut particle = Particle { position: born.vertex, direction, qop, time: 0.0 };
    let detector = setup.geometry.detector();
    let mut navigator = Navigator::new(detector, Propagator::new(&setup.field, born.mass));
    let modules = std::iter::from_fn(|| {
        let module = navigator.next(&mut particle).ok()??;
        Some((detector.modules().element_offset(module)? as u32, particle))
    });
    modules.filter(|&(module, _)| setup.geometry.layer_of_module(module).is_some()).collect()
}

/// The modules near the route from a particle on a module, each with the chance that it is crossed. The particle's
/// position has an error of `sigma` mm.
fn near_route(
    setup: &Setup,
    (module, particle): (u32, Particle),
    sense: f32,
    sigma: f32,
) -> Vec<(u32, f32)> {
    let (tables, Particle { position, direction, qop, .. }) = (&setup.ckf.view(), particle);
    let direction = rounded_vector(direction / direction.xy().norm());
    let mut filter = Filter::new(rounded_vector(position), direction.xy(), direction.z, qop as f32);
    filter.set_field(
        rounded_vector(setup.field.at(&position).expect("a field") * TESLA),
        direction.xy(),
    );
    for error in [LEFT, UP] {
        filter.covariance[triangle(error, error)] = sigma * sigma;
    }
    let mut number = tables.surfaces[module as usize].layer;
    let mut arc = filter.arc_to(&tables.layers[number as usize]);
    let (mut route, mut near) = (Route::new(tables, &filter, number, sense), Vec::new());
    while number != NONE {
        let (layer, mut footprints) = (&tables.layers[number as usize], Column::default());
        assert!(filter.propagate_to(tables, layer, arc));
        let count = list_neighbours(tables, layer, &filter, true, &mut footprints);
        assert!(count as usize <= MAX_MODULES);
        for module in (0..count).map(|k| tables.footprint_modules[footprints.at(k) as usize]) {
            let intersection = Intersection::new(tables, &filter, module, 0.0);
            near.extend(intersection.is_near.then(|| (module, intersection.chance())));
        }
        let leg = route.next(tables, &filter, sense, true);
        (number, arc) = (leg.layer, leg.arc);
    }
    near
}

#[test]
fn the_route_meets_the_modules_that_the_navigator_crosses() {
    // Without hits to correct it, a helix drifts from a track in the solenoid.
    for (setup, sigma, least) in [(&*UNIFORM, 0.01, 0.9999), (&*SOLENOID, 0.3, 0.998)] {
        let (mut is_found, mut is_crossed) = (Vec::new(), Vec::new());
        for particle in &setup.pions(1000).particles {
            let crossed = crossed(setup, particle);
            for (start, sense) in crossed.first().into_iter().chain(crossed.last()).zip([1.0, -1.0])
            {
                let near = near_route(setup, *start, sense, sigma);
                is_found
                    .extend(crossed.iter().map(|one| near.iter().any(|other| one.0 == other.0)));
                let certain = near.iter().filter(|&&(_, chance)| chance == 1.0);
                is_crossed.extend(certain.map(|one| crossed.iter().any(|other| one.0 == other.0)));
            }
        }
        assert!(is_crossed.len() as f64 > 0.9 * is_found.len() as f64);
        assert_share(is_found, least);
        assert_share(is_crossed, least);
    }
}
