//! Writes a simulated event in the layout of ACTS's CSV writers.

use std::fmt::Write;

use super::{Born, Cause, Simulated};
use crate::files::file_name;
use crate::{Geometry, Hit, Particle};

const BARCODE: &str =
    "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart";

impl Simulated {
    /// The names of the files of the event with this number.
    pub fn file_names(number: u64) -> [String; 4] {
        ["particles", "hits", "measurement-simhit-map", "measurements"]
            .map(|part| file_name(number, part))
    }

    /// The texts of its files, in the order of [`Self::file_names`]. Noise has true hits too, of a particle that is
    /// not listed.
    pub fn texts(&self, geometry: &Geometry) -> [String; 4] {
        let mut measurements = String::from(
            "measurement_id,geometry_id,local_key,local0,local1,phi,theta,time,var_local0,var_local1,var_phi,var_theta,var_time,global_x,global_y,global_z\n",
        );
        let mut map = String::from("measurement_id,hit_id\n");
        let mut hits = format!(
            "{BARCODE},geometry_id,tx,ty,tz,tt,tpx,tpy,tpz,te,deltapx,deltapy,deltapz,deltae,index\n"
        );
        for (hit @ Hit { id, local, variance, .. }, Cause { particle, index, before }) in
            self.event.hits.iter().zip(&self.causes)
        {
            let (module, global) =
                (geometry.id_of(hit.module), singles(geometry.position(hit).as_slice()));
            // A raw byte, in which parameter i sets bit i + 1.
            let key = char::from(2 * u8::from(variance[0] > 0.0) + 4 * u8::from(variance[1] > 0.0));
            let _ = writeln!(
                measurements,
                "{id},{module},{key},{},0,0,0,{},0,0,0,{global}",
                singles(local),
                singles(variance)
            );
            let _ = writeln!(map, "{id},{id}");
            let (momentum, mass) = (
                before.direction / before.qop.abs(),
                particle.map_or(0.0, |at| self.particles[at as usize].particle.mass),
            );
            let numbers = [
                before.position.as_slice(),
                &[before.time],
                momentum.as_slice(),
                &[momentum.norm().hypot(mass)],
            ]
            .concat();
            let _ = writeln!(
                hits,
                "{},{module},{},0,0,0,0,{index}",
                self.barcode(*particle),
                singles(&numbers)
            );
        }
        let mut particles = format!("{BARCODE},particle_type,process,vx,vy,vz,vt,px,py,pz,m,q\n");
        for (Born { particle: Particle { vertex, momentum, charge, mass, .. }, code, .. }, at) in
            self.particles.iter().zip(0..)
        {
            let numbers =
                [vertex.as_slice(), &[0.0], momentum.as_slice(), &[*mass, *charge]].concat();
            let _ =
                writeln!(particles, "{},{code},0,{}", self.barcode(Some(at)), singles(&numbers));
        }
        [particles, hits, map, measurements]
    }

    fn barcode(&self, particle: Option<u32>) -> String {
        let Some(at) = particle.map(|at| at as usize) else { return "0,0,0,0,0".into() };
        let collision = self.particles[at].collision;
        let first = self.particles.partition_point(|born| born.collision < collision);
        format!("{collision},0,{},0,0", at - first + 1)
    }
}

/// With the digits of a float, as ACTS writes them.
fn singles(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(|&number| (number as f32).to_string())).join(",")
}
